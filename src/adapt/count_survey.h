/* Makes the normal approximation for each value of a count, at a peak near the chain's position. */
#pragma once

#include "adapt/optimiser.h"
#include "moves/count_fits.h"

struct mc_count_survey {
    struct mc_optimiser optimiser;
    mc_real *point; /* [vectors][dim]: with the latest peak */
    /* The optimiser's batch, in the coordinates of one fit. */
    mc_real *position, *lp, *evaluations;
    mc_real *log_mass, *most_log_mass; /* of the latest fit, and of all so far */
    mc_mask *wanted;
};

#define mc_count_survey_describe MC_VARIANT(mc_count_survey_describe)
struct mc_count_survey mc_count_survey_describe(struct mc_layout *layout, size_t dim,
                                                size_t widest);

/* The chains stay where they are. scale[vectors][dim] is a guess at each coordinate's sd. */
#define mc_survey_counts MC_VARIANT(mc_survey_counts)
void mc_survey_counts(const struct mc_count_survey *survey, const struct mc_count_fits *fits,
                      struct mc_batch *batch, const mc_real *scale);
