#pragma once

#include <mcsweep/mcsweep.h>

/* Turns SIGUSR1, SIGTERM, SIGINT and SIGALRM into mcsweep_stop. A repeat changes nothing: SLURM
 * often sends a signal twice. With NULL they are ignored from then on. */
void mc_stop_on_signals(mcsweep *s);
