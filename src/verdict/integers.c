#include "verdict/integers.h"

#include <inttypes.h>

enum { MOST_COUNTS = 3 };

#define SAY_OF(column, ...)                                                                        \
    (mc_say(arena, sentences, __VA_ARGS__),                                                        \
     sentences->evidence[sentences->count - 1] = (struct mc_evidence){MC_IN_DRAWS, column})

void mc_say_unchanged(struct mc_arena *arena, const struct mc_result *result,
                      struct mc_sentences *sentences)
{
    const struct mc_point *best = result->best;
    size_t column = best->totals.unchanged_column, others = best->totals.unchanged_columns - 1;
    const struct mc_column_facts *facts = &best->facts[column];
    const char *what =
        mc_sprintf(arena, "%s never changes in %.0f of %" PRIu64 " chains%s", result->names[column],
                   facts->unchanged_chains, best->shape->chains,
                   others ? mc_sprintf(arena, " (and likewise %zu more)", others) : "");
    if (facts->unchanged_apart > 0)
        SAY_OF(column,
               "%s, and the chains do not all keep the same value, so its probabilities are not "
               "known.",
               what);
    else
        SAY_OF(column,
               "%s, and they did not start from different values of it, so their agreement proves "
               "nothing. Give init starts that differ in it, or leave out init and pilot and run "
               "more chains.",
               what);
}

void mc_say_crossings(struct mc_arena *arena, const struct mc_result *result,
                      struct mc_sentences *sentences)
{
    const struct mc_point *best = result->best;
    for (size_t column = 0, said = 0; best->facts && column < result->columns; column++) {
        const struct mc_column_facts *facts = &best->facts[column];
        const struct mc_summary *summary = &best->variables[column];
        if (facts->integer != MC_INTEGER_COUNT || summary->reasons & MC_REASON_UNCHANGED ||
            said++ >= MOST_COUNTS)
            continue;
        if (summary->reasons & MC_REASON_AGREED)
            SAY_OF(column, "From dispersed starts, all chains came to %s = %.0f and stayed there.",
                   result->names[column], summary->median);
        else
            SAY_OF(column,
                   "%.0f of %" PRIu64 " chains crossed between values of %s, %.0f times in all.",
                   (double)best->shape->chains - facts->unchanged_chains, best->shape->chains,
                   result->names[column], facts->crossings);
    }
}
