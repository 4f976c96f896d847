/* The facts about each chain: from the totals that a run keeps, or else from what is recorded with
 * each draw, which is all that other tools' files have. */
#include "base/ordering.h"
#include "base/size.h"
#include "config/samplers.h"
#include "parallel/ranks.h"
#include "reduce/passes.h"
#include "reduce/scan.h"
#include "reduce/sketch.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { VALUES_AT_ONCE = 1 << 15 };

/* Of one statistic along one chain. Offsets are from its first value. */
struct tally {
    double first, last, least, most;
    double offsets, squares, jumps;
    double at_limit;
};

struct tallying {
    const struct mc_point_shape *shape;
    bool wants_spread; /* squares, jumps and at_limit */
    double limit;
    double *sketch;        /* or NULL */
    struct tally *tallies; /* [chain] */
};

static void add_values(struct tally *tally, const double *values, size_t count)
{
    enum { WAYS = 4 };
    double sum[WAYS] = {0}, least[WAYS], most[WAYS], first = tally->first;
    for (size_t way = 0; way < WAYS; way++)
        least[way] = most[way] = first;
    for (size_t i = 0; i < count; i += WAYS)
        for (size_t way = 0; way < WAYS; way++) {
            double value = i + way < count ? values[i + way] : first;
            sum[way] += value - first;
            least[way] = value < least[way] ? value : least[way];
            most[way] = value > most[way] ? value : most[way];
        }
    for (size_t way = 0; way < WAYS; way++) {
        tally->offsets += sum[way];
        tally->least = fmin(tally->least, least[way]);
        tally->most = fmax(tally->most, most[way]);
    }
}

static void add_spread(struct tally *tally, const double *values, size_t count, double limit)
{
    struct tally own = *tally;
    for (size_t i = 0; i < count; i++) {
        own.squares += (values[i] - own.first) * (values[i] - own.first);
        own.jumps += (values[i] - own.last) * (values[i] - own.last);
        own.at_limit += values[i] >= limit;
        own.last = values[i];
    }
    *tally = own;
}

static void tally_stretch(void *context, const struct mc_stretch *stretch)
{
    const struct tallying *job = context;
    struct tally *tally = &job->tallies[stretch->chain];
    const double *values = stretch->values[0];
    if (stretch->draws.first == 0)
        tally->first = tally->last = tally->least = tally->most = values[0];
    add_values(tally, values, stretch->draws.count);
    if (job->wants_spread)
        add_spread(tally, values, stretch->draws.count, job->limit);
    if (job->sketch)
        mc_gather_sketch(job->shape,
                         &(struct mc_piece){{stretch->chain, 1}, stretch->draws, values},
                         job->sketch);
}

/* One point's reading. After a failure nothing more is read, and the status is kept. */
struct reader {
    struct mc_arena *arena;
    struct mc_point *point;
    const struct mc_run *run;
    size_t threads;
    int status;
    struct mc_error *err;
};

/* NULL if the draws have no such statistic. */
static const struct tally *tally_stat(struct reader *reader, const char *name, struct tallying job)
{
    int stat = mc_find_stat(reader->run, name);
    if (stat < 0 || reader->status != MC_OK)
        return NULL;
    job.shape = reader->point->shape;
    job.tallies = MC_NEW(reader->arena, struct tally, job.shape->chains);
    struct mc_scan scan = {.step = reader->point->step,
                           .section = MC_SAMPLE_STATS,
                           .column_count = 1,
                           .columns = &(size_t){(size_t)stat},
                           .chains = {0, job.shape->chains},
                           .threads = reader->threads,
                           .visit = tally_stretch,
                           .context = &job};
    reader->status = mc_scan_draws(&scan, reader->err);
    return job.tallies;
}

