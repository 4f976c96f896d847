#include "adapt/step_tuner.h"

/* In the first half the gain stays high, to follow a chain in from a far start and to cross many
 * orders of magnitude. In the second it falls as 1 / (n slope), which averages the noise away. */
struct mc_nudge mc_nudge_at(struct mc_window span, uint64_t now, double target)
{
    double made = (double)(now - span.begin), half = (double)(span.end - span.begin) / 2;
    double slope = 1.5 * target * (1 - target); /* of the rate against the log step, roughly */
    double gain = 1 / (sqrt(1 + fmin(made, half) / 100) + slope * fmax(made - half, 0));
    return (struct mc_nudge){mc_exp(mc_splat(gain * (1 - target))),
                             mc_exp(mc_splat(-gain * target))};
}
