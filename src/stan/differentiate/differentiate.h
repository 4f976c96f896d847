#pragma once

#include "stan/ir/ir.h"

/* Adds what accumulates the target's derivatives by `position` in its adjoint, `gradient`. */
void differentiate(struct compilation *c, struct ir_function *f);
