/* Hands the model's data to workers. */
#pragma once

#include "input/data.h"
#include "models/python/process.h"

/* What the first worker asked for, kept for the others. */
struct mc_python_data {
    struct mc_arena *arena;
    struct mc_data *source; /* until it has asked */
    /* Three strings for each item: its name, its shape, and why it is unusable or "". They quote
     * the user's file, so need not be the UTF-8 that JSON demands. */
    char *list;
    size_t list_size;
    struct mc_array *items;
    size_t count;
};

/* Has the worker load the model, and answers its questions until it sends something else. After the
 * first worker's turn, `data` is only read. */
int mc_python_serve_data(struct mc_python_data *data, struct mc_python_process *process,
                         struct mc_error *err);
