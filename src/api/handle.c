#include "api/handle.h"

#include "base/guard.h"
#include "base/stop.h"
#include "hdf5/library.h"

#include <pthread.h>
#include <stdlib.h>

_Static_assert((int)MCSWEEP_FAILED == MC_FAILED && (int)MCSWEEP_BAD_INPUT == MC_BAD_INPUT &&
                   (int)MCSWEEP_NOT_CONVERGED == MC_NOT_CONVERGED &&
                   (int)MCSWEEP_STOPPED == MC_STOPPED,
               "statuses pass through unchanged");

/* HDF5 serves one thread at a time, so calls take turns. The ranks, the listener and the stop that
 * the lower layers see are those of the call whose turn it is. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static mcsweep *_Atomic stoppable;

mcsweep *mcsweep_new(void)
{
    mcsweep *s = calloc(1, sizeof *s);
    if (s)
        s->ranks = mc_one_rank;
    return s;
}

void mc_outcome_clear(struct mc_outcome *outcome)
{
    mc_runs_close(&outcome->runs);
    mc_arena_free(&outcome->arena);
    *outcome = (struct mc_outcome){0};
}

static int empty(mcsweep *s, void *context, struct mc_error *err)
{
    (void)context, (void)err;
    mc_outcome_clear(&s->outcome);
    mc_ranks_leave(&s->ranks);
    mc_arena_free(&s->arena);
    return MC_OK;
}

void mcsweep_free(mcsweep *s)
{
    if (mc_call(s, MC_CALL_LOCAL, empty, NULL) == MC_OK)
        free(s);
}

const char *mcsweep_error(const mcsweep *s)
{
    return s ? s->error.message : "out of memory: mcsweep_new gave NULL";
}

void mcsweep_stop(mcsweep *s)
{
    if (!s)
        return;
    s->stop_requested = true;
    if (stoppable == s)
        mc_request_stop();
}

static void pass_note(const char *message, void *context)
{
    const mcsweep *s = context;
    if (s->note && s->ranks.rank == 0)
        s->note(message, s->listener);
}

struct call {
    mcsweep *s;
    mc_call_work *work;
    void *context;
};

static int do_work(void *context, struct mc_error *err)
{
    const struct call *call = context;
    return call->work(call->s, call->context, err);
}

int mc_call(mcsweep *s, enum mc_call_kind kind, mc_call_work *work, void *context)
{
    if (!s)
        return MC_FAILED;
    if (mc_is_guarded())
        return mc_fail(&s->error, MC_BAD_INPUT, "a callback can call only mcsweep_stop");
    pthread_mutex_lock(&turn);
    mc_on_note(pass_note, s);
    mc_stop_reset();
    stoppable = kind == MC_CALL_LOCAL ? NULL : s;
    if (stoppable && s->stop_requested)
        mc_request_stop();

    struct mc_error err = {""};
    int status = mc_ranks_begin(kind == MC_CALL_LOCAL ? &mc_one_rank : &s->ranks, &err);
    if (status == MC_OK)
        status = mc_ranks_end(mc_guarded(do_work, &(struct call){s, work, context}, &err), &err);
    s->error = status == MC_OK ? (struct mc_error){""} : err;

    if (kind == MC_CALL_FOR_RESULT && status != MC_OK && status != MC_NOT_CONVERGED)
        mc_outcome_clear(&s->outcome);
    if (kind == MC_CALL_FOR_RESULT)
        s->stop_requested = false;
    stoppable = NULL;
    mc_h5_restore();
    mc_stop_reset();
    mc_on_note(NULL, NULL);
    pthread_mutex_unlock(&turn);
    return status;
}
