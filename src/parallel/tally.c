#include "parallel/tally.h"

#include "parallel/communicator.h"
#include "parallel/ranks.h"

#include <pthread.h>
#include <string.h>

struct mc_tally {
    size_t count;
    double *values;
    MPI_Request request;
    pthread_t creator;
};

struct mc_tally *mc_tally_create(struct mc_arena *arena, size_t count)
{
    struct mc_tally *tally = MC_NEW(arena, struct mc_tally, 1);
    *tally =
        (struct mc_tally){count, MC_NEW(arena, double, count), MPI_REQUEST_NULL, pthread_self()};
    return tally;
}

bool mc_tally_poll(struct mc_tally *tally, const double *mine, double *sums)
{
    if (mc_rank_count() > 1 && !mc_any_thread_may_call_mpi() &&
        !pthread_equal(pthread_self(), tally->creator))
        return false;
    int complete = 1;
    if (tally->request == MPI_REQUEST_NULL)
        memcpy(tally->values, mine, tally->count * sizeof *mine);
    if (mc_rank_count() > 1) {
        if (tally->request == MPI_REQUEST_NULL)
            MPI_Iallreduce(MPI_IN_PLACE, tally->values, (int)tally->count, MPI_DOUBLE, MPI_SUM,
                           mc_communicator(), &tally->request);
        MPI_Test(&tally->request, &complete, MPI_STATUS_IGNORE);
    }
    if (complete)
        memcpy(sums, tally->values, tally->count * sizeof *sums);
    return complete;
}
