#include "parallel/launcher.h"

#include "base/size.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first of these that is set speaks for the launcher: on mpirun's remote nodes SLURM's
 * variables describe its helper daemons. SLURM_NTASKS is set in a batch shell too. */
static long ranks_launched(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < MC_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return strtol(value, NULL, 10);
    }
    return 0;
}

static bool under_launcher(void)
{
    static const char *const names[] = {
        "OMPI_COMM_WORLD_SIZE", "PMIX_RANK",  "PMI_RANK", "PMI_SIZE", "PMI_FD", "PMI_PORT",
        "PALS_RANKID",          "ALPS_APP_PE"};
    for (size_t i = 0; i < MC_COUNT(names); i++)
        if (getenv(names[i]))
            return true;
    return false;
}

/* The shell of `srun --pty` hands its step's variables to each command, although the other tasks
 * run none. It puts a command in a process group of its own, unlike a task or a task's script. */
static bool typed_in_step_shell(void)
{
    const char *task = getenv("SLURM_TASK_PID"), *number = getenv("SLURM_PROCID");
    bool by_mpirun = getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS");
    return getenv("SLURM_PTY_PORT") && !by_mpirun && (!number || strcmp(number, "0") == 0) &&
           (!task || strtol(task, NULL, 10) != getpgrp());
}

static int refuse_singletons(long launched, struct mc_error *err)
{
    return mc_fail(err, MC_BAD_INPUT,
                   "%ld processes were launched, but each believes it is rank 0; launch with "
                   "'srun --mpi=pmix' (or the kind in 'srun --mpi=list' that this MPI was built "
                   "for) or its own mpirun, or set MCSWEEP_MPI=0 if they are "
                   "meant to be separate runs",
                   launched);
}

int mc_launch_start(void (*before_mpi)(void), struct mc_launch *launch, struct mc_error *err)
{
    *launch = (struct mc_launch){0};
    const char *choice = getenv("MCSWEEP_MPI");
    long launched = ranks_launched();
    if (choice && strcmp(choice, "0") == 0)
        return MC_OK;
    if (!choice || strcmp(choice, "1") != 0) {
        if (launched == 1 || typed_in_step_shell())
            return MC_OK;
        if (!under_launcher())
            return launched > 1 ? refuse_singletons(launched, err) : MC_OK;
    }

    before_mpi();
    int provided, count;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    launch->with_mpi = true;
    launch->world = MPI_Comm_c2f(MPI_COMM_WORLD);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return launched > 1 && count == 1 ? refuse_singletons(launched, err) : MC_OK;
}

void mc_launch_finish(const struct mc_launch *launch)
{
    if (launch->with_mpi)
        MPI_Finalize();
}
