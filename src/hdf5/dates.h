/* Times as the CF conventions store them: counts of a unit since a date. */
#pragma once

#include "hdf5/group.h"

/* Turns labels with units such as "days since 2020-01-01" into ISO dates, and leaves any others.
 * `units` and `calendar` may be NULL. */
void mc_label_dates(struct mc_arena *arena, const char *units, const char *calendar,
                    struct mc_axis *axis);
