/* The passes over the draws that fill records. Each rank writes its own share into zeroed records,
 * and no value depends on who computed it. */
#pragma once

#include "base/tasks.h"
#include "reduce/request.h"
#include "verdict/result.h"

struct mc_pass {
    const struct mc_request *request;
    const struct mc_result *result; /* for what it says of the columns */
    bool sketched;                  /* there are other step sizes to compare, or may be later */
    bool only_describes;            /* no R-hat or ESS is wanted */
    size_t point_count;
    struct mc_point *points; /* each with its step */
};

/* Collective. The summaries and sketch of each variable. `deviations` has a zeroed word for each
 * chain of each point, to be merged by taking the largest and then given to mc_set_deviations. */
int mc_pass_over_columns(const struct mc_pass *pass, int64_t *deviations, struct mc_error *err);
void mc_set_deviations(const struct mc_pass *pass, const int64_t *deviations);

/* What the sampler recorded about each chain. The second call follows the merge. */
int mc_pass_over_chains(const struct mc_pass *pass, struct mc_error *err);
void mc_mark_standing_chains(const struct mc_pass *pass);

/* For the work of a pass, on each rank. */
size_t mc_spare_memory(const struct mc_pass *pass);

/* Collective, in this order after the merge, for a point that has its facts. */
int mc_summarise_counted(struct mc_arena *arena, const struct mc_pass *pass, struct mc_point *point,
                         struct mc_error *err);
int mc_tally_integers(struct mc_arena *arena, struct mc_point *point, size_t threads,
                      struct mc_error *err);

/* Sets the lengths that follow from the run's /chain_stats. */
void mc_size_chain_stats(const struct mc_run *run, struct mc_point_shape *shape);

/* These two are collective, and need the point's record. */
int mc_compute_r_minus_1(struct mc_point *point, const struct mc_request *request,
                         struct mc_error *err);
int mc_compare_dropped(const struct mc_result *result, struct mc_point *point,
                       struct mc_error *err);
