/* The evidences of several runs, side by side. */
#pragma once

#include "reduce/tables.h"

#define MC_EVIDENCE_REMARK                                                                         \
    "Each is the integral of the density as written. Comparing them needs the same data, and "     \
    "priors and likelihoods that are normalised. A log Bayes factor is against the best run."

struct mc_evidences {
    const struct mc_results *results;
    const char *const *labels; /* optional: in place of the results' own */
};

/* Whether two or more runs estimate one. */
bool mc_has_evidences(const struct mc_results *results);

/* A row for each of those. `source` is a struct mc_evidences. */
void mc_evidence_rows(const void *source, mc_row_handler *handle, void *context);
