/* A config, and the same bytes as the file of starts and of proposal scales. */
#include "fuzz.h"

#include "config/settings.h"

static void parse(const char *const *words, size_t count)
{
    MC_SCOPED_ARENA(arena);
    struct mc_settings settings;
    struct mc_error err = {0};
    size_t stored;
    int status =
        mc_settings_parse(&arena, MC_RUN, (struct mc_words){words, count}, &settings, &err);
    if (status == MC_OK)
        status = mc_settings_complete(&arena, (struct mc_run_defaults){.sampler = "rwm"}, &settings,
                                      &err);
    if (fuzz_accepted(status, &err))
        mc_settings_attributes(&arena, &settings, 0, &stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *path = fuzz_file(bytes, size);
    parse(&path, 1);
    parse((const char *[]){"--init", path, "--proposal-scale", path}, 4);
    return 0;
}
