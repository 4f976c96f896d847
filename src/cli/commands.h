/* The table of commands, and the texts that are made from it and from the table of keys. */
#pragma once

#include "cli/cli.h"
#include "config/keys.h"

#define MC_PURPOSE                                                                                 \
    "Runs many seeded MCMC chains for every step size in a grid, writes them to one\n"             \
    "HDF5 file, and gives R-hat, ESS and the step size to use. Under mpirun or srun\n"             \
    "the same commands spread over the ranks."
#define MC_CONFIG_RULES                                                                            \
    "Each flag is also a key of the config (--step-size is step_size), and flags win.\n"           \
    "Paths in a config are relative to it. Counts may be written 1e6."
#define MC_EXIT_STATUSES                                                                           \
    "0 done; 1 failed while working; 2 bad input, and nothing was written; 3 not\n"                \
    "converged, if that was required; 75 stopped cleanly, so run it again."

struct mc_command_entry {
    const char *name;
    enum mc_command command;
    struct { /* one of the two */
        int (*client)(mcsweep *s, struct mc_error *err);
        int (*run)(const struct mc_settings *settings, struct mc_error *err);
    };
    const char *operands;
    size_t least_operands, most_operands;
    const char *summary;
    const char *example;
};

/* Up to an entry without a name. */
extern const struct mc_command_entry mc_commands[];

bool mc_takes_flags(const struct mc_command_entry *command);
/* The key's help with its choices, samplers and default. */
const char *mc_describe_key(struct mc_arena *arena, const struct mc_key *key);
/* "-o, --output FILE" */
const char *mc_key_usage(struct mc_arena *arena, const struct mc_key *key);
/* A term, and its description wrapped in a column beside it. */
void mc_print_entry(const char *term, const char *description);

void mc_print_commands(void);
void mc_print_help(const struct mc_command_entry *command);
void mc_print_man_page(void);
void mc_print_completion(void);
void mc_print_markdown(void);
