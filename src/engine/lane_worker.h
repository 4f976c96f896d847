/* The inside of a worker, shared by its lane sources. */
#pragma once

#include "engine/batch.h"
#include "engine/worker.h"

/* Stored draws wait here in lane form, in cache, before they are turned into rows. */
struct mc_trace {
    size_t capacity;    /* draws */
    mc_real *positions; /* [draw][vectors][dim] */
    mc_real *stats;     /* [draw][vectors][format.stat_count] */
    mc_real *values;    /* [draw][vectors][columns]: the positions, constrained */
    uint64_t *seeds;    /* [vectors][lanes], for the generated quantities of one draw */
    size_t row_capacity;
    char **rows;
};

/* For the estimate of the mass that a chain does not visit. */
struct mc_unvisited {
    mc_real *least, *most; /* [vectors][dim], of the draws so far */
    mc_real *lp_sum, *most_lp;
    struct mc_found_mass found[MC_FOUND_POINTS];
    mc_real *mass;       /* relative to what the chain visits, and too low rather than too high */
    mc_real *found_mass; /* likewise, at batch->found */
    mc_real *position, *lp; /* of a probe */
    mc_real *log_weight, *evaluations;
    mc_mask *outside;
    struct mc_random *random;
};

struct mc_worker {
    struct mc_batch batch; /* first, so that a delivery finds its worker */
    const struct mc_job *job;
    void *sampler;
    struct mc_layout layout;
    struct mc_local_chain *const *chains;
    size_t chain_count;
    double loaded_at;
    mc_mask *active, *pending;
    mc_real *acceptance_sum, *moves, *start_point;
    struct mc_trace trace;
    struct mc_unvisited unvisited;
    mc_real *visits, *visits_due; /* [vectors][mode of the pilot]; NULL unless it has several */
    /* For samplers that deliver lane by lane: transitions before the next stored draw, and the
     * place of that draw in the trace. */
    uint64_t *until_stored;
    size_t *next_draw;
};

/* An inactive lane holds a copy of the last. */
static inline const struct mc_local_chain *mc_chain_in(const struct mc_worker *worker, size_t lane)
{
    return worker->chains[lane < worker->chain_count ? lane : worker->chain_count - 1];
}

/* One stream for each `sharing` chains, into random[vectors]. */
#define mc_worker_seed MC_VARIANT(mc_worker_seed)
void mc_worker_seed(const struct mc_worker *worker, struct mc_random *random,
                    enum mc_stream_purpose purpose, size_t sharing);
#define mc_worker_start MC_VARIANT(mc_worker_start)
int mc_worker_start(struct mc_worker *worker, struct mc_error *err);
#define mc_worker_draw_start MC_VARIANT(mc_worker_draw_start)
void mc_worker_draw_start(struct mc_batch *batch, size_t vector, mc_real *position);
#define mc_worker_advance MC_VARIANT(mc_worker_advance)
int mc_worker_advance(struct mc_worker *worker, struct mc_time_slice *slice, struct mc_error *err);
#define mc_worker_deliver MC_VARIANT(mc_worker_deliver)
void mc_worker_deliver(struct mc_batch *batch, size_t vector, mc_mask finished);

/* Sets a message that names a lane's chain and its values in point[parameter_columns]. */
#define mc_worker_describe_fault MC_VARIANT(mc_worker_describe_fault)
void mc_worker_describe_fault(const struct mc_worker *worker, size_t lane, const mc_real *point,
                              const char *what, const char *advice, struct mc_error *err);
/* MC_OK, or why the batch was abandoned. */
#define mc_worker_outcome MC_VARIANT(mc_worker_outcome)
int mc_worker_outcome(const struct mc_worker *worker, int on_fault, struct mc_error *err);

#define mc_trace_create MC_VARIANT(mc_trace_create)
void mc_trace_create(struct mc_arena *arena, struct mc_worker *worker, size_t chains, size_t draws);
/* Notes the present state as draw `draw` of the trace: of all lanes, or of one. */
#define mc_trace_keep MC_VARIANT(mc_trace_keep)
void mc_trace_keep(struct mc_worker *worker, size_t draw);
#define mc_trace_keep_lane MC_VARIANT(mc_trace_keep_lane)
void mc_trace_keep_lane(struct mc_worker *worker, size_t draw, size_t vector, size_t lane);
/* Appends the first `count` draws of the trace to the block's rows. */
#define mc_trace_flush MC_VARIANT(mc_trace_flush)
void mc_trace_flush(struct mc_worker *worker, size_t count, struct mc_draw_block *block);

/* Leaves `mass` NULL if the run has no use for this. */
#define mc_unvisited_describe MC_VARIANT(mc_unvisited_describe)
void mc_unvisited_describe(struct mc_worker *worker);

/* Takes in the first `count` draws of the trace, of which the first is the chain's `first`. */
#define mc_unvisited_update MC_VARIANT(mc_unvisited_update)
void mc_unvisited_update(struct mc_worker *worker, uint64_t first, size_t count);

/* Sets the positions of these lanes, after `tries` that had no density. */
#define mc_start_from_pilot MC_VARIANT(mc_start_from_pilot)
void mc_start_from_pilot(struct mc_worker *worker, size_t v, mc_mask lanes, int tries);

#define mc_visits_describe MC_VARIANT(mc_visits_describe)
void mc_visits_describe(struct mc_worker *worker);
/* Takes in the first `count` draws of the trace. */
#define mc_visits_update MC_VARIANT(mc_visits_update)
void mc_visits_update(struct mc_worker *worker, size_t count);