/* Fills into[element][chain], with NaN if the run has no such statistic. */
static bool read_chain_stat(struct reader *reader, const char *name, struct mc_range elements,
                            double *into)
{
    int stat = mc_find_chain_stat(reader->run, name);
    if (stat >= 0 && elements.count && reader->status == MC_OK)
        reader->status = mc_read_chain_stat(reader->point->step, stat, elements, into, reader->err);
    else
        for (size_t i = 0; i < elements.count * reader->point->shape->chains; i++)
            into[i] = NAN;
    return stat >= 0;
}

static double *field_of(struct reader *reader, size_t chain, size_t offset)
{
    return (double *)((char *)&reader->point->chains[chain] + offset);
}

#define FIELD(name) offsetof(struct mc_chain_facts, name)

static uint8_t count_lost_modes(struct reader *reader)
{
    int stat = mc_find_chain_stat(reader->run, "pilot_visits");
    size_t chains = reader->point->shape->chains;
    double *visits = MC_NEW(reader->arena, double, stat < 0 ? 0 : chains);
    uint8_t lost = 0;
    for (size_t mode = 0; stat >= 0 && mode < reader->run->chain_stats[stat].length; mode++) {
        read_chain_stat(reader, "pilot_visits", (struct mc_range){mode, 1}, visits);
        double total = 0;
        for (size_t chain = 0; chain < chains; chain++)
            total += visits[chain];
        lost += total == 0;
    }
    return lost;
}

static void read_totals(struct reader *reader)
{
    static const struct {
        const char *name;
        size_t offset;
    } totals[] = {
        {"acceptance", FIELD(acceptance)},
        {"evaluations", FIELD(evaluations)},
        {"moves", FIELD(moves)},
        {"nan_count", FIELD(nan_count)},
        {"transitions", FIELD(transitions)},
        {"divergences", FIELD(divergences)},
        {"depth_hits", FIELD(depth_hits)},
        {"adapted_step_size", FIELD(adapted_step_size)},
    };
    const struct mc_step *step = reader->point->step;
    double *values = MC_NEW(reader->arena, double, step->chains);
    for (size_t i = 0; i < MC_COUNT(totals); i++) {
        read_chain_stat(reader, totals[i].name, (struct mc_range){0, 1}, values);
        for (size_t chain = 0; chain < step->chains; chain++)
            *field_of(reader, chain, totals[i].offset) = values[chain];
    }
    const double mass_that_matters = 0.01;
    read_chain_stat(reader, "abandoned_mass", (struct mc_range){0, 1}, values);
    for (size_t chain = 0; chain < step->chains; chain++)
        reader->point->chains[chain].abandoned = values[chain] > mass_that_matters;
    read_chain_stat(reader, "unvisited_mass", (struct mc_range){0, 1}, values);
    uint8_t lost_modes = count_lost_modes(reader);
    double used = (double)step->draws * (double)reader->run->thin;
    for (size_t chain = 0; chain < step->chains; chain++) {
        struct mc_chain_facts *facts = &reader->point->chains[chain];
        facts->unvisited_mass = (float)fmin(fmax(values[chain], 0), FLT_MAX);
        facts->lost_modes = lost_modes;
        facts->seed = step->chain[chain].seed;
        facts->number = step->chain[chain].number;
        facts->bfmi = facts->mean_lp = facts->least_lp = facts->most_lp = NAN;
        if (facts->transitions > used) {
            facts->evaluations = facts->evaluations * used / facts->transitions;
            /* Its moves may all lie among the draws that are left out. */
            facts->moves = facts->moves == 0 ? 0 : NAN;
        }
    }
}

/* Sets a field to `scale` times the mean of a statistic, if the draws have that. */
static bool set_from_mean(struct reader *reader, size_t offset, const char *name, double scale)
{
    const struct mc_point_shape *shape = reader->point->shape;
    const struct tally *tally = tally_stat(reader, name, (struct tallying){0});
    double draws = (double)shape->draws;
    for (size_t chain = 0; tally && chain < shape->chains; chain++)
        *field_of(reader, chain, offset) =
            (tally[chain].first * draws + tally[chain].offsets) * scale / draws;
    return tally != NULL;
}

