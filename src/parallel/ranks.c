#include "parallel/ranks.h"

#include "base/guard.h"
#include "base/size.h"
#include "parallel/communicator.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <time.h>

enum { MAX_TRANSFER = 1 << 24 };

const struct mc_ranks mc_one_rank = {.count = 1, .on_node = 1, .on_my_cpus = 1};

static const struct mc_ranks *ranks = &mc_one_rank;

static void survey_node(MPI_Comm all, struct mc_ranks *joined)
{
    MPI_Comm node;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &joined->on_node);
    cpu_set_t mine;
    CPU_ZERO(&mine);
    sched_getaffinity(0, sizeof mine, &mine);
    int users[CPU_SETSIZE];
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        users[cpu] = CPU_ISSET(cpu, &mine) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &mine) && users[cpu] > joined->on_my_cpus)
            joined->on_my_cpus = users[cpu];
    joined->crowded = joined->on_my_cpus > CPU_COUNT(&mine);
    MPI_Comm_free(&node);
}

static bool mpi_is_running(void)
{
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

int mc_ranks_join(int handle, struct mc_ranks *joined, struct mc_error *err)
{
    if (!mpi_is_running())
        return mc_fail(err, MC_BAD_INPUT, "MPI is not running; give a communicator after MPI_Init");
    MPI_Comm given = MPI_Comm_f2c(handle), own;
    int between = 0, level, count;
    if (given && given != MPI_COMM_NULL)
        MPI_Comm_test_inter(given, &between);
    if (!given || given == MPI_COMM_NULL || between)
        return mc_fail(err, MC_BAD_INPUT, "%d is not the MPI_Comm_c2f of an intracommunicator",
                       handle);
    *joined = mc_one_rank;
    MPI_Comm_size(given, &count);
    if (count == 1)
        return MC_OK;
    if (MPI_Comm_dup(given, &own) != MPI_SUCCESS)
        return mc_fail(err, MC_FAILED, "MPI cannot copy the communicator");
    MPI_Query_thread(&level);
    joined->any_thread = level >= MPI_THREAD_SERIALIZED;
    joined->handle = MPI_Comm_c2f(own);
    joined->count = count;
    MPI_Comm_rank(own, &joined->rank);
    survey_node(own, joined);
    return MC_OK;
}

void mc_ranks_leave(struct mc_ranks *joined)
{
    if (joined->count > 1 && mpi_is_running())
        MPI_Comm_free(&(MPI_Comm){MPI_Comm_f2c(joined->handle)});
    *joined = mc_one_rank;
}

/* Whether a rank has left the call, and the others know it. */
static bool broken_off;

int mc_ranks_begin(const struct mc_ranks *chosen, struct mc_error *err)
{
    bool usable = chosen->count == 1 || mpi_is_running();
    ranks = usable ? chosen : &mc_one_rank;
    broken_off = false;
    return usable
               ? MC_OK
               : mc_fail(err, MC_BAD_INPUT, "MPI has been finalised, and the communicator with it");
}

MPI_Comm mc_communicator(void)
{
    return MPI_Comm_f2c(ranks->handle);
}

bool mc_any_thread_may_call_mpi(void)
{
    return ranks->any_thread;
}

size_t mc_rank(void)
{
    return (size_t)ranks->rank;
}

size_t mc_rank_count(void)
{
    return (size_t)ranks->count;
}

bool mc_is_only_rank(void)
{
    return ranks->count == 1 && !ranks->in_team;
}

size_t mc_ranks_on_node(void)
{
    return (size_t)ranks->on_node;
}

size_t mc_ranks_on_my_cpus(void)
{
    return (size_t)ranks->on_my_cpus;
}

void mc_await(MPI_Request *request, MPI_Status *status)
{
    /* Seconds. Sleeping for a share of the wait so far lengthens it by no more than that share. */
    const double spin = ranks->crowded ? 0 : 2e-3, least = ranks->crowded ? 1e-3 : 0, most = 8e-3;
    const double share = 0.25;
    enum { TESTS = 2 }; /* each may take only one step of a collective */
    double start = MPI_Wtime();
    for (int done, tests = 1; MPI_Test(request, &done, status), !done; tests++) {
        double waited = MPI_Wtime() - start;
        if (waited >= spin && tests % TESTS == 0)
            nanosleep(&(struct timespec){0, (long)(1e9 * fmin(least + share * waited, most))},
                      NULL);
    }
}

static void reduce_in_place(void *values, size_t count, MPI_Datatype type, MPI_Op operation)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, type, operation, mc_communicator(), &request);
    mc_await(&request, MPI_STATUS_IGNORE);
}

