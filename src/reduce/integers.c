/* The probability of each value of an integer, and how its chains cross between values.
 *
 * The error of a probability is by batch means (Flegal and Jones 2010), which serves all values in
 * one pass. With enough chains each is one batch, and they are independent. All sums are whole
 * numbers, so their order does not matter. */
#include "base/size.h"
#include "parallel/ranks.h"
#include "reduce/footprint.h"
#include "reduce/passes.h"
#include "reduce/scan.h"
#include "stats/halves.h"

#include <string.h>

enum { LEAST_BATCHES = 32, LONGEST_BATCH = 1 << 24 };
/* Among so few, those that no draw has are listed too. */
enum { FEW_VALUES = 64 };

struct integer {
    size_t column;
    double lowest;            /* of the counted values */
    size_t first_cell, cells; /* one for each */
    double usual;             /* the value of nearly all draws, or NaN */
};

/* Over batches, of their lengths l and of how often they hold one value, n. */
struct cell_sums {
    int64_t n, nn, nl;
};

struct integer_sums {
    int64_t batches, l, ll;
    int64_t crossings, unchanged, unchanged_apart; /* the last two count chains */
};

/* Of the chain and batch that a thread is in. */
struct progress {
    double last;
    int64_t crossings, length;
    size_t least, end; /* of the cells in use */
};

struct tally {
    const struct mc_step *step;
    size_t batches; /* in a chain */
    size_t count, cell_count;
    struct integer *integers;
    struct integer_sums *sums;   /* [integer] */
    struct cell_sums *cell_sums; /* [cell] */
    struct progress **progress;  /* [worker][integer] */
    int64_t **visits;            /* [worker][cell] */
};

static void add(int64_t *sum, int64_t term)
{
    __atomic_fetch_add(sum, term, __ATOMIC_RELAXED);
}

static void count_values(const struct integer *integer, const double *values, size_t count,
                         struct progress *progress, int64_t *visits)
{
    struct progress p = *progress;
    for (const double *value = values; value < values + count; value++) {
        double offset = *value - integer->lowest;
        p.crossings += islessgreater(*value, p.last);
        p.last = *value;
        p.length += !isnan(*value);
        if (offset >= 0 && offset < (double)integer->cells) {
            size_t cell = integer->first_cell + (size_t)offset;
            visits[cell]++;
            p.least = mc_smaller(p.least, cell);
            p.end = mc_larger(p.end, cell + 1);
        }
    }
    *progress = p;
}

static void end_batch(const struct tally *t, size_t index, struct progress *p, int64_t *visits)
{
    for (size_t cell = p->least; cell < p->end; visits[cell++] = 0) {
        if (!visits[cell])
            continue;
        add(&t->cell_sums[cell].n, visits[cell]);
        add(&t->cell_sums[cell].nn, visits[cell] * visits[cell]);
        add(&t->cell_sums[cell].nl, visits[cell] * p->length);
    }
    add(&t->sums[index].batches, p->length > 0);
    add(&t->sums[index].l, p->length);
    add(&t->sums[index].ll, p->length * p->length);
    *p = (struct progress){p->last, p->crossings, .least = SIZE_MAX};
}

static void visit(void *context, const struct mc_stretch *stretch)
{
    const struct tally *t = context;
    size_t draws = t->step->draws, first = stretch->draws.first, end = first + stretch->draws.count;
    int64_t *visits = t->visits[stretch->worker];
    for (size_t i = 0; i < t->count; i++) {
        struct progress *p = &t->progress[stretch->worker][i];
        if (first == 0)
            *p = (struct progress){.last = NAN, .least = SIZE_MAX};
        for (size_t draw = first, stop; draw < end; draw = stop) {
            size_t batch_end = mc_divide_up((draw + 1) * t->batches, draws) * draws / t->batches;
            stop = mc_smaller(batch_end, end);
            count_values(&t->integers[i], stretch->values[i] + (draw - first), stop - draw, p,
                         visits);
            if (stop == batch_end)
                end_batch(t, i, p, visits);
        }
        if (end < draws)
            continue;
        add(&t->sums[i].crossings, p->crossings);
        add(&t->sums[i].unchanged, !p->crossings);
        add(&t->sums[i].unchanged_apart, !p->crossings && p->last != t->integers[i].usual);
    }
}

static struct integer integer_of(const struct mc_variable *variable,
                                 const struct mc_summary *summary)
{
    double most = variable->axes ? MC_ELEMENT_VALUES : MC_SCALAR_VALUES;
    double cells = fmin(floor(variable->bounds.upper - variable->bounds.lower) + 1, most);
    double lowest = fmin(floor(summary->median - cells / 2), variable->bounds.upper + 1 - cells);
    return (struct integer){.lowest = fmax(lowest, variable->bounds.lower),
                            .cells = (size_t)cells,
                            .usual = summary->q5 == summary->q95 ? summary->q5 : NAN};
}

