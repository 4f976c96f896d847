#include "models/builtin/list.h"
#include "cli/commands.h"
#include "config/samplers.h"
#include "parallel/ranks.h"

#include <stdio.h>

static void print_sampler(const struct mc_sampler *sampler)
{
    MC_SCOPED_ARENA(arena);
    const char *keys = "";
    for (const struct mc_key *key = mc_keys(); key < mc_keys() + mc_key_count(); key++)
        if (mc_key_listing(key) && mc_key_suits(key, sampler->name))
            keys = mc_sprintf(&arena, "%s%s%s=%s", keys, *keys ? ", " : "", key->name,
                              mc_key_default(key, sampler->name));
    mc_print_entry(sampler->name, sampler->summary);
    mc_print_entry("", keys);
}

int mc_command_list(const struct mc_settings *settings, struct mc_error *err)
{
    (void)settings;
    (void)err;
    if (mc_rank() != 0)
        return MC_OK;
    puts("Models (--model NAME), with their data (--set NAME=VALUE) and its defaults:");
    struct mc_builtin model;
    for (size_t i = 0; mc_builtin_at(i, &model); i++) {
        mc_print_entry(model.name, model.summary);
        if (model.data)
            mc_print_entry("", model.data);
    }
    puts("\nSamplers (--sampler NAME), with their defaults:");
    const struct mc_sampler *sampler;
    for (size_t i = 0; (sampler = mc_sampler_at(i, mc_simd_portable)); i++)
        print_sampler(sampler);
    return MC_OK;
}