static void count_depth_hits(struct reader *reader)
{
    const struct mc_point_shape *shape = reader->point->shape;
    const char *limit = mc_run_attribute(&reader->run->header, "max_depth");
    if (set_from_mean(reader, FIELD(depth_hits), "reached_max_treedepth", (double)shape->draws) ||
        !limit)
        return;
    struct tallying job = {.wants_spread = true, .limit = strtod(limit, NULL)};
    const struct tally *tally = tally_stat(reader, "tree_depth", job);
    for (size_t chain = 0; tally && chain < shape->chains; chain++)
        reader->point->chains[chain].depth_hits = tally[chain].at_limit;
}

static void complete_from_draws(struct reader *reader)
{
    struct mc_chain_facts *chains = reader->point->chains;
    const struct mc_point_shape *shape = reader->point->shape;
    double draws = (double)shape->draws;
    if (isnan(chains[0].acceptance) &&
        !set_from_mean(reader, FIELD(acceptance), "acceptance_rate", 1) &&
        !set_from_mean(reader, FIELD(acceptance), "accepted", 1))
        for (size_t chain = 0; chain < shape->chains; chain++)
            chains[chain].acceptance = reader->point->step->chain[chain].acceptance;
    if (isnan(chains[0].evaluations))
        set_from_mean(reader, FIELD(evaluations), "n_steps", draws * (double)reader->run->thin);
    if (isnan(chains[0].adapted_step_size))
        set_from_mean(reader, FIELD(adapted_step_size), "step_size", 1);
    bool recount = isnan(chains[0].divergences) || reader->run->discarded;
    if (recount && set_from_mean(reader, FIELD(divergences), "diverging", draws)) {
        for (size_t chain = 0; chain < shape->chains; chain++) {
            chains[chain].transitions = draws;
            chains[chain].depth_hits = NAN;
        }
        count_depth_hits(reader);
    }
}

/* The estimated Bayesian fraction of missing information, of Betancourt (2016). */
static void read_energy(struct reader *reader)
{
    const struct mc_point_shape *shape = reader->point->shape;
    const struct tally *tally =
        tally_stat(reader, "energy", (struct tallying){.wants_spread = true});
    for (size_t chain = 0; tally && chain < shape->chains; chain++) {
        double centring = tally[chain].offsets * tally[chain].offsets / (double)shape->draws;
        reader->point->chains[chain].bfmi = tally[chain].jumps / (tally[chain].squares - centring);
    }
}

static void read_lp(struct reader *reader)
{
    struct mc_point *point = reader->point;
    const struct mc_point_shape *shape = point->shape;
    const struct tally *tally =
        tally_stat(reader, "lp", (struct tallying){.sketch = point->sketch.lp});
    if (!tally)
        return;
    bool any_varies = false;
    for (size_t chain = 0; chain < shape->chains; chain++) {
        struct mc_chain_facts *facts = &point->chains[chain];
        facts->mean_lp = tally[chain].first + tally[chain].offsets / (double)shape->draws;
        facts->least_lp = tally[chain].least;
        facts->most_lp = tally[chain].most;
        facts->varies |= facts->least_lp < facts->most_lp;
        any_varies |= facts->least_lp < facts->most_lp;
    }
    /* Other tools do not mark generated quantities, which change also while a chain stands. */
    for (size_t chain = 0; reader->run->foreign && any_varies && chain < shape->chains; chain++)
        if (tally[chain].least == tally[chain].most)
            point->chains[chain].moves = 0;
    for (size_t index = 0; index < shape->sketch_chains; index++)
        point->sketch.first_lp[index] = tally[mc_sketched_chain(shape, index)].first;
}

static size_t stat_length(const struct mc_run *run, const char *name)
{
    int stat = mc_find_chain_stat(run, name);
    return stat < 0 ? 0 : run->chain_stats[stat].length;
}

