/* A command line, one argument on each line. Any grid that is accepted must be a valid one. */
#include "fuzz.h"

#include "config/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check_grid(struct mc_numbers grid)
{
    for (size_t i = 0; i < grid.count; i++)
        if (!isfinite(grid.values[i]) || !(grid.values[i] > (i ? grid.values[i - 1] : 0)))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* Arguments may name files, and those outside the current folder are none of our business. */
    if (memmem(bytes, size, "\n/", 2) || memmem(bytes, size, "=/", 2) || (size && *bytes == '/'))
        return 0;
    MC_SCOPED_ARENA(arena);
    char *rest = memcpy(mc_alloc(&arena, size + 1, 1), bytes, size);
    const char **words = MC_NEW(&arena, const char *, size + 1);
    size_t count = 0;
    while (rest && *rest)
        words[count++] = strsep(&rest, "\n");

    struct mc_words arguments = {words, count};
    struct mc_settings settings;
    struct mc_run_defaults defaults = {.sampler = "rwm"};
    struct mc_error err = {0};
    if (fuzz_accepted(mc_settings_parse(&arena, MC_RUN, arguments, &settings, &err), &err) &&
        fuzz_accepted(mc_settings_complete(&arena, defaults, &settings, &err), &err))
        check_grid(settings.step_sizes);
    if (fuzz_accepted(mc_settings_parse(&arena, MC_REDUCE, arguments, &settings, &err), &err))
        check_grid(settings.probs);
    return 0;
}
