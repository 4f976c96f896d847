/* A program that starts MPI itself. Prints, for each rank, the status and a mean of each run. */
#include <mcsweep/mcsweep.h>

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static mcsweep *stopper;

static double density(const double *theta, void *centre)
{
    mcsweep_stop(stopper);
    return -0.5 * pow(*theta - *(double *)centre, 2);
}

static mcsweep *prepared(MPI_Comm comm, double *centre)
{
    mcsweep *s = mcsweep_new();
    if (mcsweep_add_parameter(s, "x", 1, -INFINITY, INFINITY) ||
        mcsweep_set_density(s, density, NULL, centre, 1) || mcsweep_set(s, "threads", "2") ||
        (comm != MPI_COMM_NULL && mcsweep_set_communicator(s, MPI_Comm_c2f(comm))))
        MPI_Abort(MPI_COMM_WORLD, 1);
    return s;
}

static void show(const char *what, mcsweep *s, int status)
{
    int rank;
    struct mcsweep_column mean;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (status == MCSWEEP_OK && mcsweep_get_column(s, "variables", "mean", &mean) == MCSWEEP_OK)
        printf("%s|%d|0|%.17g\n", what, rank, *mean.numbers);
    else
        printf("%s|%d|%d|%s\n", what, rank, status, mcsweep_error(s));
    fflush(stdout);
}

static void leave_little_memory(void)
{
    size_t pages = 0;
    FILE *sizes = fopen("/proc/self/statm", "r");
    if (fscanf(sizes, "%zu", &pages) != 1)
        exit(1);
    fclose(sizes);
    setrlimit(RLIMIT_AS, &(struct rlimit){pages * 4096 + (16 << 20), RLIM_INFINITY});
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    double own = 10 * (rank % 2), common = 0, received = 0;
    /* A message of the program's, which the library must not take for its own. */
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);

    mcsweep *alone = prepared(MPI_COMM_NULL, &own), *halved = prepared(half, &own);
    mcsweep *all = prepared(MPI_COMM_WORLD, &common);
    show("alone", alone, mcsweep_run(alone));
    show("halves", halved, mcsweep_run(halved));
    stopper = rank == 3 ? all : NULL;
    show("stopped", all, mcsweep_run(all));
    stopper = NULL;
    show("all", all, mcsweep_run(all));

    enum { DRAWS = 1 << 21 };
    double *values = malloc(DRAWS * sizeof *values);
    for (size_t i = 0; i < DRAWS; i++)
        values[i] = (double)(i % 5);
    show("unequal", all, mcsweep_summarise(all, values + rank, 2, 100, 1, NULL));
    mcsweep_set(all, "memory", "1G");
    if (rank == 1)
        leave_little_memory();
    show("starved", all, mcsweep_summarise(all, values, 1, DRAWS / 4, 4, NULL));
    setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    show("summary", all, mcsweep_summarise(all, values, 2, 100, 1, NULL));

    MPI_Send(&own, 1, MPI_DOUBLE, rank / 2, 0, half);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    mcsweep_free(halved);
    MPI_Finalize();
    mcsweep_free(all);
    mcsweep_free(alone);
    free(values);
    return received != own;
}
