/* Where the divergent draws of one step size lie. */
#pragma once

#include "report/html/focus.h"

struct mc_divergences {
    size_t total;   /* among the stored draws */
    size_t count;   /* of those that are listed: all, or evenly spaced ones */
    size_t *places; /* chain * draws + draw */
};

/* `chains` is a range of the step's. Finds none if the draws do not record them. */
int mc_find_divergences(struct mc_arena *arena, const struct mc_step *step, struct mc_range chains,
                        struct mc_divergences *found, struct mc_error *err);

/* The two columns in which they differ most from the other draws, as far as there are two that
 * vary. Leaves `columns` as it is otherwise, or if there are no divergences. */
int mc_locate_divergences(const struct mc_result *result, const struct mc_point *point,
                          const struct mc_divergences *divergences, size_t columns[2],
                          struct mc_error *err);
