#include "cli/commands.h"

// clang-format off
const struct mc_command_entry mc_commands[] = {
    {"run", MC_RUN, {.client = mc_command_run}, "[CONFIG.yaml]", 0, 1,
     "Sample, write one HDF5 file, reduce it and print the result.",
     "--model normal --set dim=10 --step-size 0.1:3:32 --chains 64 --draws 1e4"},

    {"check", MC_CHECK, {.run = mc_command_check}, "[CONFIG.yaml]", 0, 1,
     "Check settings, data and model; estimate time, memory and file size.",
     "--model my_model.c --data my_data.csv"},

    {"evaluate", MC_EVALUATE, {.run = mc_command_evaluate}, "[CONFIG.yaml] --at POINTS", 0, 1,
     "Print a model's log density and gradient at given points.",
     "--model my_model.c --data my_data.csv --at points.csv"},

    {"reduce", MC_REDUCE, {.client = mc_command_reduce}, "FILE...", 1, SIZE_MAX,
     "Give R-hat, ESS and the curve of runs, or of other tools' chains.",
     "mixture.h5 --table variables --step-size best --format csv"},

    {"extract", MC_EXTRACT, {.run = mc_command_extract}, "FILE... -o OUT.h5|OUT.csv", 1, SIZE_MAX,
     "Join runs, or cut one down, for other tools.",
     "mixture.h5 --step-size best --thin 10 -o best.csv"},

    {"report", MC_REPORT, {.run = mc_command_report}, "FILE...", 1, SIZE_MAX,
     "Write the result as one HTML page with plots.",
     "mixture.h5 -o mixture.html"},

    {"status", MC_STATUS, {.run = mc_command_status}, "FILE", 1, 1,
     "Show the progress of a running or stopped run.",
     "mixture.h5"},

    {"compile", MC_COMPILE, {.run = mc_command_compile}, "MODEL", 1, 1,
     "Build a model for every SIMD variant, for nodes without a compiler.",
     "my_model.c -o my_model.so"},

    {"list", MC_LIST, {.run = mc_command_list}, "", 0, 0,
     "List the built-in models and the samplers, with their settings.", NULL},

    {0},
};
// clang-format on