/* Every collective step begins with this one, so it is where the others meet a rank that has left
 * the call, wherever that was. Among the rest a failure outranks a stop, which it often causes. */
static int vote(int status, bool leaving, struct mc_error *err)
{
    int count = ranks->count, urgency = 2 * !leaving + (status == MC_STOPPED);
    int first = status == MC_OK ? INT_MAX : urgency * count + ranks->rank;
    reduce_in_place(&first, 1, MPI_INT, MPI_MIN);
    if (first == INT_MAX)
        return status;
    MPI_Bcast(&status, 1, MPI_INT, first % count, mc_communicator());
    MPI_Bcast(err, sizeof *err, MPI_BYTE, first % count, mc_communicator());
    broken_off = first < 2 * count;
    return status;
}

int mc_ranks_end(int status, struct mc_error *err)
{
    if (ranks->count > 1 && !broken_off)
        status = vote(status, true, err);
    ranks = &mc_one_rank;
    return status;
}

int mc_agree(int status, struct mc_error *err)
{
    if (ranks->count == 1)
        return status;
    status = vote(status, false, err);
    if (broken_off)
        mc_abandon(status, err->message);
    return status;
}

static bool meet_other_ranks(void)
{
    struct mc_error err;
    mc_agree(MC_OK, &err);
    return ranks->count > 1;
}

struct team {
    mc_team_work *work;
    void *context;
    size_t number, count;
};

static int work_in_team(void *context, struct mc_error *err)
{
    const struct team *team = context;
    return team->number < team->count ? team->work(team->context, team->number, team->count, err)
                                      : MC_OK;
}

int mc_in_teams(size_t size, mc_team_work *work, void *context, struct mc_error *err)
{
    const struct mc_ranks *all = ranks;
    struct team team = {work, context, mc_rank() / size, mc_rank_count() / size};
    struct mc_ranks members = *all;
    bool split = size > 1 && size < mc_rank_count();
    MPI_Comm own = MPI_COMM_NULL;
    meet_other_ranks();
    if (split) {
        MPI_Comm_split(mc_communicator(), (int)team.number, all->rank, &own);
        members.handle = MPI_Comm_c2f(own);
    }
    members.in_team = all->count > 1;
    members.rank = (int)(mc_rank() % size);
    members.count = (int)mc_smaller(size, mc_rank_count() - team.number * size);
    ranks = &members;
    int status = mc_ranks_end(mc_guarded(work_in_team, &team, err), err);
    ranks = all;
    broken_off = false;
    if (split)
        MPI_Comm_free(&own);
    return mc_agree(status, err);
}

void mc_broadcast(void *bytes, size_t size, size_t root)
{
    if (!meet_other_ranks())
        return;
    for (size_t done = 0; done < size; done += MAX_TRANSFER) {
        MPI_Request request;
        MPI_Ibcast((char *)bytes + done, (int)mc_smaller(size - done, MAX_TRANSFER), MPI_BYTE,
                   (int)root, mc_communicator(), &request);
        mc_await(&request, MPI_STATUS_IGNORE);
    }
}

static void merge(void *values, size_t count, size_t size, MPI_Datatype type, MPI_Op operation)
{
    /* MPI takes a buffer of its own for each piece. */
    enum { PIECE_BYTES = 2 << 20 };
    size_t at_once = PIECE_BYTES / size;
    if (meet_other_ranks())
        for (size_t done = 0; done < count; done += at_once)
            reduce_in_place((char *)values + done * size, mc_smaller(count - done, at_once), type,
                            operation);
}

void mc_merge(void *bytes, size_t size)
{
    merge(bytes, size, 1, MPI_BYTE, MPI_BOR);
}

void mc_merge_largest(int64_t *words, size_t count)
{
    merge(words, count, sizeof *words, MPI_INT64_T, MPI_MAX);
}

void mc_merge_sums(int64_t *words, size_t count)
{
    merge(words, count, sizeof *words, MPI_INT64_T, MPI_SUM);
}
