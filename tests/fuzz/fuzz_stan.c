/* What `stanc --debug-mir` prints, as another version of it might. */
#include "fuzz.h"

#include "stan/read/ast.h"

static int try_read(struct compilation *c, const char *mir)
{
    if (setjmp(c->declined))
        return MC_BAD_INPUT;
    read_mir(c, mir);
    return MC_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    MC_SCOPED_ARENA(arena);
    struct mc_error err = {0};
    const char *mir = memcpy(mc_alloc(&arena, size + 1, 1), bytes, size);
    fuzz_accepted(try_read(&(struct compilation){.arena = &arena, .err = &err}, mir), &err);
    return 0;
}
