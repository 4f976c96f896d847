/* What stands behind the public handle, and the frame that every call runs in. */
#pragma once

#include "import/open.h"
#include "models/callback.h"
#include "parallel/ranks.h"
#include "run/plan.h"
#include "verdict/result.h"

#include <mcsweep/mcsweep.h>

#include <stdatomic.h>

/* What mcsweep_run, mcsweep_reduce or mcsweep_summarise left. */
struct mc_outcome {
    struct mc_arena arena;
    struct mc_results results; /* none unless the call gave a result */
    const char *output;        /* of a run */
    struct mc_runs runs;       /* the draws, if they are open */
    bool lent;                 /* they are in the program's array, which may be gone */
    struct mc_column_table *tables;
};

struct mcsweep {
    struct mc_arena arena;
    struct mc_pairs pairs;
    struct mc_callback callback;
    struct mc_ranks ranks;
    mcsweep_note *note;
    mcsweep_progress *progress;
    void *listener;
    long slow_rank; /* as of the latest progress */
    atomic_bool stop_requested;
    struct mc_outcome outcome;
    struct mc_error error;

    /* For the command: settings that stand for the pairs, and a look at the plan of a run. */
    const struct mc_settings *parsed;
    void (*begin)(const struct mc_plan *plan, void *listener);
};

enum mc_call_kind {
    MC_CALL_LOCAL,      /* on this rank alone */
    MC_CALL_COLLECTIVE, /* can be stopped, and all ranks end with the same status */
    MC_CALL_FOR_RESULT, /* also uses up a stop, and leaves no result if it fails */
};

typedef int mc_call_work(mcsweep *s, void *context, struct mc_error *err);

/* Runs `work` in a guard, with the handle's ranks, listener and stop in force. */
int mc_call(mcsweep *s, enum mc_call_kind kind, mc_call_work *work, void *context);

void mc_outcome_clear(struct mc_outcome *outcome);
/* Opens the output of a run, unless the draws are open already. */
int mc_outcome_open_draws(struct mc_outcome *outcome, struct mc_error *err);
