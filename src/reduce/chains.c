/* The facts about each chain: from the totals that a run keeps, or else from what is recorded with
 * each draw, which is all that other tools' files have. */
#include "base/ordering.h"
#include "base/size.h"
#include "config/samplers.h"
#include "parallel/ranks.h"
#include "reduce/passes.h"
#include "reduce/scan.h"
#include "reduce/sketch.h"
#include "stats/halves.h"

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
    double *sketch; /* or NULL */
    size_t first_chain;
    struct tally *tallies; /* [chain], from that one */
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
    struct tally *tally = &job->tallies[stretch->chain - job->first_chain];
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

/* Reads some chains of one point. After a failure nothing more is read, and the status is kept. */
struct reader {
    struct mc_arena *arena;
    struct mc_point *point;
    struct mc_range chains;
    struct mc_chain_facts *facts; /* of those */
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
    job.first_chain = reader->chains.first;
    job.tallies = MC_NEW(reader->arena, struct tally, reader->chains.count);
    struct mc_scan scan = {.step = reader->point->step,
                           .section = MC_SAMPLE_STATS,
                           .column_count = 1,
                           .columns = &(size_t){(size_t)stat},
                           .chains = reader->chains,
                           .threads = reader->threads,
                           .visit = tally_stretch,
                           .context = &job};
    reader->status = mc_scan_draws(&scan, reader->err);
    return job.tallies;
}

/* Fills into[element][chain], with NaN if the run has no such statistic. */
static void read_stat_of(struct reader *reader, struct mc_range chains, const char *name,
                         struct mc_range elements, double *into)
{
    int stat = mc_find_chain_stat(reader->run, name);
    struct mc_step part = mc_step_part(reader->point->step, chains);
    if (stat >= 0 && elements.count && reader->status == MC_OK)
        reader->status = mc_read_chain_stat(&part, stat, elements, into, reader->err);
    else
        for (size_t i = 0; i < elements.count * chains.count; i++)
            into[i] = NAN;
}

static void read_chain_stat(struct reader *reader, const char *name, struct mc_range elements,
                            double *into)
{
    read_stat_of(reader, reader->chains, name, elements, into);
}

/* The first chain of all decides where every chain's value comes from. */
static bool lacks_total(struct reader *reader, const char *name)
{
    double value = NAN;
    read_stat_of(reader, (struct mc_range){0, 1}, name, (struct mc_range){0, 1}, &value);
    return isnan(value);
}

static double *field_of(struct reader *reader, size_t chain, size_t offset)
{
    return (double *)((char *)&reader->facts[chain] + offset);
}

#define FIELD(name) offsetof(struct mc_chain_facts, name)

static double sum_over_chains(struct reader *reader, const char *name, size_t element,
                              double *values)
{
    struct mc_range chains = {0, reader->point->shape->chains};
    read_stat_of(reader, chains, name, (struct mc_range){element, 1}, values);
    double total = 0;
    for (size_t chain = 0; chain < chains.count; chain++)
        total += values[chain];
    return total;
}

