/* How running out of memory becomes a status without a test after each allocation: the stack is
 * unwound to the nearest guard, and cleanup attributes run on the way. Every thread that does the
 * library's work does it inside a guard. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* Returns the status of `work`, or the one that it was abandoned with. Meanwhile the thread has the
 * C locale and the default floating-point environment, whatever the program has chosen. */
int mc_guarded(int (*work)(void *context, struct mc_error *err), void *context,
               struct mc_error *err);
bool mc_is_guarded(void);

_Noreturn void mc_abandon(int status, const char *message);
