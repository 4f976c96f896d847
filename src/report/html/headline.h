/* The one sentence that opens a page of several runs. */
#pragma once

#include "report/html/report.h"

/* `labels` has one for each result. */
const char *mc_headline(struct mc_arena *arena, const struct mc_report *report,
                        const char *const *labels);
