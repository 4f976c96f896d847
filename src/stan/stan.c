#include "stan/stan.h"

#include "stan/differentiate/differentiate.h"
#include "stan/emit/emit.h"
#include "stan/lower/lower.h"
#include "stan/simplify/simplify.h"

static const char *compile(struct compilation *c, const char *mir)
{
    struct ast_program source = read_mir(c, mir);
    struct ir_program program = lower_program(c, &source, read_library(c));
    for (size_t i = 0; i < program.count; i++) {
        struct ir_function *f = program.functions[i];
        simplify(c, f);
        if (f->target) {
            differentiate(c, f);
            simplify_gradient(c, f);
        }
    }
    return emit_program(c, &program);
}

static bool try_compile(struct compilation *c, const char *mir, const char **c_text)
{
    if (setjmp(c->declined))
        return false;
    *c_text = compile(c, mir);
    return true;
}

int mc_stan_to_c(struct mc_arena *arena, const char *mir, bool normalised, const char **c_text,
                 struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    struct compilation c = {.arena = &scratch, .err = err, .normalised = normalised};
    if (!try_compile(&c, mir, c_text))
        return MC_BAD_INPUT;
    *c_text = mc_strdup(arena, *c_text);
    return MC_OK;
}
