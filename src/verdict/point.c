#include "verdict/point.h"

#include "base/size.h"

#include <math.h>
#include <string.h>

struct cursor {
    char *record; /* NULL while only measuring */
    size_t used;
};

static void *take(struct cursor *cursor, size_t count, size_t size)
{
    void *place = cursor->record ? cursor->record + cursor->used : NULL;
    cursor->used = mc_plus(cursor->used, mc_times(mc_divide_up(mc_times(count, size), 8), 8));
    return place;
}

#define TAKE(array, count) ((array) = take(cursor, count, sizeof *(array)))

static struct mc_point lay_out(struct cursor *cursor, const struct mc_point_shape *shape)
{
    struct mc_point point = {.record = cursor->record, .r_minus_1 = NAN};
    TAKE(point.shape, 1);
    TAKE(point.variables, shape->columns);
    TAKE(point.quantiles, mc_times(shape->columns, shape->probabilities));
    TAKE(point.chains, shape->chains);
    TAKE(point.starts, mc_times(shape->start_columns, shape->chains));
    for (size_t i = 0; i < MC_OWN_ARRAYS; i++)
        TAKE(point.own_medians[i], shape->own_lengths[i]);

    size_t sketched = mc_times(shape->sketch_chains, shape->sketch_draws);
    size_t columns = sketched ? shape->columns : 0;
    TAKE(point.sketch.least, columns);
    TAKE(point.sketch.most, columns);
    TAKE(point.sketch.place, mc_times(columns, sketched));
    TAKE(point.sketch.lp, sketched);
    TAKE(point.sketch.first_lp, shape->sketch_chains);
    TAKE(point.sketch.start, mc_times(columns, shape->sketch_chains));
    TAKE(point.sketch.settled, mc_times(columns, shape->sketch_chains));
    point.record_bytes = cursor->used;
    return point;
}

size_t mc_record_bytes(const struct mc_point_shape *shape)
{
    return lay_out(&(struct cursor){0}, shape).record_bytes;
}

struct mc_point mc_point_in(void *record, const struct mc_point_shape *shape)
{
    *(struct mc_point_shape *)record = *shape;
    return lay_out(&(struct cursor){.record = record}, shape);
}

bool mc_has_angles(const struct mc_point *point)
{
    for (size_t column = 0; point->facts && column < point->shape->columns; column++)
        if (point->facts[column].circle.period > 0)
            return true;
    return false;
}

bool mc_has_integers(const struct mc_point *point, enum mc_integer_kind least)
{
    for (size_t column = 0; point->facts && column < point->shape->columns; column++)
        if (point->facts[column].integer >= least)
            return true;
    return false;
}

void mc_copy_summary(struct mc_summary *to, const struct mc_summary *from)
{
    memcpy(to, from, offsetof(struct mc_summary, reasons) + sizeof from->reasons);
}

bool mc_chain_is_stuck(const struct mc_chain_facts *chain)
{
    return isnan(chain->moves) ? !chain->varies : chain->moves == 0;
}

struct mc_findings mc_findings_of(struct mc_arena *arena, const struct mc_point *point)
{
    size_t chains = point->shape->chains;
    double *deviation = MC_NEW(arena, double, chains);
    struct mc_findings findings = {.chains = chains,
                                   .deviation = deviation,
                                   .chains_missing_modes = point->totals.chains_missing_modes,
                                   .cut_off = point->failures & MC_FAILS_FLOAT_LIMIT,
                                   .disagree = point->failures & MC_FAILS_RHAT,
                                   .arena = arena};
    for (size_t chain = 0; chain < chains; chain++)
        deviation[chain] = point->chains[chain].deviation;
    for (size_t i = 0; i < MC_OWN_STATISTICS; i++) {
        double *values = MC_NEW(arena, double, chains);
        for (size_t chain = 0; chain < chains; chain++)
            values[chain] = point->chains[chain].own[i];
        findings.statistics[i] = values;
    }
    for (size_t i = 0; i < MC_OWN_ARRAYS; i++) {
        findings.medians[i] = point->own_medians[i];
        findings.lengths[i] = point->shape->own_lengths[i];
    }
    return findings;
}

size_t mc_deciding_columns(const struct mc_point *point)
{
    size_t count = point->shape->columns;
    while (!mc_column_decides(point, count - 1))
        count--;
    return count;
}

double mc_quantile(const struct mc_point *point, size_t column, size_t index)
{
    size_t count = point->shape->probabilities;
    return index < count ? point->quantiles[column * count + index] : NAN;
}

const char *mc_variable_note(struct mc_arena *arena, const struct mc_summary *variable)
{
    const char *note = "";
    for (unsigned reason = 1; reason <= MC_REASON_LAST; reason <<= 1)
        if (variable->reasons & reason)
            note = *note ? mc_sprintf(arena, "%s; %s", note, mc_reason_text(reason))
                         : mc_reason_text(reason);
    return note;
}
