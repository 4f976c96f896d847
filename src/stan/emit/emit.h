#pragma once

#include "stan/ir/ir.h"

/* The C, written on mcsweep/stan_runtime.h. */
const char *emit_program(struct compilation *c, const struct ir_program *program);
