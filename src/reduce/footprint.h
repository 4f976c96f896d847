/* The memory of a reduction that no scratch file can take over. */
#pragma once

#include "store/run_file.h"
#include "verdict/point.h"

/* With less, even the smallest variables would go through scratch files. */
enum { MC_LEAST_WORKING_BYTES = 10 << 20 };

/* So many values about an integer's median are counted, of a scalar and of an array's element. */
enum { MC_SCALAR_VALUES = 4096, MC_ELEMENT_VALUES = 64 };

size_t mc_column_count(const struct mc_run_shape *shape);

/* What is held while the files of such a run are open. `exact` may be NULL. */
size_t mc_index_bytes(const struct mc_run_shape *shape, const struct mc_exact *exact);
size_t mc_open_run_bytes(const struct mc_run *run);

/* The names of its columns. */
size_t mc_name_bytes(const struct mc_run_shape *shape);

/* A point and its record. */
size_t mc_point_bytes(const struct mc_point_shape *shape);

/* What each point holds besides, if there are angles, integers or counts. */
size_t mc_facts_bytes(const struct mc_run_shape *shape);

/* The least that its passes work in, one after the other, if R - 1 is wanted for up to
 * `multivariate` parameters. */
size_t mc_working_bytes(const struct mc_run_shape *shape, size_t threads, size_t multivariate);

/* As much of its shape as these functions read. */
struct mc_run_shape mc_shape_of_run(const struct mc_run *run);
