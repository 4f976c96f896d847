#include "models/model.h"

#include "base/size.h"
#include "models/rows.h"

enum { MOST_IN_BLOCK = 4, BLOCK_COLUMNS = 256 };

/* On lanes a block stays in cache. A back end on rows gets whole calls. */
static size_t block_of(const struct mc_model *model, size_t vectors)
{
    if (model->rows)
        return mc_larger(vectors, 1);
    return model->parameter_columns <= BLOCK_COLUMNS ? MOST_IN_BLOCK : 1;
}

static size_t vector_bytes(const struct mc_model *model)
{
    return mc_simd_lanes(model->simd) * sizeof(double);
}

struct mc_model_thread *mc_model_thread_new(struct mc_arena *arena, const struct mc_model *model,
                                            size_t vectors)
{
    struct mc_model_thread *thread = MC_NEW(arena, struct mc_model_thread, 1);
    size_t block = thread->block = block_of(model, vectors), bytes = vector_bytes(model);
    thread->arena = arena;
    thread->workspace = mc_alloc(arena, model->workspace, bytes);
    thread->transform_arrays = mc_alloc(arena, block * model->transform_size, bytes);
    thread->row_arrays = mc_alloc(arena, block * mc_row_arrays_size(model), bytes);
    return thread;
}

size_t mc_model_thread_bytes(const struct mc_model *model, size_t vectors)
{
    size_t arrays = block_of(model, vectors) * (model->transform_size + mc_row_arrays_size(model));
    return mc_times(mc_plus(model->workspace, arrays), vector_bytes(model));
}

int mc_model_thread_status(const struct mc_model_thread *thread, struct mc_error *err)
{
    if (thread->status != MC_OK)
        *err = thread->error;
    return thread->status;
}
