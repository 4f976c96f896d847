/* What takes the place of the usual summary in a model with a count: each element over the draws in
 * which it exists, and lp, whose mixing stands for theirs. */
#include "base/size.h"
#include "base/spill.h"
#include "parallel/ranks.h"
#include "reduce/passes.h"
#include "reduce/scan.h"
#include "stats/halves.h"

#include <string.h>

/* Elements lie side by side on disk, so they are gathered in groups, of at most so much in all. */
enum { GROUP_COLUMNS = 64 };
static const size_t most_gathered_bytes = (size_t)4 << 30;

struct job {
    const struct mc_request *request;
    const struct mc_step *step;
    size_t *columns;     /* [element] */
    struct mc_slice own; /* the elements of this rank */
    size_t group, memory;
    struct mc_summary *summaries; /* [element] */
    double *quantiles;            /* [element][probability] */
    int64_t *existing;            /* [element] */
};

/* The existing draws of some elements, chain after chain. */
struct gathering {
    struct mc_spill spill;
    size_t count, room; /* elements, and draws for each */
    int64_t *existing;
    size_t reading; /* the element */
    int status;
    struct mc_error *err;
};

static void gather(void *context, const struct mc_stretch *stretch)
{
    enum { PIECE = 1024 };
    struct gathering *g = context;
    double kept[PIECE];
    for (size_t e = 0; e < g->count; e++)
        for (size_t i = 0; i < stretch->draws.count && g->status == MC_OK;) {
            size_t count = 0;
            for (; i < stretch->draws.count && count < PIECE; i++) {
                kept[count] = stretch->values[e][i];
                count += !isnan(kept[count]);
            }
            size_t place = e * g->room + (size_t)g->existing[e];
            g->status =
                mc_spill_write(&g->spill, place * sizeof *kept, kept, count * sizeof *kept, g->err);
            g->existing[e] += (int64_t)count;
        }
}

static int read_gathered(void *context, size_t first_chain, size_t chains, size_t first_draw,
                         size_t draws, double *into, struct mc_error *err)
{
    (void)first_chain, (void)chains;
    const struct gathering *g = context;
    return mc_spill_read(&g->spill, (g->reading * g->room + first_draw) * sizeof *into, into,
                         draws * sizeof *into, err);
}

static struct mc_workspace *workspace_of(struct mc_arena *arena, const struct mc_request *request,
                                         size_t memory, struct mc_draws draws)
{
    memory = mc_smaller(memory, mc_workspace_bytes(draws.chains, draws.draws, 1, 1));
    return mc_workspace_new(arena, (struct mc_workspace_settings){.simd = request->resources.simd,
                                                                  .threads = 1,
                                                                  .memory = memory});
}

static void close_spill(void *spill)
{
    mc_spill_close(spill);
}

/* A chain that is watched only while an element exists is a Markov chain too. Such chains differ in
 * length, so they are taken end to end, which gives an ESS but no R-hat. */
static int summarise_group(void *context, size_t index, size_t worker, struct mc_error *err)
{
    (void)worker;
    MC_SCOPED_ARENA(arena);
    const struct job *job = context;
    const struct mc_step *step = job->step;
    struct mc_slice part = mc_part(job->own.count, job->group, index);
    size_t first = job->own.first + part.first, asked = job->request->probability_count;
    struct gathering *g = MC_NEW(&arena, struct gathering, 1);
    *g = (struct gathering){{.fd = -1, .limit = job->memory},
                            part.count,
                            step->chains * step->draws,
                            job->existing + first,
                            .err = err};
    mc_arena_on_free(&arena, close_spill, &g->spill);
    MC_TRY(mc_spill_extend(&g->spill, g->count * g->room * sizeof(double), &(uint64_t){0}, err));
    struct mc_scan scan = {step, MC_POSTERIOR, g->count, job->columns + first, {0, step->chains},
                           1,    gather,       g};
    MC_TRY(mc_scan_draws(&scan, err));
    MC_TRY(g->status);
    struct mc_workspace *workspace = workspace_of(&arena, job->request, job->memory,
                                                  (struct mc_draws){.chains = 1, .draws = g->room});
    for (; g->reading < g->count; g->reading++) {
        size_t element = first + g->reading;
        struct mc_draws draws = {1, (size_t)job->existing[element], NULL, read_gathered, g};
        struct mc_extras extras = {.probability_count = asked,
                                   .probabilities = job->request->probabilities,
                                   .quantiles = job->quantiles + element * asked};
        if (draws.draws)
            MC_TRY(mc_summarise(workspace, &draws, &extras, &job->summaries[element], err));
    }
    return MC_OK;
}

