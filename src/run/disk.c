#include "run/disk.h"

#include "base/replace.h"
#include "base/size.h"
#include "base/space.h"
#include "base/text.h"
#include "parallel/ranks.h"
#include "reduce/reduce.h"
#include "reduce/stored.h"
#include "run/memory.h"
#include "run/pilot_fit.h"
#include "store/create.h"

enum { DEFAULT_WAVE_BYTES = 1 << 30, BATCHES_FOR_EACH_THREAD = 2 };

struct sizes {
    struct mc_run_shape shape;
    const struct mc_exact *exact;
    size_t pilot;  /* in each file */
    size_t tables; /* of the whole grid */
    size_t fixed;  /* earlier files that stay until the end */
};

static size_t file_bytes(const struct sizes *sizes, size_t steps)
{
    struct mc_run_shape shape = sizes->shape;
    shape.steps = steps;
    return mc_plus(mc_run_file_bytes(&shape, sizes->exact), sizes->pilot);
}

/* A wave, the best so far, and a new best on its way out of the wave. A wave of one is that new
 * best itself. Tables are replaced by writing the new beside the old. */
static size_t peak_of_waves(const struct sizes *sizes, size_t wave)
{
    size_t kept = (wave > 1) + (wave < sizes->shape.steps);
    size_t draws = mc_plus(file_bytes(sizes, wave), mc_times(file_bytes(sizes, 1), kept));
    return mc_plus(mc_plus(draws, mc_times(sizes->tables, 2)), sizes->fixed);
}

/* Without max_disk the quota is unknown, so take little more than keeps every core busy. */
static size_t choose_wave(const struct mc_plan *plan, const struct sizes *sizes, size_t room)
{
    size_t wave = sizes->shape.steps;
    if (!plan->settings->max_disk) {
        size_t busy = mc_rank_count() * plan->resources.threads * plan->batching.chains;
        wave = mc_smaller(
            wave, mc_larger(mc_divide_up(busy * BATCHES_FOR_EACH_THREAD, sizes->shape.chains),
                            DEFAULT_WAVE_BYTES / file_bytes(sizes, 1)));
    }
    wave = mc_wave_in_memory(plan, wave);
    while (wave > 1 && peak_of_waves(sizes, wave) > room)
        wave--;
    return wave;
}

static int refuse(const struct mc_plan *plan, size_t needed, const char *limit, size_t allowed,
                  struct mc_error *err)
{
    bool could_keep_less = plan->header.shape.steps > 1 && !mc_plan_in_waves(plan);
    return mc_fail(
        err, MC_BAD_INPUT, "the run needs %s%s of disk, but %s is %s; use %sfewer chains or draws",
        needed == SIZE_MAX ? "over " : "", mc_text_of_bytes((double)needed).text, limit,
        mc_text_of_bytes((double)allowed).text, could_keep_less ? "--keep best, or " : "");
}

static size_t pilot_group_bytes(const struct mc_plan *plan)
{
    enum { METADATA = 16 << 10 };
    if (!plan->settings->pilot)
        return 0;
    return METADATA + mc_pilot_bytes(plan->pilot ? plan->pilot->shape
                                                 : mc_likely_pilot_shape(plan->job.model->dim));
}

/* The pilot's own run stays until the run ends or stops. */
static size_t pilot_run_bytes(const struct mc_plan *plan, const struct mc_paths *paths)
{
    if (!mc_pilot_is_due(plan))
        return mc_file_bytes(paths->pilot);
    const struct mc_run_shape *shape = &plan->pilot_run->header.shape;
    return mc_plus(mc_run_file_bytes(shape, plan->exact), mc_size_of_result(shape, false).stored);
}

static int decide(const struct mc_plan *plan, const struct mc_paths *paths,
                  const struct mc_existing *existing, uint64_t draws, struct mc_disk_use *use,
                  struct mc_error *err)
{
    MC_TRY(mc_check_replaceable(paths->output, err));
    size_t available = mc_space_free(paths->output);
    size_t max_disk = plan->settings->max_disk ? plan->settings->max_disk : SIZE_MAX;
    size_t in_use = existing->finished.bytes + existing->partial.bytes + existing->best.bytes;
    size_t pilot_run = pilot_run_bytes(plan, paths);
    available = mc_plus(available, mc_file_bytes(paths->pilot));
    struct sizes sizes = {.exact = plan->exact,
                          .shape = plan->header.shape,
                          .pilot = pilot_group_bytes(plan),
                          .fixed = mc_plus(existing->finished.bytes, pilot_run)};
    sizes.shape.draws = draws;
    size_t steps = sizes.shape.steps;
    sizes.tables = mc_size_of_result(&sizes.shape, mc_plan_in_waves(plan)).stored;

    if (mc_plan_in_waves(plan)) {
        use->wave = choose_wave(plan, &sizes, mc_smaller(max_disk, mc_plus(available, in_use)));
        use->finished = mc_plus(file_bytes(&sizes, 1), sizes.tables);
        use->peak = peak_of_waves(&sizes, use->wave);
    } else {
        bool in_place = existing->partial.usable && !existing->partial.damaged &&
                        existing->partial.shape.draws == draws;
        use->wave = steps;
        use->finished = mc_plus(file_bytes(&sizes, steps), sizes.tables);
        use->peak = mc_plus(in_use + pilot_run, in_place ? sizes.tables : use->finished);
    }
    if (use->peak > max_disk)
        return refuse(plan, use->peak, "max_disk", max_disk, err);
    if (use->peak > mc_plus(available, in_use))
        return refuse(plan, use->peak, "the space for it", available + in_use, err);
    return MC_OK;
}

int mc_disk_plan(const struct mc_plan *plan, const struct mc_paths *paths,
                 const struct mc_existing *existing, uint64_t draws, struct mc_disk_use *use,
                 struct mc_error *err)
{
    MC_TRY(MC_ON_FIRST_RANK(decide(plan, paths, existing, draws, use, err), err));
    mc_broadcast(use, sizeof *use, 0);
    return MC_OK;
}
