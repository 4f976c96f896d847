#pragma once

/* HDF5 starts itself when it is first used. Call this before MPI starts, or HDF5 will hook its
 * clean-up into MPI_Finalize. */
void mc_h5_start(void);