/* A few brief visits to a mode that chains can hardly enter raise no R-hat. */
static void count_lost_modes(struct reader *reader)
{
    const double least_share = 0.1; /* the pilot's weights are rough */
    int stat = mc_find_chain_stat(reader->run, "pilot_visits");
    size_t chains = reader->point->shape->chains;
    double *values = MC_NEW(reader->arena, double, stat < 0 ? 0 : chains);
    uint8_t lost = 0;
    for (size_t mode = 0; stat >= 0 && mode < reader->run->chain_stats[stat].length; mode++)
        lost += sum_over_chains(reader, "pilot_visits", mode, values) <
                least_share * sum_over_chains(reader, "pilot_visits_due", mode, values);
    for (size_t chain = 0; lost && chain < chains; chain++)
        reader->point->chains[chain].lost_modes = lost;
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
    struct mc_step part = mc_step_part(reader->point->step, reader->chains), *step = &part;
    double *values = MC_NEW(reader->arena, double, step->chains);
    for (size_t i = 0; i < MC_COUNT(totals); i++) {
        read_chain_stat(reader, totals[i].name, (struct mc_range){0, 1}, values);
        for (size_t chain = 0; chain < step->chains; chain++)
            *field_of(reader, chain, totals[i].offset) = values[chain];
    }
    read_chain_stat(reader, "abandoned_mass", (struct mc_range){0, 1}, values);
    for (size_t chain = 0; chain < step->chains; chain++)
        if (values[chain] > 0)
            reader->facts[chain].abandoned =
                (uint8_t)fmin(fmax(-round(log2(values[chain])), 1), UINT8_MAX);
    read_chain_stat(reader, "unvisited_mass", (struct mc_range){0, 1}, values);
    double used = (double)step->draws * (double)reader->run->thin;
    for (size_t chain = 0; chain < step->chains; chain++) {
        struct mc_chain_facts *facts = &reader->facts[chain];
        facts->unvisited_mass = (float)fmin(fmax(values[chain], 0), FLT_MAX);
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
    for (size_t chain = 0; tally && chain < reader->chains.count; chain++)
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
    for (size_t chain = 0; tally && chain < reader->chains.count; chain++)
        reader->facts[chain].depth_hits = tally[chain].at_limit;
}

static void complete_from_draws(struct reader *reader)
{
    struct mc_chain_facts *chains = reader->facts;
    const struct mc_point_shape *shape = reader->point->shape;
    double draws = (double)shape->draws;
    if (lacks_total(reader, "acceptance") &&
        !set_from_mean(reader, FIELD(acceptance), "acceptance_rate", 1) &&
        !set_from_mean(reader, FIELD(acceptance), "accepted", 1))
        for (size_t chain = 0; chain < reader->chains.count; chain++)
            chains[chain].acceptance =
                reader->point->step->chain[reader->chains.first + chain].acceptance;
    if (lacks_total(reader, "evaluations"))
        set_from_mean(reader, FIELD(evaluations), "n_steps", draws * (double)reader->run->thin);
    if (lacks_total(reader, "adapted_step_size"))
        set_from_mean(reader, FIELD(adapted_step_size), "step_size", 1);
    bool recount = lacks_total(reader, "divergences") || reader->run->discarded;
    if (recount && set_from_mean(reader, FIELD(divergences), "diverging", draws)) {
        for (size_t chain = 0; chain < reader->chains.count; chain++) {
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
    for (size_t chain = 0; tally && chain < reader->chains.count; chain++) {
        double centring = tally[chain].offsets * tally[chain].offsets / (double)shape->draws;
        reader->facts[chain].bfmi = tally[chain].jumps / (tally[chain].squares - centring);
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
    for (size_t chain = 0; chain < reader->chains.count; chain++) {
        struct mc_chain_facts *facts = &reader->facts[chain];
        facts->mean_lp = tally[chain].first + tally[chain].offsets / (double)shape->draws;
        facts->least_lp = tally[chain].least;
        facts->most_lp = tally[chain].most;
        facts->varies |= facts->least_lp < facts->most_lp;
    }
    struct mc_range among = mc_sketched_among(shape, reader->chains);
    for (size_t index = among.first; index < among.first + among.count; index++)
        point->sketch.first_lp[index] =
            tally[mc_sketched_chain(shape, index) - reader->chains.first].first;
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
    struct mc_range chains = reader->chains, among = mc_sketched_among(shape, chains);
    size_t columns = among.count ? shape->columns : shape->start_columns;
    size_t known = mc_smaller(stat_length(reader->run, "start"), columns);
    size_t width = mc_larger(MC_LISTED_START, VALUES_AT_ONCE / chains.count);
    double *values = MC_NEW(reader->arena, double, mc_smaller(width, known) * chains.count);
    for (size_t column = 0; column < columns; column++) {
        if (column < known && column % width == 0)
            read_chain_stat(reader, "start",
                            (struct mc_range){column, mc_smaller(width, known - column)}, values);
        size_t row = column % width * chains.count;
        if (column < shape->start_columns)
            memcpy(point->starts + column * shape->chains + chains.first, values + row,
                   chains.count * sizeof *values);
        for (size_t index = among.first; index < among.first + among.count; index++)
            point->sketch.start[column * shape->sketch_chains + index] =
                column < known ? values[row + mc_sketched_chain(shape, index) - chains.first] : NAN;
    }
}

static void read_medians(struct reader *reader, const char *name, size_t length, double *medians)
{
    size_t chains = reader->point->shape->chains;
    double *values = MC_NEW(reader->arena, double, length *chains);
    read_stat_of(reader, (struct mc_range){0, chains}, name, (struct mc_range){0, length}, values);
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
    double *values = MC_NEW(reader->arena, double, reader->chains.count);
    for (size_t i = 0; i < MC_OWN_STATISTICS; i++) {
        const char *name = sampler->statistics[i].name;
        read_chain_stat(reader, name ? name : "", (struct mc_range){0, 1}, values);
        for (size_t chain = 0; chain < reader->chains.count; chain++)
            reader->facts[chain].own[i] = values[chain];
    }
    for (size_t i = 0; reader->chains.first == 0 && i < MC_OWN_ARRAYS && sampler->arrays[i]; i++)
        read_medians(reader, sampler->arrays[i], point->shape->own_lengths[i],
                     point->own_medians[i]);
}

static int read_point(void *context, size_t index, size_t worker, struct mc_error *err)
{
    (void)worker;
    MC_SCOPED_ARENA(arena);
    struct reader reader = ((const struct reader *)context)[index];
    reader.arena = &arena;
    reader.err = err;
    if (reader.chains.first == 0)
        count_lost_modes(&reader);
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

/* Each rank takes a stretch of all points' chains. */
int mc_pass_over_chains(const struct mc_pass *pass, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    size_t total = 0, count = 0, threads = pass->request->resources.threads;
    for (size_t p = 0; p < pass->point_count; p++)
        total += pass->points[p].shape->chains;
    struct mc_slice own = mc_even_part(total, mc_rank_count(), mc_rank());
    struct reader *readers = MC_NEW(&arena, struct reader, pass->point_count);
    for (size_t p = 0, before = 0; p < pass->point_count;
         before += pass->points[p++].shape->chains) {
        struct mc_point *point = &pass->points[p];
        size_t first = mc_larger(own.first, before);
        size_t end = mc_smaller(own.first + own.count, before + point->shape->chains);
        if (first < end)
            readers[count++] = (struct reader){.point = point,
                                               .chains = {first - before, end - first},
                                               .facts = point->chains + (first - before),
                                               .run = point->step->run};
    }
    size_t inner_threads = count < threads ? threads : 1;
    for (size_t i = 0; i < count; i++)
        readers[i].threads = inner_threads;
    return mc_run_tasks(count, threads / inner_threads, read_point, readers, err);
}

/* Other tools do not mark generated quantities, which change also while a chain stands. */
void mc_mark_standing_chains(const struct mc_pass *pass)
{
    for (const struct mc_point *p = pass->points; p < pass->points + pass->point_count; p++) {
        bool any_varies = false;
        for (size_t chain = 0; p->step->run->foreign && chain < p->shape->chains; chain++)
            any_varies |= p->chains[chain].least_lp < p->chains[chain].most_lp;
        for (size_t chain = 0; any_varies && chain < p->shape->chains; chain++)
            if (p->chains[chain].least_lp == p->chains[chain].most_lp)
                p->chains[chain].moves = 0;
    }
}
