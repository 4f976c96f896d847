#include "engine/point_text.h"

#include "base/text.h"

const char *mc_point_text(struct mc_arena *arena, const struct mc_job *job, size_t chain,
                          double step_size, const double *point)
{
    const char *text = mc_model_point_text(arena, job->model, point);
    text = mc_sprintf(arena, "%s in chain %zu", text, chain);
    if (job->options.auto_step_size)
        return text;
    return mc_sprintf(arena, "%s at step size %s", text, mc_text_of_number(step_size).text);
}
