#include "report/html/panels.h"

#include "report/html/labels.h"
#include "report/html/markup.h"
#include "report/numbers.h"

#include <inttypes.h>
#include <string.h>

struct mc_plot mc_panel(struct mc_arena *arena, const struct mc_panels *panels, size_t step,
                        const char *subject)
{
    const struct mc_shown_step *shown = &panels->focus->steps[step];
    return (struct mc_plot){
        .sheet = panels->sheet,
        .name = shown->title ? mc_sprintf(arena, "%s at step size %s", subject,
                                          mc_step_text(shown->point).text)
                             : subject,
        .title = panels->focus->step_count > 1
                     ? shown->title
                     : mc_sprintf(arena, "%.*s", (int)strcspn(subject, " "), subject),
    };
}

const char *mc_shown_name(struct mc_arena *arena, const struct mc_focus *focus, size_t index)
{
    return mc_shortened(arena, focus->result->names[focus->columns[index]], MC_LONGEST_NAME);
}

struct mc_plot mc_variable_panel(struct mc_arena *arena, const struct mc_panels *panels,
                                 size_t step, size_t index, const char *kind)
{
    return mc_panel(
        arena, panels, step,
        mc_sprintf(arena, "%s of %s", kind, mc_shown_name(arena, panels->focus, index)));
}

const struct mc_summary *mc_shown_summary(const struct mc_panels *panels, size_t step, size_t index)
{
    return &panels->focus->steps[step].point->variables[panels->focus->columns[index]];
}

const char *mc_remark(struct mc_arena *arena, const char *name, enum mc_cell_kind kind,
                      double number)
{
    struct mc_cell cell = {.kind = kind, .number = number};
    return isnan(number) ? NULL : mc_sprintf(arena, "%s %s", name, mc_rounded(&cell).text);
}

bool mc_lacks_spread(struct mc_plot *plot, const struct mc_panels *panels, size_t step,
                     size_t index)
{
    const struct mc_summary *summary = mc_shown_summary(panels, step, index);
    if (!panels->digests[step].variables[index].finite)
        mc_plot_excuse(plot, summary->reasons & MC_REASON_COUNTED
                                 ? "It exists in none of these draws."
                                 : "No draw is finite.");
    else if (summary->reasons & MC_REASON_CONSTANT)
        mc_plot_excuse(plot, "All draws are equal.");
    else
        return false;
    return true;
}

/* Runs of several seeds use a number more than once. */
const char *mc_traced_name(struct mc_arena *arena, const struct mc_shown_step *shown, size_t index)
{
    const struct mc_step *step = shown->point->step;
    const struct mc_chain *chain = &step->chain[shown->traced[index]];
    if (step->chain->seed == step->chain[step->chains - 1].seed)
        return mc_sprintf(arena, "%" PRId64, chain->number);
    return mc_shortened(arena,
                        mc_sprintf(arena, "%" PRIu64 ":%" PRId64, chain->seed, chain->number), 8);
}
