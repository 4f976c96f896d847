#include "import/stat_names.h"

#include "base/size.h"

#include <string.h>

static const struct {
    struct mc_draw_stat stat;
    const char *column, *old_name;
} known[] = {
    {{"acceptance_rate", MC_STAT_REAL}, "accept_stat__", "mean_tree_accept"},
    {{"accepted", MC_STAT_BOOL}, "accepted__", ""},
    {{"diverging", MC_STAT_BOOL}, "divergent__", "divergent"},
    {{"lp", MC_STAT_REAL}, "lp__", "model_logp"},
    {{"n_steps", MC_STAT_INTEGER}, "n_leapfrog__", "tree_size"},
    {{"step_size", MC_STAT_REAL}, "stepsize__", ""},
    {{"tree_depth", MC_STAT_INTEGER}, "treedepth__", "depth"},
};

const char *mc_usual_stat_name(const char *name)
{
    for (size_t i = 0; *name && i < MC_COUNT(known); i++)
        if (strcmp(name, known[i].old_name) == 0)
            return known[i].stat.name;
    return name;
}

struct mc_draw_stat mc_stat_of_column(struct mc_arena *arena, const char *column)
{
    for (size_t i = 0; i < MC_COUNT(known); i++)
        if (strcmp(column, known[i].column) == 0)
            return known[i].stat;
    return (struct mc_draw_stat){mc_sprintf(arena, "%.*s", (int)strlen(column) - 2, column),
                                 MC_STAT_REAL};
}

const char *mc_column_of_stat(struct mc_arena *arena, const char *name)
{
    for (size_t i = 0; i < MC_COUNT(known); i++)
        if (strcmp(name, known[i].stat.name) == 0)
            return known[i].column;
    return mc_sprintf(arena, "%s__", name);
}
