/* Several vectors of chains that have all made the same number of transitions. */
#pragma once

#include "engine/layout.h"
#include "engine/sampler.h"
#include "lanes/random.h"

/* Draws that warm-up made from its approximations: the heaviest, and the best of those high up. The
 * verdict learns of a chain that never goes near them. */
enum { MC_FOUND_POINTS = 2 };
struct mc_found_mass {
    mc_real *position;        /* [vectors][dim] */
    mc_real *lp, *log_weight; /* as in importance sampling */
};

struct mc_batch {
    const struct mc_model *model;
    const struct mc_sampler_options *options;
    const void *prepared;
    size_t vectors, dim;
    uint64_t transition; /* made before the current call, warm-up included */

    /* Each is [vectors] unless it says otherwise. Inactive lanes hold copies of a real chain. */
    const mc_mask *active;
    struct mc_random *random;
    mc_real *position; /* [vectors][dim] */
    mc_real *lp;
    mc_real *step_size;

    /* What the last transition did. */
    mc_real *acceptance; /* 0 to 1; its mean is the chain's acceptance rate */
    mc_mask *moved;
    mc_real *stats; /* [vectors][sampler->stat_count] */

    bool abandoned;
    const mc_mask *exploring; /* NULL, or the lanes that are treated as by mc_batch_explore */
    /* Draws position[dim] from the range of starts, with the streams of a vector. A lane whose draw
     * breaks a constraint is left as it is. NULL if the starts were given, or are shared. */
    void (*draw_start)(struct mc_batch *batch, size_t vector, mc_real *position);

    struct mc_found_mass *found; /* [MC_FOUND_POINTS]; NULL if the engine does not watch */

    /* The rest is the engine's. */
    mc_real *evaluations, *nan_count;
    mc_real *first_nan; /* [vectors][model->parameter_columns] */
    /* Only if model->rejects. */
    mc_real *rejections, *first_rejection; /* the latter [vectors][dim], unconstrained */
    mc_mask *failed;                       /* met a NaN after warm-up, in this transition */
    mc_real *point;                        /* [model->parameter_columns] */
    mc_real *part_gradient;                /* [dim] */
    struct mc_model_thread *thread;
    bool slow;            /* a stop request cannot wait for a whole call */
    size_t infinite_lane; /* 1 + the lane whose density was +Inf, at `point` */
    void (*deliver)(struct mc_batch *batch, size_t vector, mc_mask finished);
};

static inline bool mc_batch_warming_up(const struct mc_batch *batch)
{
    return batch->transition < batch->options->warmup;
}

/* lp[vectors] at position[vectors][dim], counted for the lanes in `wanted`, which must be active.
 * NaN and rejections are counted and become -Inf, as does the result in every other lane.
 *
 * After a stop request, +Inf or a failure, batch->abandoned is set and the model is no longer
 * called: all is -Inf, and the call's work is thrown away. Loops of unbounded length must then end.
 *
 * Unless it is NULL, gradient[vectors][dim] comes from the model, as part of the same evaluation.
 */
#define mc_batch_evaluate MC_VARIANT(mc_batch_evaluate)
void mc_batch_evaluate(struct mc_batch *batch, const mc_mask *wanted, const mc_real *position,
                       mc_real *lp, mc_real *gradient);

/* Counts a NaN at position[dim] in these lanes of vector v, unless they are exploring. */
#define mc_batch_count_nan MC_VARIANT(mc_batch_count_nan)
__attribute__((cold)) void mc_batch_count_nan(struct mc_batch *batch, size_t v,
                                              const mc_real *position, mc_mask lanes);

/* Offers position[dim], in these lanes of vector v, to batch->found. */
#define mc_batch_note_mass MC_VARIANT(mc_batch_note_mass)
void mc_batch_note_mass(struct mc_batch *batch, size_t v, mc_mask lanes, const mc_real *position,
                        mc_real lp, mc_real log_weight);

static inline void mc_batch_density(struct mc_batch *batch, const mc_mask *wanted,
                                    const mc_real *position, mc_real *lp)
{
    mc_batch_evaluate(batch, wanted, position, lp, NULL);
}

/* For points far from where the chain itself goes, at which a model may well overflow: NaN and
 * +Inf become -Inf, and are no fault. */
static inline void mc_batch_explore(struct mc_batch *batch, const mc_mask *wanted,
                                    const mc_real *position, mc_real *lp)
{
    batch->exploring = wanted;
    mc_batch_density(batch, wanted, position, lp);
    batch->exploring = NULL;
}

/* For samplers with `advance`: these lanes of one vector have each finished a transition, and
 * their position, lp, acceptance, moved and stats describe it. */
static inline void mc_batch_deliver(struct mc_batch *batch, size_t vector, mc_mask finished)
{
    batch->deliver(batch, vector, finished);
}
