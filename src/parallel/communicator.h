/* Only for this folder. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

MPI_Comm mc_communicator(void);
/* If not, only the thread that called the library may call MPI. */
bool mc_any_thread_may_call_mpi(void);
