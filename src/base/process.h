/* Child processes. They start without a fork, for which some fabrics abort an MPI job. */
#pragma once

#include <spawn.h>

/* Runs words[0], found on PATH, with default signals. Its environment is this one with `settings`
 * ("NAME=value", or "NAME" to unset), and without the variables by which a launcher makes a
 * process a rank. Both lists end in NULL; `settings` and `actions` may be NULL. Returns 0 or an
 * errno. */
int mc_spawn(const char *const *words, const char *const *settings,
             const posix_spawn_file_actions_t *actions, pid_t *process);

enum { MC_STATUS_LOST = -1 };

/* Waits for its end. Returns a status as waitpid's, or MC_STATUS_LOST where SIGCHLD is ignored. */
int mc_wait(pid_t process);
