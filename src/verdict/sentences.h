#pragma once

#include "base/arena.h"

/* What shows a finding: the curve, the draws of one column, or the divergent draws. */
struct mc_evidence {
    enum { MC_IN_NO_PLOT, MC_IN_CURVE, MC_IN_DRAWS, MC_IN_DIVERGENCES } kind;
    size_t column;
};

struct mc_sentences {
    size_t count;
    const char **lines;
    struct mc_evidence *evidence; /* [line] */
};

void mc_say(struct mc_arena *arena, struct mc_sentences *sentences, const char *format, ...)
    MC_PRINTF(3);
