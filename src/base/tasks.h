/* Work on several threads, each inside a guard. The first failure is the outcome. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* `worker` is below the number of threads, and no two tasks have the same one at once. */
typedef int mc_task(void *context, size_t index, size_t worker, struct mc_error *err);

/* Runs tasks 0 to count - 1, until one fails or a stop is requested. */
int mc_run_tasks(size_t count, size_t threads, mc_task *task, void *context, struct mc_error *err);

/* Calls `member` once on each thread of a team, which OpenMP may make smaller than was asked. The
 * calling thread is worker 0. */
typedef int mc_team_member(void *context, size_t worker, struct mc_error *err);
int mc_run_team(size_t threads, mc_team_member *member, void *context, struct mc_error *err);