static int count_all(struct mc_arena *arena, struct tally *t, size_t threads, struct mc_error *err)
{
    const struct mc_step *step = t->step;
    size_t *columns = MC_NEW(arena, size_t, t->count);
    for (size_t i = 0; i < t->count; i++)
        columns[i] = t->integers[i].column;
    t->batches = mc_larger(mc_divide_up(LEAST_BATCHES, step->chains),
                           mc_divide_up(step->draws, LONGEST_BATCH));
    t->batches = mc_smaller(t->batches, step->draws);
    t->sums = MC_NEW(arena, struct integer_sums, t->count);
    t->cell_sums = MC_NEW(arena, struct cell_sums, t->cell_count);
    t->progress = MC_NEW(arena, struct progress *, threads);
    t->visits = MC_NEW(arena, int64_t *, threads);
    for (size_t w = 0; w < threads; w++) {
        t->progress[w] = MC_NEW(arena, struct progress, t->count);
        t->visits[w] = MC_NEW(arena, int64_t, t->cell_count);
    }
    struct mc_slice own = mc_even_part(step->chains, mc_rank_count(), mc_rank());
    struct mc_scan scan = {step,    MC_POSTERIOR, t->count, columns, {own.first, own.count},
                           threads, visit,        t};
    MC_TRY(mc_agree(own.count ? mc_scan_draws(&scan, err) : MC_OK, err));
    mc_merge_sums((int64_t *)t->sums, t->count * (sizeof *t->sums / sizeof(int64_t)));
    mc_merge_sums((int64_t *)t->cell_sums,
                  t->cell_count * (sizeof *t->cell_sums / sizeof(int64_t)));
    return MC_OK;
}

static void list_values(struct mc_arena *arena, const struct tally *t, size_t index,
                        struct mc_point *point)
{
    const struct integer *integer = &t->integers[index];
    double batches = (double)t->sums[index].batches, length = (double)t->sums[index].l;
    for (size_t i = 0; length > 0 && i < integer->cells; i++) {
        struct cell_sums sums = t->cell_sums[integer->first_cell + i];
        if (!sums.n && integer->cells > FEW_VALUES)
            continue;
        double p = (double)sums.n / length;
        double squares =
            (double)sums.nn - 2 * p * (double)sums.nl + p * p * (double)t->sums[index].ll;
        point->values = mc_grow(arena, point->values, point->value_count, sizeof *point->values);
        point->values[point->value_count++] = (struct mc_mass_point){
            integer->column, integer->lowest + (double)i, p,
            batches > 1 ? sqrt(fmax(squares, 0) * batches / (batches - 1)) / length : NAN};
    }
}

/* Starts that are not known prove nothing. Of two values, there is only one other to start from. */
static int starts_were_dispersed(const struct mc_step *step, const struct integer *integer,
                                 bool *dispersed, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    int stat = mc_find_chain_stat(step->run, "start");
    *dispersed = false;
    if (stat < 0 || integer->column >= mc_larger(step->run->chain_stats[stat].length, 1))
        return MC_OK;
    double *starts = MC_NEW(&arena, double, step->chains);
    MC_TRY(mc_read_chain_stat(step, stat, (struct mc_range){integer->column, 1}, starts, err));
    for (size_t chain = 0; chain < step->chains; chain++)
        *dispersed |=
            islessgreater(starts[chain], integer->cells == 2 ? integer->usual : starts[0]);
    return MC_OK;
}

/* A chain may keep one value only if all chains came to that from dispersed starts. */
static int judge_crossings(const struct tally *t, size_t index, struct mc_point *point,
                           struct mc_error *err)
{
    const struct integer *integer = &t->integers[index];
    const struct integer_sums *sums = &t->sums[index];
    struct mc_summary *summary = &point->variables[integer->column];
    struct mc_column_facts *facts = &point->facts[integer->column];
    facts->crossings = (double)sums->crossings;
    facts->unchanged_chains = (double)sums->unchanged;
    facts->unchanged_apart = (double)sums->unchanged_apart;
    if (!sums->unchanged || summary->reasons & MC_REASON_COUNTED)
        return MC_OK;
    bool dispersed = false;
    if (!sums->unchanged_apart)
        MC_TRY(starts_were_dispersed(t->step, integer, &dispersed, err));
    if (!dispersed)
        summary->reasons |= MC_REASON_UNCHANGED;
    else if (summary->reasons & MC_REASON_CONSTANT)
        summary->reasons |= MC_REASON_AGREED;
    return MC_OK;
}

int mc_tally_integers(struct mc_arena *arena, struct mc_point *point, size_t threads,
                      struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_run *run = point->step->run;
    const struct mc_variable **variables = mc_variables_by_column(&scratch, run);
    struct tally t = {.step = point->step};
    for (size_t column = 0; column < run->columns; column++) {
        const struct mc_variable *variable = variables[column];
        if (!variable->integer)
            continue;
        t.integers = mc_grow(&scratch, t.integers, t.count, sizeof *t.integers);
        struct integer *integer = &t.integers[t.count++];
        *integer = integer_of(variable, &point->variables[column]);
        integer->column = column;
        integer->first_cell = t.cell_count;
        t.cell_count += integer->cells;
        uint64_t *kind = &point->facts[column].integer;
        *kind = variable->axes ? MC_INTEGER_ELEMENT : MC_INTEGER_SCALAR;
        for (size_t v = 0; !variable->axes && v < run->variable_count; v++)
            if (run->variables[v].count && strcmp(run->variables[v].count, variable->name) == 0)
                *kind = MC_INTEGER_COUNT;
    }
    if (!t.count)
        return MC_OK;
    MC_TRY(count_all(&scratch, &t, mc_smaller(threads, t.step->chains), err));
    int status = MC_OK;
    for (size_t i = 0; i < t.count && status == MC_OK; i++) {
        list_values(arena, &t, i, point);
        status = judge_crossings(&t, i, point, err);
    }
    return mc_agree(status, err);
}
