/* What a program says before it runs. A call that fails changes nothing. */
#include "api/handle.h"

static int set(mcsweep *s, void *context, struct mc_error *err)
{
    const struct mc_pair *pair = context;
    if (!pair->key)
        return mc_fail(err, MC_BAD_INPUT, "the key is NULL");
    return mc_pairs_set(&s->arena, &s->pairs, *pair, err);
}

int mcsweep_set(mcsweep *s, const char *key, const char *value)
{
    return mc_call(s, MC_CALL_LOCAL, set, &(struct mc_pair){key, value});
}

static int add_parameter(mcsweep *s, void *context, struct mc_error *err)
{
    return mc_callback_add(&s->arena, &s->callback, *(struct mc_callback_parameter *)context, err);
}

int mcsweep_add_parameter(mcsweep *s, const char *name, size_t size, double lower, double upper)
{
    return mc_call(s, MC_CALL_LOCAL, add_parameter,
                   &(struct mc_callback_parameter){name, size, lower, upper});
}

static int set_density(mcsweep *s, void *context, struct mc_error *err)
{
    const struct mc_callback_functions *functions = context;
    if (!functions->density)
        return mc_fail(err, MC_BAD_INPUT, "the density is NULL; only the gradient may be");
    s->callback.functions = *functions;
    return MC_OK;
}

int mcsweep_set_density(mcsweep *s, mcsweep_density *density, mcsweep_gradient *gradient,
                        void *user, int thread_safe)
{
    return mc_call(s, MC_CALL_LOCAL, set_density,
                   &(struct mc_callback_functions){density, gradient, user, thread_safe != 0});
}

static int set_communicator(mcsweep *s, void *context, struct mc_error *err)
{
    struct mc_ranks ranks;
    MC_TRY(mc_ranks_join(*(int *)context, &ranks, err));
    mc_ranks_leave(&s->ranks);
    s->ranks = ranks;
    return MC_OK;
}

int mcsweep_set_communicator(mcsweep *s, int comm)
{
    return mc_call(s, MC_CALL_LOCAL, set_communicator, &comm);
}

int mcsweep_set_listener(mcsweep *s, mcsweep_note *note, mcsweep_progress *progress, void *user)
{
    if (!s)
        return MC_FAILED;
    s->note = note;
    s->progress = progress;
    s->listener = user;
    return MC_OK;
}
