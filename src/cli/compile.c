#include "cli/cli.h"
#include "models/model.h"
#include "parallel/ranks.h"

#include <stdio.h>
#include <string.h>

int mc_command_compile(const struct mc_settings *settings, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const char *source = settings->files.words[0], *output = settings->output;
    const char *name = basename(source), *dot = strrchr(name, '.');
    if (!output)
        output = mc_sprintf(&arena, "%.*s.so", dot ? (int)(dot - name) : 0, name);
    if (mc_rank() != 0)
        return MC_OK;
    struct mc_model_request request = {.name = source, .stan_backend = settings->stan_backend};
    MC_TRY(mc_model_compile(&request, output, err));
    puts(output);
    return MC_OK;
}
