/* Local steps mixed with jumps between modes, after Pompe, Holmes and Latuszynski (2020). Warm-up
 * looks for the modes and fits a mixture to them, which is then frozen. */
#include "adapt/jumping.h"
#include "adapt/mode_search.h"

struct jump {
    struct mc_jumping kernel;
    struct mc_mode_search modes;
};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct jump *jump = self;
    const struct mc_mixture_fit *fitting = &jump->kernel.fitting;
    mc_jumping_describe(&jump->kernel, batch, layout);
    jump->modes =
        mc_mode_search_describe(layout, &fitting->mixture, &fitting->init.optimiser, "modes");
}

static void start(void *self, struct mc_batch *batch)
{
    const struct jump *jump = self;
    mc_jumping_start(&jump->kernel, batch);
    if (mc_pilot_has_modes(batch->options->pilot))
        mc_copy_all(jump->kernel.fitting.mixture.last, jump->modes.count, batch->vectors);
}

static void transition(void *self, struct mc_batch *batch)
{
    struct jump *jump = self;
    /* An optimisation costs more in more dimensions, so there are fewer. */
    struct mc_window search = jump->kernel.fitting.stages.rough.span;
    uint64_t now = batch->transition, pause = 6 + 2 * batch->dim;
    mc_jumping_transition(&jump->kernel, batch);
    if (now >= jump->kernel.fitting.stages.fine.span.end ||
        mc_pilot_has_modes(batch->options->pilot))
        return;
    if (mc_optimiser_is_affordable(batch) && now >= search.begin && now < search.end &&
        (now - search.begin) % pause == 0)
        mc_mode_search_round(&jump->modes, batch, (now - search.begin) / pause);
    if (now == (search.begin + search.end) / 2)
        mc_copy_all(batch->lp, jump->modes.earlier_lp, batch->vectors);
    if (now + 1 == search.end)
        mc_mode_search_adopt(&jump->modes, batch);
}

static void advise(struct mc_findings *found)
{
    mc_jumping_advise(found, "a longer warmup searches more");
}

static const struct mc_setting settings[] = {MC_JUMP_SETTING, {0}};

const struct mc_sampler MC_VARIANT(mc_sampler_jump) = {
    .name = "jump",
    .summary = "local steps mixed with jumps between the modes that warm-up finds",
    .searches_modes = true,
    .crosses_modes = true,
    .version = 4,
    .vectors = 16,
    .idle = 40,
    .self_size = sizeof(struct jump),
    .settings = settings,
    .statistics = {MC_JUMP_STATISTICS},
    .advise = advise,
    .objection = mc_jumping_objection,
    .chains_missing_modes = mc_jumping_missing_modes,
    .describe = describe,
    .start = start,
    .transition = transition,
};
