#include "parallel/maxima.h"

#include "parallel/communicator.h"
#include "parallel/ranks.h"

#include <pthread.h>

struct mc_maxima {
    size_t count;
    struct mc_maximum *values;
    MPI_Request request;
    pthread_t creator;
};

struct mc_maxima *mc_maxima_create(struct mc_arena *arena, size_t count)
{
    struct mc_maxima *maxima = MC_NEW(arena, struct mc_maxima, 1);
    *maxima = (struct mc_maxima){count, MC_NEW(arena, struct mc_maximum, count), MPI_REQUEST_NULL,
                                 pthread_self()};
    return maxima;
}

const struct mc_maximum *mc_maxima_poll(struct mc_maxima *maxima, const double *mine)
{
    if (mc_rank_count() > 1 && !mc_any_thread_may_call_mpi() &&
        !pthread_equal(pthread_self(), maxima->creator))
        return NULL;
    int complete = 1;
    for (size_t i = 0; maxima->request == MPI_REQUEST_NULL && i < maxima->count; i++)
        maxima->values[i] = (struct mc_maximum){mine[i], (int)mc_rank()};
    if (mc_rank_count() > 1) {
        if (maxima->request == MPI_REQUEST_NULL)
            MPI_Iallreduce(MPI_IN_PLACE, maxima->values, (int)maxima->count, MPI_DOUBLE_INT,
                           MPI_MAXLOC, mc_communicator(), &maxima->request);
        MPI_Test(&maxima->request, &complete, MPI_STATUS_IGNORE);
    }
    return complete ? maxima->values : NULL;
}
