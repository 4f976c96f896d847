/* Results as a page that needs nothing but itself. The caller checks the stream for errors. */
#pragma once

#include "reduce/reduce.h"

#include <stdio.h>

/* Near the start of everything that is written here. */
#define MC_REPORT_MARK "<!-- Written by mcsweep report -->"

/* How a run was made. */
struct mc_provenance {
    const struct mc_run *run;
    size_t command_count;
    const char *const *commands; /* for a shell, each repeating one of its files */
};

struct mc_report {
    const struct mc_results *results;    /* with their runs still open */
    const struct mc_provenance *origins; /* [result] */
    const char *options;                 /* the flags that selected draws, or "" */
    struct mc_resources resources;
};

/* Reads draws, on this rank alone. */
int mc_write_page(FILE *out, const struct mc_report *report, struct mc_error *err);

/* The curve and the plots beside it, as one SVG file. */
void mc_write_picture(FILE *out, const struct mc_report *report);
