#include "base/stop.h"

#include "base/clock.h"
#include "base/guard.h"

#include <math.h>
#include <pthread.h>

/* Long enough for a batch of ordinary cost to reach the end of its work in hand. */
static const double grace_seconds = 0.25;

_Atomic double mc_stop_time;
atomic_bool mc_was_cut_short;

void mc_request_stop(void)
{
    double never = 0;
    atomic_compare_exchange_strong(&mc_stop_time, &never, mc_now());
}

bool mc_stop_overdue(void)
{
    return mc_stop_requested() && mc_now() > mc_stop_time + grace_seconds;
}

/* A thread keeps the time, since signals and timers belong to the program. */
static struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t cancelled;
    struct timespec deadline;
    bool running;
} limit = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void *await_deadline(void *unused)
{
    pthread_mutex_lock(&limit.mutex);
    while (limit.running &&
           pthread_cond_timedwait(&limit.cancelled, &limit.mutex, &limit.deadline) == 0)
        continue;
    if (limit.running)
        mc_request_stop();
    pthread_mutex_unlock(&limit.mutex);
    return unused;
}

static void cancel_limit(void)
{
    pthread_mutex_lock(&limit.mutex);
    limit.running = false;
    pthread_cond_signal(&limit.cancelled);
    pthread_mutex_unlock(&limit.mutex);
    pthread_join(limit.thread, NULL);
    pthread_cond_destroy(&limit.cancelled);
}

void mc_stop_after(double seconds)
{
    if (limit.running)
        cancel_limit();
    if (seconds <= 0)
        return;
    limit.deadline = mc_timespec_of(mc_now() + fmin(seconds, 1e9));
    pthread_condattr_t clock;
    pthread_condattr_init(&clock);
    pthread_condattr_setclock(&clock, CLOCK_MONOTONIC);
    pthread_cond_init(&limit.cancelled, &clock);
    pthread_condattr_destroy(&clock);
    limit.running = true;
    if (pthread_create(&limit.thread, NULL, await_deadline, NULL) != 0) {
        limit.running = false;
        mc_abandon(MC_FAILED, "cannot start a thread to keep max_time");
    }
}

void mc_stop_reset(void)
{
    mc_stop_after(0);
    mc_stop_time = 0;
    mc_was_cut_short = false;
}
