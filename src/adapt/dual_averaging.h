/* Tunes each chain's step size by dual averaging (Nesterov 2009; Hoffman and Gelman 2014). */
#pragma once

#include "engine/layout.h"

#include <mcsweep/elementary.h>

/* Of one vector. Step sizes are held as logarithms. */
struct mc_averaging {
    mc_real count, shortfall, anchor, average;
};

MC_INLINE void mc_averaging_restart(struct mc_averaging *averaging, mc_real step_size)
{
    mc_real anchor = mc_log(step_size);
    *averaging = (struct mc_averaging){.anchor = anchor, .average = anchor};
}

/* Returns the step size to try next. */
MC_INLINE mc_real mc_averaging_update(struct mc_averaging *averaging, mc_mask lanes, mc_real target,
                                      mc_real acceptance)
{
    /* The paper's shrinkage of 0.05 suits high targets. With lower ones the acceptance is noisier,
     * and the trials would swing so widely that their average missed the target. */
    mc_real shrinkage = mc_min(mc_max(0.8 * (1 - target), mc_splat(0.05)), mc_splat(0.3));
    const double delay = 10, widest = 200;
    mc_real count = averaging->count + 1, sum = averaging->shortfall + (target - acceptance);
    mc_real root = mc_sqrt(count);
    mc_real trial = averaging->anchor - sum * (root / (shrinkage * (count + delay)));
    trial = mc_min(mc_max(trial, mc_splat(-widest)), mc_splat(widest));
    mc_real average = averaging->average + (trial - averaging->average) / (root * mc_sqrt(root));
    averaging->count = mc_select(lanes, count, averaging->count);
    averaging->shortfall = mc_select(lanes, sum, averaging->shortfall);
    averaging->average = mc_select(lanes, average, averaging->average);
    return mc_exp(trial);
}

MC_INLINE mc_real mc_averaging_result(const struct mc_averaging *averaging)
{
    return mc_exp(averaging->average);
}
