/* Only for this folder. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

MPI_Comm mc_communicator(void);
/* As MPI_Wait, but a long wait leaves the CPU to others. */
void mc_await(MPI_Request *request, MPI_Status *status);
/* If not, only the thread that called the library may call MPI. */
bool mc_any_thread_may_call_mpi(void);
