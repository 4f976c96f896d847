/* The processes that share a call of the library. With one, MPI is never called.
 * Every rank must make the collective calls, in the same order, outside parallel regions. If a rank
 * leaves the call with a failure, the next collective call of the others abandons their work too.
 */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mc_ranks {
    int handle; /* Fortran's, of our own copy of the communicator */
    int rank, count, on_node, on_my_cpus;
    bool any_thread;
    bool in_team; /* among others */
    bool crowded; /* more ranks than CPUs */
};

extern const struct mc_ranks mc_one_rank;

/* Both are collective over the communicator, which is given by its Fortran handle. */
int mc_ranks_join(int handle, struct mc_ranks *joined, struct mc_error *err);
void mc_ranks_leave(struct mc_ranks *joined);

/* These enclose a call, and the functions below speak of its ranks. At its end all agree. */
int mc_ranks_begin(const struct mc_ranks *chosen, struct mc_error *err);
int mc_ranks_end(int status, struct mc_error *err);

/* Collective. Calls `work` on teams of `size` consecutive ranks, which are numbered from 0; ranks
 * that are left over do nothing. Meanwhile the functions below speak of the team alone, and a rank
 * that fails may simply return. */
typedef int mc_team_work(void *context, size_t team, size_t teams, struct mc_error *err);
int mc_in_teams(size_t size, mc_team_work *work, void *context, struct mc_error *err);

size_t mc_rank(void);
size_t mc_rank_count(void);
/* Of the whole call, and not just of a team. */
bool mc_is_only_rank(void);
size_t mc_ranks_on_node(void);
/* How many ranks, this one included, may run on the same CPU. */
size_t mc_ranks_on_my_cpus(void);

/* Collective. If any rank failed, all get the status and message of the first that did. */
int mc_agree(int status, struct mc_error *err);
/* Collective. Only rank 0 makes the call, and all get its outcome. */
#define MC_ON_FIRST_RANK(call, err) mc_agree(mc_rank() == 0 ? (call) : MC_OK, err)
/* Collective. */
void mc_broadcast(void *bytes, size_t size, size_t root);
/* Collective. Joins results that each rank wrote into its own parts of a zeroed buffer. */
void mc_merge(void *bytes, size_t size);
/* Collective. Each word becomes the largest that any rank holds in its place. */
void mc_merge_largest(int64_t *words, size_t count);
/* Collective. The same with their sum. */
void mc_merge_sums(int64_t *words, size_t count);
