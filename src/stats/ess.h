/* Effective sample size by Geyer's (1992) initial monotone sequence, over all half chains. */
#pragma once

#include "stats/series.h"

/* Shorter halves leave Geyer's sum empty whatever their values. */
enum { MC_ESS_LEAST_LENGTH = 6 };

struct mc_ess {
    double size, error;
    double acf1;
    bool capped;
    size_t lags; /* that were read */
};

/* For a measured series. All NaN if it is too short or does not vary. The lags that
 * a related series read, or 0, tell how many to begin with. */
struct mc_ess mc_ess_of(const struct mc_series *series, size_t related_lags);
void mc_autocorrelation(const struct mc_series *series, size_t lags, double *into);

/* The stack that either takes. */
size_t mc_ess_bytes(const struct mc_halves *halves);
