/* From the syntax tree to scalar loops. Shapes are worked out here, and every call is inlined. */
#pragma once

#include "stan/ir/ir.h"
#include "stan/read/ast.h"

struct ir_program lower_program(struct compilation *c, const struct ast_program *program,
                                struct ast_functions library);
