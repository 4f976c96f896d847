/* What other tools call the statistics of a draw. */
#pragma once

#include "base/arena.h"
#include "base/field.h"

#include <stdbool.h>

/* The statistics under which a source has weights. A run has them applied. */
#define MC_WEIGHT ".weight"
#define MC_LOG_WEIGHT ".log_weight"
bool mc_is_weight(const char *name);

/* ArviZ's name for a statistic, which is `name` itself unless it is another tool's. */
const char *mc_usual_stat_name(const char *name);
struct mc_draw_stat mc_stat_named(const char *usual_name);

/* Between ArviZ's names and Stan's columns, which end in two underscores. */
const char *mc_stat_of_column(struct mc_arena *arena, const char *column);
const char *mc_column_of_stat(struct mc_arena *arena, const char *name);

/* If the columns of a table show a sampler that leaves its statistics unmarked: their names,
 * between blanks. Otherwise "". */
const char *mc_plain_stat_columns(const char *const *columns, size_t count);