static void take_results(const struct job *job, size_t element, struct mc_point *point)
{
    size_t column = job->columns[element], asked = point->shape->probabilities;
    struct mc_summary *summary = &point->variables[column];
    unsigned reasons = summary->reasons & ~(unsigned)MC_REASON_NAN;
    point->facts[column].exists =
        (double)job->existing[element] / (double)(job->step->chains * job->step->draws);
    if (job->existing[element]) {
        mc_copy_summary(summary, &job->summaries[element]);
        memcpy(point->quantiles + column * asked, job->quantiles + element * asked,
               asked * sizeof(double));
        summary->rhat = summary->rhat_split = summary->rhat_classic = summary->rhat_nested = NAN;
        reasons |= summary->reasons & (MC_REASON_CONSTANT | MC_REASON_INFINITE);
    }
    summary->reasons = reasons;
}

static int read_lp(void *context, size_t first_chain, size_t chains, size_t first_draw,
                   size_t draws, double *into, struct mc_error *err)
{
    const struct mc_step *step = context;
    struct mc_block_request block = {MC_SAMPLE_STATS,
                                     {(size_t)mc_find_stat(step->run, "lp"), 1},
                                     {first_chain, chains},
                                     {first_draw, draws}};
    return mc_read_block(step, &block, into, err);
}

static int summarise_lp(const struct mc_point *point, const struct mc_request *request,
                        size_t memory, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_step step = *point->step;
    struct mc_draws draws = {step.chains, step.draws, NULL, read_lp, &step};
    struct mc_summary summary;
    MC_TRY(mc_summarise(workspace_of(&arena, request, memory, draws), &draws,
                        &(struct mc_extras){.superchains = point->shape->superchains}, &summary,
                        err));
    mc_copy_summary(point->lp, &summary);
    return MC_OK;
}

int mc_summarise_counted(struct mc_arena *arena, const struct mc_pass *pass, struct mc_point *point,
                         struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_step *step = point->step;
    const struct mc_variable **variables = mc_variables_by_column(&scratch, step->run);
    struct job job = {pass->request, step, .columns = MC_NEW(&scratch, size_t, step->run->columns)};
    size_t count = 0;
    bool any = false;
    for (size_t column = 0; column < step->run->columns; column++) {
        point->facts[column].exists = 1;
        any |= variables[column]->count != NULL;
        if (variables[column]->count && point->variables[column].reasons & MC_REASON_NAN)
            job.columns[count++] = column;
    }
    if (!any)
        return MC_OK;
    size_t asked = point->shape->probabilities, memory = mc_spare_memory(pass);
    job.own = mc_even_part(count, mc_rank_count(), mc_rank());
    job.summaries = MC_NEW(&scratch, struct mc_summary, count);
    job.quantiles = MC_NEW(&scratch, double, count *asked);
    job.existing = MC_NEW(&scratch, int64_t, count);
    size_t draws = step->chains * step->draws;
    size_t threads = mc_smaller(pass->request->resources.threads,
                                memory / 2 / mc_workspace_bytes(1, draws, 1, 1));
    threads = mc_larger(threads, 1);
    job.memory = memory / 2 / threads;
    size_t fitting =
        mc_smaller(GROUP_COLUMNS, most_gathered_bytes / threads / sizeof(double) / draws);
    job.group = mc_larger(mc_smaller(fitting, mc_divide_up(job.own.count, threads)), 1);
    int status =
        mc_run_tasks(mc_divide_up(job.own.count, job.group), threads, summarise_group, &job, err);
    point->lp = mc_find_stat(step->run, "lp") < 0 ? NULL : MC_NEW(arena, struct mc_summary, 1);
    if (status == MC_OK && point->lp && mc_rank() == 0) /* which has the fewest elements */
        status = summarise_lp(point, pass->request, memory, err);
    MC_TRY(mc_agree(status, err));
    if (point->lp)
        mc_broadcast(point->lp, sizeof *point->lp, 0);
    mc_merge(job.summaries, count * sizeof *job.summaries);
    mc_merge(job.quantiles, count * asked * sizeof *job.quantiles);
    mc_merge_sums(job.existing, count);
    for (size_t element = 0; element < count; element++)
        take_results(&job, element, point);
    return MC_OK;
}
