/* Which step sizes, variables and chains of a run are shown in detail. */
#pragma once

#include "reduce/reduce.h"

enum { MC_MOST_SHOWN_STEPS = 3, MC_MOST_TRACED = 4, MC_LAG_BARS = 41 };
/* The plots of further variables are folded. */
enum { MC_OPEN_COLUMNS = 8 };

struct mc_shown_step {
    const struct mc_step *step;   /* its draws, with angles as they are plotted */
    const struct mc_point *point; /* with its draws */
    const char *title;            /* "step size 0.3: too small" */
    size_t traced_count;
    size_t traced[MC_MOST_TRACED]; /* rising; the most deviant chain is among them */
};

struct mc_focus {
    const struct mc_result *result;
    size_t run;        /* its place on the page, from 1 */
    size_t step_count; /* 0 if no draws were kept */
    struct mc_shown_step steps[MC_MOST_SHOWN_STEPS];
    size_t leading; /* the best of those */
    size_t column_count;
    size_t *columns;   /* the worst, worst first, and then the others in the file's order */
    size_t *lag_steps; /* [shown column]: the draws between two bars of its autocorrelation */
};

/* On as many columns as usually fit into `bytes` of a page. */
struct mc_focus mc_focus_on(struct mc_arena *arena, const struct mc_result *result, size_t run,
                            size_t bytes);

/* The id of a column's plots; NULL if it has none. */
const char *mc_plots_id(struct mc_arena *arena, const struct mc_focus *focus, size_t column);

/* All columns, those that mix worst at the best step size first. */
size_t *mc_columns_worst_first(struct mc_arena *arena, const struct mc_result *result);
