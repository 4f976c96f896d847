/* The part of a page that looks at one run's draws. */
#pragma once

#include "report/html/focus.h"
#include "report/html/report.h"

/* Nothing large is begun past this, which keeps a page under 5 MB. */
enum { MC_FULL_PAGE_BYTES = 4200000 };

/* Its headings are of `level` and the next. Its parts have the ids summary-RUN and, with draws,
 * draws-RUN, joint-RUN and, past the open columns, others-RUN. */
int mc_write_details(FILE *out, const struct mc_report *report, const struct mc_focus *focus,
                     int level, struct mc_error *err);
