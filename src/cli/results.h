#pragma once

#include "api/handle.h"

/* Prints the result of a call that ended with `status`, if it left one, as --table and --format
 * ask. Returns that status, with its message. */
int mc_print_result(mcsweep *s, int status, struct mc_error *err);
