/* Where CmdStan is. */
#pragma once

#include "base/arena.h"

#define MC_OLDEST_CMDSTAN "2.33"
#define MC_CMDSTAN_INSTALL_HINT "install it with 'conda install -c conda-forge cmdstan'"

struct mc_cmdstan {
    const char *stanc;
    const char *folder; /* NULL if stanc stands alone */
};

/* By CMDSTAN; else the newest in ~/.cmdstan; else by stanc on PATH. */
int mc_cmdstan_find(struct mc_arena *arena, struct mc_cmdstan *cmdstan, struct mc_error *err);
