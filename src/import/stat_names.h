/* What other tools call the statistics of a draw. */
#pragma once

#include "base/arena.h"
#include "base/field.h"

/* ArviZ's name for a statistic of a netCDF file, which is `name` itself unless it is an old one. */
const char *mc_usual_stat_name(const char *name);

/* Between ArviZ's names and Stan's columns, which end in two underscores. */
struct mc_draw_stat mc_stat_of_column(struct mc_arena *arena, const char *column);
const char *mc_column_of_stat(struct mc_arena *arena, const char *name);