static void read_starts(struct reader *reader)
{
    struct mc_point *point = reader->point;
    const struct mc_point_shape *shape = point->shape;
    read_chain_stat(reader, "start", (struct mc_range){0, shape->start_columns}, point->starts);
    if (!shape->sketch_chains)
        return;
    size_t known = stat_length(reader->run, "start");
    size_t width = mc_larger(1, VALUES_AT_ONCE / shape->chains);
    double *values = MC_NEW(reader->arena, double, width * shape->chains);
    for (size_t column = 0; column < shape->columns; column++) {
        if (column < known && column % width == 0)
            read_chain_stat(reader, "start",
                            (struct mc_range){column, mc_smaller(width, known - column)}, values);
        const double *starts = values + column % width * shape->chains;
        for (size_t index = 0; index < shape->sketch_chains; index++)
            point->sketch.start[column * shape->sketch_chains + index] =
                column < known ? starts[mc_sketched_chain(shape, index)] : NAN;
    }
}

static void read_medians(struct reader *reader, const char *name, size_t length, double *medians)
{
    size_t chains = reader->point->shape->chains;
    double *values = MC_NEW(reader->arena, double, length *chains);
    read_chain_stat(reader, name, (struct mc_range){0, length}, values);
    for (size_t i = 0; i < length; i++)
        medians[i] = mc_sort_and_pick(values + i * chains, chains, 0.5);
}

static const struct mc_sampler *sampler_of(const struct mc_run *run)
{
    static const struct mc_sampler unknown;
    const char *name = mc_run_attribute(&run->header, "sampler");
    const struct mc_sampler *sampler = name ? mc_sampler_named(name, mc_simd_portable) : NULL;
    return sampler ? sampler : &unknown;
}

static void read_own_statistics(struct reader *reader)
{
    const struct mc_sampler *sampler = sampler_of(reader->run);
    const struct mc_point *point = reader->point;
    double *values = MC_NEW(reader->arena, double, point->shape->chains);
    for (size_t i = 0; i < MC_OWN_STATISTICS; i++) {
        const char *name = sampler->statistics[i].name;
        read_chain_stat(reader, name ? name : "", (struct mc_range){0, 1}, values);
        for (size_t chain = 0; chain < point->shape->chains; chain++)
            point->chains[chain].own[i] = values[chain];
    }
    for (size_t i = 0; i < MC_OWN_ARRAYS && sampler->arrays[i]; i++)
        read_medians(reader, sampler->arrays[i], point->shape->own_lengths[i],
                     point->own_medians[i]);
}

struct share {
    const struct mc_pass *pass;
    size_t inner_threads;
};

static int read_point(void *context, size_t index, size_t worker, struct mc_error *err)
{
    (void)worker;
    const struct share *share = context;
    struct mc_point *point = &share->pass->points[mc_rank() + index * mc_rank_count()];
    MC_SCOPED_ARENA(arena);
    struct reader reader = {
        .arena = &arena,
        .point = point,
        .run = point->step->run,
        .threads = share->inner_threads,
        .err = err,
    };
    read_totals(&reader);
    complete_from_draws(&reader);
    read_energy(&reader);
    read_lp(&reader);
    read_starts(&reader);
    read_own_statistics(&reader);
    return reader.status;
}

void mc_size_chain_stats(const struct mc_run *run, struct mc_point_shape *shape)
{
    const struct mc_sampler *sampler = sampler_of(run);
    shape->start_columns = mc_smaller(stat_length(run, "start"), MC_LISTED_START);
    for (size_t i = 0; i < MC_OWN_ARRAYS && sampler->arrays[i]; i++)
        shape->own_lengths[i] = stat_length(run, sampler->arrays[i]);
}

int mc_pass_over_chains(const struct mc_pass *pass, struct mc_error *err)
{
    size_t count = (pass->point_count + mc_rank_count() - 1 - mc_rank()) / mc_rank_count();
    size_t threads = pass->request->resources.threads;
    struct share share = {pass, count < threads ? threads : 1};
    return mc_run_tasks(count, threads / share.inner_threads, read_point, &share, err);
}
