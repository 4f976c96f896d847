/* A C model: its compiled functions, bound to its data. */
#pragma once

#include "input/array.h"
#include "models/backend.h"

struct mc_allocation {
    const void *start;
    size_t size;
    const struct mc_allocation *next;
};

/* Where else a setup gets its data and its memory. */
struct mc_setup_source {
    bool (*has)(const char *name);
    struct mc_array (*get)(const char *name, bool integers, size_t axes, const size_t *shape);
    void *(*allocate)(const char *name, size_t count, size_t size);
};

struct mc_bound_model {
    struct mc_model model; /* first, so that one pointer serves for both */
    struct mc_plugin plugin;
    struct mc_binding binding;
    struct mc_row_functions rows; /* if it is pointwise */
    struct mc_answers answers;
    const struct mc_allocation *allocations; /* what its setup was given to write in */
    const struct mc_setup_source *source;    /* NULL for the data and the arena */
    size_t declaration_count;
    const struct mc_declaration *declarations;
};

static inline const struct mc_bound_model *mc_bound(const struct mc_model *model)
{
    return (const struct mc_bound_model *)model;
}

struct mc_bound_model *mc_bound_new(struct mc_arena *arena, const struct mc_model_request *request);

/* Runs the plug-in's setup, and fills in all that follows from its declarations. */
int mc_model_set_up(struct mc_arena *arena, struct mc_bound_model *bound, struct mc_data *data,
                    struct mc_error *err);

/* SIZE_MAX if a length is negative. */
size_t mc_declared_size(const struct mc_declaration *declaration);

/* Lays out the variables, columns and workspace of its declarations. */
int mc_model_arrange(struct mc_arena *arena, struct mc_bound_model *bound, struct mc_error *err);

/* Gives an arranged model its functions. */
void mc_model_attach(struct mc_bound_model *bound);

const struct mc_exact *mc_bound_exact(struct mc_arena *arena, const struct mc_model *model);
