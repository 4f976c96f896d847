/* The elements of an array lie side by side on disk, so taking a few at a time reads it over and
 * over. Where memory holds only a few, more are copied to a scratch file, column by column. */
#pragma once

#include "base/spill.h"
#include "store/draws.h"

/* Fills into[column][chain][draw]. */
int mc_transpose(const struct mc_step *step, struct mc_range columns, size_t threads,
                 struct mc_spill *into, struct mc_error *err);
