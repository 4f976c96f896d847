#include "cli/cli.h"

#include "cli/results.h"

int mc_command_reduce(mcsweep *s, struct mc_error *err)
{
    struct mc_words files = s->parsed->files;
    return mc_print_result(s, mcsweep_reduce(s, files.words, files.count), err);
}
