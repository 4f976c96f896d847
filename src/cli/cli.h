/* The commands. Each is called on every rank, and returns an mc_status. Only rank 0 writes to
 * standard output. Afterwards main makes the ranks agree on the status and prints the message once,
 * unless it is empty. */
#pragma once

#include "config/settings.h"

#include <mcsweep/mcsweep.h>

void mc_print_note(const char *message, void *unused);

/* These call the library as any program does. */
int mc_command_run(mcsweep *s, struct mc_error *err);
int mc_command_reduce(mcsweep *s, struct mc_error *err);

/* These need more than it exports, and so run inside one of its calls. */
int mc_command_check(const struct mc_settings *settings, struct mc_error *err);
int mc_command_evaluate(const struct mc_settings *settings, struct mc_error *err);
int mc_command_extract(const struct mc_settings *settings, struct mc_error *err);
int mc_command_report(const struct mc_settings *settings, struct mc_error *err);
int mc_command_status(const struct mc_settings *settings, struct mc_error *err);
int mc_command_compile(const struct mc_settings *settings, struct mc_error *err);
int mc_command_list(const struct mc_settings *settings, struct mc_error *err);
