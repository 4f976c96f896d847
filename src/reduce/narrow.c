/* A choice of variables from a record whose draws are gone. */
#include "reduce/stored.h"

#include <math.h>
#include <string.h>

static void pick_rows(void *into, const void *from, size_t row_bytes, const size_t *rows,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy((char *)into + i * row_bytes, (const char *)from + rows[i] * row_bytes, row_bytes);
}

static void narrow_sketch(struct mc_point *narrow, const struct mc_sketch *from,
                          const size_t *columns)
{
    struct mc_sketch *into = &narrow->sketch;
    size_t chains = narrow->shape->sketch_chains, count = chains ? narrow->shape->columns : 0;
    size_t place_bytes = chains * narrow->shape->sketch_draws * sizeof(double);
    pick_rows(into->least, from->least, sizeof(double), columns, count);
    pick_rows(into->most, from->most, sizeof(double), columns, count);
    pick_rows(into->place, from->place, place_bytes, columns, count);
    pick_rows(into->start, from->start, chains * sizeof(double), columns, count);
    pick_rows(into->settled, from->settled, chains, columns, count);
    into->lp = from->lp;
    into->first_lp = from->first_lp;
}

/* A chain's deviation is known only in its most deviant column. */
static void narrow_chains(struct mc_point *narrow, const struct mc_point *wide, const size_t *place)
{
    for (size_t chain = 0; chain < narrow->shape->chains; chain++) {
        struct mc_chain_facts facts = wide->chains[chain];
        size_t column = place[facts.deviant_column];
        facts.deviation = column == SIZE_MAX ? NAN : facts.deviation;
        facts.deviant_column = column == SIZE_MAX ? 0 : column;
        narrow->chains[chain] = facts;
    }
}

static void narrow_facts(struct mc_arena *arena, struct mc_point *narrow,
                         const struct mc_point *wide, const size_t *columns, const size_t *place)
{
    size_t count = narrow->shape->columns;
    narrow->facts = MC_NEW(arena, struct mc_column_facts, count);
    pick_rows(narrow->facts, wide->facts, sizeof *narrow->facts, columns, count);
    narrow->values = MC_NEW(arena, struct mc_mass_point, wide->value_count);
    for (size_t i = 0; i < wide->value_count; i++) {
        struct mc_mass_point value = wide->values[i];
        value.column = place[value.column];
        if (value.column != SIZE_MAX)
            narrow->values[narrow->value_count++] = value;
    }
    for (size_t column = 0; column < count; column++)
        if (narrow->variables[column].reasons & MC_REASON_COUNTED)
            narrow->lp = wide->lp;
}

bool mc_narrow_point(struct mc_arena *arena, const struct mc_result *stored,
                     const struct mc_result *wanted, struct mc_point *point)
{
    MC_SCOPED_ARENA(scratch);
    size_t *columns = MC_NEW(&scratch, size_t, stored->columns), count = 0;
    size_t *place = MC_NEW(&scratch, size_t, stored->columns);
    struct mc_point_shape shape = *point->shape;
    shape.start_columns = 0;
    for (size_t column = 0; column < stored->columns; column++) {
        bool taken =
            count < wanted->columns && !strcmp(stored->names[column], wanted->names[count]);
        place[column] = taken ? count : SIZE_MAX;
        if (taken)
            columns[count++] = column;
        shape.start_columns += taken && column < point->shape->start_columns;
    }
    if (count < wanted->columns || count == stored->columns)
        return count == wanted->columns;

    shape.columns = count;
    struct mc_point narrow = mc_point_in(mc_alloc(arena, mc_record_bytes(&shape), 1), &shape);
    pick_rows(narrow.variables, point->variables, sizeof *narrow.variables, columns, count);
    pick_rows(narrow.starts, point->starts, shape.chains * sizeof(double), columns,
              shape.start_columns);
    narrow_chains(&narrow, point, place);
    narrow_sketch(&narrow, &point->sketch, columns);
    memcpy(narrow.own_medians, point->own_medians, sizeof narrow.own_medians);
    if (point->facts)
        narrow_facts(arena, &narrow, point, columns, place);
    narrow.sketch_only = point->sketch_only;
    narrow.step = point->step;
    narrow.covariance = point->covariance ? MC_NEW(arena, double, count *count) : NULL;
    for (size_t i = 0; narrow.covariance && i < count; i++)
        pick_rows(narrow.covariance + i * count, point->covariance + columns[i] * stored->columns,
                  sizeof(double), columns, count);
    *point = narrow;
    return true;
}
