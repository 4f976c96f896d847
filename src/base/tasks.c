#include "base/tasks.h"

#include "base/guard.h"
#include "base/size.h"
#include "base/stop.h"

#include <omp.h>
#include <stdatomic.h>

struct membership {
    mc_team_member *member;
    void *context;
    size_t worker;
};

static int take_part(void *context, struct mc_error *err)
{
    const struct membership *own = context;
    return own->member(own->context, own->worker, err);
}

int mc_run_team(size_t threads, mc_team_member *member, void *context, struct mc_error *err)
{
    /* Outside any parallel region, so that the member's own teams reuse their threads. */
    if (threads <= 1)
        return member(context, 0, err);
    atomic_int outcome = MC_OK;
#pragma omp parallel num_threads((int)threads)
    {
        struct membership own = {member, context, (size_t)omp_get_thread_num()};
        struct mc_error failure;
        int none = MC_OK, status = mc_guarded(take_part, &own, &failure);
        if (status != MC_OK && atomic_compare_exchange_strong(&outcome, &none, status))
            *err = failure;
    }
    return outcome;
}

struct task_list {
    mc_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
};

static void drop_the_rest(struct task_list **list)
{
    (*list)->next = (*list)->count;
}

static int take_tasks(void *context, size_t worker, struct mc_error *err)
{
    struct task_list *list __attribute__((cleanup(drop_the_rest))) = context;
    for (size_t index; (index = list->next++) < list->count;) {
        MC_TRY(mc_check_stop(err));
        MC_TRY(list->task(list->context, index, worker, err));
    }
    return MC_OK;
}

int mc_run_tasks(size_t count, size_t threads, mc_task *task, void *context, struct mc_error *err)
{
    struct task_list list = {task, context, count, 0};
    return mc_run_team(mc_smaller(threads, count), take_tasks, &list, err);
}
