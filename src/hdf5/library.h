/* What the HDF5 library keeps for a whole process. */
#pragma once

/* For the command, before any other use. HDF5's clean-up at exit crashes on a file that it failed
 * to close. */
void mc_h5_skip_cleanup(void);

/* HDF5 starts itself when it is first used. Call this before MPI starts, or HDF5 will hook its
 * clean-up into MPI_Finalize. */
void mc_h5_start(void);

/* Opening a file takes over HDF5's handling of errors and plug-ins. This gives it back to a program
 * that uses HDF5 itself. */
void mc_h5_restore(void);
