#include "reduce/tables.h"

#include "base/ordering.h"
#include "base/size.h"
#include "verdict/remedy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct mc_cell *mc_add_number(struct mc_row *row, const char *column, enum mc_cell_kind kind,
                              double number)
{
    row->cells[row->count] = (struct mc_cell){.column = column, .kind = kind, .number = number};
    return &row->cells[row->count++];
}

void mc_add_text(struct mc_row *row, const char *column, const char *text)
{
    mc_add_number(row, column, MC_CELL_TEXT, NAN)->text = text;
}

void mc_add_scaled(struct mc_row *row, const char *column, double number, double scale)
{
    mc_add_number(row, column, MC_CELL_ESTIMATE, number)->scale = scale;
}

double mc_exact_value(const double *values, size_t index)
{
    return values ? values[index] : NAN;
}

const char *mc_quantile_name(struct mc_arena *arena, double probability)
{
    return mc_sprintf(arena, "q%.15g", 100 * probability);
}

/* The columns that only some runs have. One run that has them gives them to the whole table. */
struct features {
    bool runs, seeds, nested, exact, counted;
    bool adapted, divergences, depth_hits, energy;
    const struct mc_sampler *samplers[MC_MOST_SAMPLERS]; /* in the order of their first runs */
    size_t sampler_count;
};

static void note_sampler(struct features *has, const struct mc_sampler *sampler)
{
    for (size_t i = 0; i < has->sampler_count; i++)
        if (has->samplers[i] == sampler)
            return;
    if (sampler)
        has->samplers[has->sampler_count++] = sampler;
}

static struct features features_of(const struct mc_results *results)
{
    struct features has = {.runs = results->count > 1};
    for (const struct mc_result *r = results->results; r < results->results + results->count; r++) {
        note_sampler(&has, mc_sampler_of(r));
        has.exact |= r->exact && (r->exact->mean || r->exact->sd);
        for (const struct mc_point *p = r->points; p < r->points + r->point_count; p++) {
            has.seeds |= p->chains[0].seed != p->chains[p->shape->chains - 1].seed;
            for (size_t column = 0; p->facts && column < r->columns; column++)
                has.counted |= (p->variables[column].reasons & MC_REASON_COUNTED) != 0;
            has.nested |= p->shape->superchains != 0;
            has.adapted |= isnan(p->shape->step_size) && !isnan(p->totals.adapted_step_size);
            has.divergences |= !isnan(p->totals.divergences);
            has.depth_hits |= !isnan(p->totals.depth_hits);
            has.energy |= !isnan(p->totals.bfmi_min);
        }
    }
    return has;
}

struct listing {
    struct features has;
    const char **quantile_names; /* NULL for those that every row has anyway */
    const struct mc_result *result;
    const struct mc_point *point;
    struct mc_row row;
    mc_row_handler *handle;
    void *context;
};

static struct mc_row *begin_row(struct listing *listing)
{
    struct mc_row *row = &listing->row;
    row->count = 0;
    if (listing->has.runs)
        mc_add_text(row, "run", listing->result->label);
    mc_add_number(row, "step_size", MC_CELL_LABEL, listing->point->shape->step_size);
    return row;
}

static void end_row(struct listing *listing)
{
    listing->handle(listing->context, listing->row.cells, listing->row.count);
}

static void add_if(bool wanted, struct mc_row *row, const char *column, enum mc_cell_kind kind,
                   double number)
{
    if (wanted)
        mc_add_number(row, column, kind, number);
}

static bool is_sampler_of(const struct mc_sampler *sampler, const struct mc_result *result)
{
    const struct mc_sampler *own = mc_sampler_of(result);
    return own && own == sampler;
}

/* The columns of other runs' samplers stay empty. */
static void add_own_columns(struct listing *listing)
{
    MC_SCOPED_ARENA(arena);
    struct mc_findings findings = mc_findings_of(&arena, listing->point);
    for (size_t s = 0; s < listing->has.sampler_count; s++) {
        const struct mc_sampler *sampler = listing->has.samplers[s];
        bool own = is_sampler_of(sampler, listing->result);
        for (const struct mc_own_column *c = sampler->columns; c && c->name; c++)
            mc_add_number(&listing->row, c->name, c->is_count ? MC_CELL_COUNT : MC_CELL_ESTIMATE,
                          own ? c->value(&findings) : NAN)
                ->scale = c->scale;
    }
}

static void add_own_statistics(struct listing *listing, const struct mc_chain_facts *facts)
{
    for (size_t s = 0; s < listing->has.sampler_count; s++) {
        const struct mc_sampler *sampler = listing->has.samplers[s];
        bool own = is_sampler_of(sampler, listing->result);
        for (size_t i = 0; i < MC_OWN_STATISTICS; i++) {
            struct mc_own_statistic statistic = sampler->statistics[i];
            if (statistic.listed)
                mc_add_number(&listing->row, statistic.name,
                              statistic.is_count ? MC_CELL_COUNT : MC_CELL_ESTIMATE,
                              own ? facts->own[i] : NAN)
                    ->scale = statistic.scale;
        }
    }
}

static void list_curve(struct listing *listing)
{
    const struct mc_point *point = listing->point;
    const struct mc_totals *totals = &point->totals;
    const struct features *has = &listing->has;
    struct mc_row *row = begin_row(listing);
    mc_add_scaled(row, "acceptance", totals->acceptance, 0.1);
    mc_add_number(row, "ess_min", MC_CELL_SIZE, totals->ess_min);
    mc_add_number(row, "ess_per_eval", MC_CELL_ESTIMATE, totals->ess_per_eval);
    mc_add_number(row, "ess_per_eval_se", MC_CELL_ESTIMATE, totals->ess_per_eval_se);
    mc_add_number(row, "rhat_max", MC_CELL_RHAT, totals->rhat_max);
    mc_add_number(row, "stuck_chains", MC_CELL_COUNT, (double)totals->stuck_chains);
    mc_add_number(row, "converged", MC_CELL_COUNT, mc_converged(point));
    mc_add_number(row, "recommended", MC_CELL_COUNT, mc_recommended(listing->result, point));
    add_if(has->nested, row, "rhat_nested_max", MC_CELL_RHAT, totals->rhat_nested_max);
    add_if(has->adapted, row, "adapted_step_size", MC_CELL_ESTIMATE, totals->adapted_step_size);
    add_if(has->divergences, row, "divergences", MC_CELL_COUNT, totals->divergences);
    add_if(has->depth_hits, row, "depth_hits", MC_CELL_COUNT, totals->depth_hits);
    add_if(has->energy, row, "bfmi_min", MC_CELL_ESTIMATE, totals->bfmi_min);
    add_own_columns(listing);
    double m = (double)point->shape->chains, n = (double)point->shape->draws;
    mc_add_number(row, "r_minus_1", MC_CELL_ESTIMATE, point->r_minus_1);
    mc_add_number(row, "rhat_multivariate", MC_CELL_RHAT,
                  sqrt((n - 1) / n + (m + 1) / m * point->r_minus_1));
    end_row(listing);
}

static void add_location(struct listing *listing, size_t column)
{
    const struct mc_point *point = listing->point;
    const struct mc_summary *variable = &point->variables[column];
    struct mc_row *row = &listing->row;
    double scale = mc_reading_scale(variable);
    mc_add_scaled(row, "mean", variable->mean, scale);
    mc_add_scaled(row, "sd", variable->sd, variable->sd);
    mc_add_scaled(row, "q5", variable->q5, scale);
    mc_add_scaled(row, "median", variable->median, scale);
    mc_add_scaled(row, "q95", variable->q95, scale);
    for (size_t i = 0; i < listing->result->probability_count; i++)
        if (listing->quantile_names[i])
            mc_add_scaled(row, listing->quantile_names[i], mc_quantile(point, column, i), scale);
}

static void list_variables(struct listing *listing)
{
    const struct mc_result *result = listing->result;
    const struct mc_exact *exact = result->exact ? result->exact : &(struct mc_exact){0};
    for (size_t column = 0; column < result->columns; column++) {
        MC_SCOPED_ARENA(arena);
        const struct mc_summary *variable = &listing->point->variables[column];
        struct mc_row *row = begin_row(listing);
        mc_add_text(row, "variable", result->names[column]);
        add_location(listing, column);
        mc_add_number(row, "rhat", MC_CELL_RHAT, variable->rhat);
        mc_add_number(row, "rhat_split", MC_CELL_RHAT, variable->rhat_split);
        mc_add_number(row, "rhat_classic", MC_CELL_RHAT, variable->rhat_classic);
        mc_add_number(row, "ess_bulk", MC_CELL_SIZE, variable->ess_bulk);
        mc_add_number(row, "ess_tail", MC_CELL_SIZE, variable->ess_tail);
        mc_add_number(row, "ess_mean", MC_CELL_SIZE, variable->ess_mean);
        mc_add_number(row, "mcse_mean", MC_CELL_ESTIMATE, variable->mcse_mean);
        mc_add_number(row, "mcse_sd", MC_CELL_ESTIMATE, variable->mcse_sd);
        mc_add_number(row, "tau", MC_CELL_ESTIMATE, variable->tau);
        mc_add_scaled(row, "acf1", variable->acf1, 0.1);
        const char *note = mc_variable_note(&arena, variable);
        if (listing->point->shape->probabilities < result->probability_count)
            note = mc_sprintf(&arena, "%s%sno further quantiles: the draws were not kept", note,
                              *note ? "; " : "");
        mc_add_text(row, "note", note);
        add_if(listing->has.nested, row, "rhat_nested", MC_CELL_RHAT, variable->rhat_nested);
        if (listing->has.exact) {
            mc_add_scaled(row, "exact_mean", mc_exact_value(exact->mean, column),
                          mc_reading_scale(variable));
            mc_add_scaled(row, "exact_sd", mc_exact_value(exact->sd, column), variable->sd);
        }
        if (listing->has.counted)
            mc_add_scaled(row, "exists",
                          listing->point->facts ? listing->point->facts[column].exists : 1, 0.1);
        end_row(listing);
    }
}

double mc_reading_scale(const struct mc_summary *variable)
{
    double spread = (variable->q95 - variable->q5) / 3;
    return spread > 0 && !(variable->sd < spread) ? spread : variable->sd;
}

size_t *mc_chains_worst_first(struct mc_arena *arena, const struct mc_point *point)
{
    MC_SCOPED_ARENA(scratch);
    size_t chains = point->shape->chains, *order = MC_NEW(arena, size_t, chains), count = 0;
    struct mc_keyed *by_deviation = MC_NEW(&scratch, struct mc_keyed, chains);
    for (size_t chain = 0; chain < chains; chain++)
        by_deviation[chain] = (struct mc_keyed){-point->chains[chain].deviation, chain};
    mc_sort_keyed(by_deviation, chains);
    for (int stuck = 1; stuck >= 0; stuck--)
        for (size_t i = 0; i < chains; i++)
            if (mc_chain_is_stuck(&point->chains[by_deviation[i].index]) == stuck)
                order[count++] = by_deviation[i].index;
    return order;
}

static void list_chain(struct listing *listing, size_t chain)
{
    const struct mc_point *point = listing->point;
    const struct mc_chain_facts *facts = &point->chains[chain];
    const struct features *has = &listing->has;
    double start[MC_LISTED_START];
    size_t coordinates = point->shape->start_columns;
    for (size_t i = 0; i < coordinates; i++)
        start[i] = point->starts[i * point->shape->chains + chain];
    char seed[24]; /* a double cannot hold every seed */

    struct mc_row *row = begin_row(listing);
    if (has->seeds) {
        snprintf(seed, sizeof seed, "%" PRIu64, facts->seed);
        mc_add_text(row, "seed", seed);
    }
    mc_add_number(row, "chain", MC_CELL_COUNT, (double)facts->number);
    mc_add_scaled(row, "acceptance", facts->acceptance, 0.1);
    mc_add_scaled(row, "mean_lp", facts->mean_lp, 1);
    mc_add_number(row, "stuck", MC_CELL_COUNT, mc_chain_is_stuck(facts));
    mc_add_text(row, "variable",
                isnan(facts->deviation) ? "" : listing->result->names[facts->deviant_column]);
    mc_add_scaled(row, "deviation", facts->deviation, 0.1);
    add_if(has->adapted, row, "adapted_step_size", MC_CELL_ESTIMATE, facts->adapted_step_size);
    add_if(has->divergences, row, "divergences", MC_CELL_COUNT, facts->divergences);
    add_if(has->depth_hits, row, "depth_hits", MC_CELL_COUNT, facts->depth_hits);
    add_if(has->energy, row, "bfmi", MC_CELL_ESTIMATE, facts->bfmi);
    add_own_statistics(listing, facts);
    mc_add_number(row, "start", MC_CELL_POINT, coordinates ? (double)coordinates : NAN)
        ->coordinates = start;
    end_row(listing);
}

static void list_chains(struct listing *listing)
{
    MC_SCOPED_ARENA(arena);
    const size_t *order = mc_chains_worst_first(&arena, listing->point);
    for (size_t i = 0; i < listing->point->shape->chains; i++)
        list_chain(listing, order[i]);
}

static void list_covariance(struct listing *listing)
{
    const struct mc_result *result = listing->result;
    const double *covariance = listing->point->covariance;
    const double *exact = result->exact ? result->exact->covariance : NULL;
    size_t columns = covariance ? result->columns : 0;
    for (size_t i = 0; i < columns; i++)
        for (size_t j = 0; j < columns; j++) {
            double value = covariance[i * columns + j];
            double scale = sqrt(covariance[i * columns + i]) * sqrt(covariance[j * columns + j]);
            double correlation = i == j ? value / value : value / scale;
            struct mc_row *row = begin_row(listing);
            mc_add_text(row, "variable_1", result->names[i]);
            mc_add_text(row, "variable_2", result->names[j]);
            mc_add_scaled(row, "covariance", value, scale);
            mc_add_scaled(row, "correlation",
                          fabs(correlation) > 1 ? copysign(1, correlation) : correlation, 0.1);
            if (listing->has.exact)
                mc_add_scaled(row, "exact_covariance", mc_exact_value(exact, i * columns + j),
                              scale);
            end_row(listing);
        }
}

static void add_value(struct mc_row *row, const struct mc_result *result,
                      const struct mc_mass_point *value)
{
    mc_add_text(row, "variable", result->names[value->column]);
    mc_add_number(row, "value", MC_CELL_COUNT, value->value);
    mc_add_scaled(row, "probability", value->probability, 0.01);
    mc_add_scaled(row, "mcse", value->mcse, 0.01);
}

static void list_probabilities(struct listing *listing)
{
    for (size_t i = 0; i < listing->point->value_count; i++) {
        add_value(begin_row(listing), listing->result, &listing->point->values[i]);
        end_row(listing);
    }
}

/* The most probable of values[count], in their order. */
static void list_likely(const struct mc_result *result, const struct mc_mass_point *values,
                        size_t count, size_t most, mc_row_handler *handle, void *context)
{
    MC_SCOPED_ARENA(arena);
    struct mc_keyed *order = MC_NEW(&arena, struct mc_keyed, count);
    bool *likely = MC_NEW(&arena, bool, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct mc_keyed){-values[i].probability, i};
    mc_sort_keyed(order, count);
    for (size_t i = 0; i < mc_smaller(count, most); i++)
        likely[order[i].index] = order[i].key < 0;
    for (size_t i = 0; i < count; i++) {
        if (!likely[i])
            continue;
        struct mc_row row = {0};
        add_value(&row, result, &values[i]);
        handle(context, row.cells, row.count);
    }
}

void mc_likely_value_rows(const void *result, mc_row_handler *handle, void *context)
{
    enum { MOST_INTEGERS = 4, OF_A_COUNT = 30, OF_ANOTHER = 8 };
    const struct mc_point *best = ((const struct mc_result *)result)->best;
    size_t listed = 0;
    for (unsigned kind = MC_INTEGER_COUNT; kind >= MC_INTEGER_SCALAR; kind--)
        for (size_t first = 0, end; first < best->value_count; first = end) {
            size_t column = best->values[first].column;
            for (end = first; end < best->value_count && best->values[end].column == column;)
                end++;
            if (best->facts[column].integer == kind && listed++ < MOST_INTEGERS)
                list_likely(result, best->values + first, end - first,
                            kind == MC_INTEGER_COUNT ? OF_A_COUNT : OF_ANOTHER, handle, context);
        }
}

static const char **name_quantiles(struct mc_arena *arena, const struct mc_result *result)
{
    const char **names = MC_NEW(arena, const char *, result->probability_count), *last = "";
    for (size_t i = 0; i < result->probability_count; i++) {
        const char *name = mc_quantile_name(arena, result->probabilities[i]);
        if (strcmp(name, "q5") != 0 && strcmp(name, "q95") != 0 && strcmp(name, last) != 0)
            names[i] = name;
        last = name;
    }
    return names;
}

void mc_table_rows(const struct mc_results *results, enum mc_table_kind table,
                   mc_row_handler *handle, void *context)
{
    static void (*const list[])(struct listing *) = {
        [MC_TABLE_CURVE] = list_curve,
        [MC_TABLE_VARIABLES] = list_variables,
        [MC_TABLE_CHAINS] = list_chains,
        [MC_TABLE_COVARIANCE] = list_covariance,
        [MC_TABLE_PROBABILITIES] = list_probabilities,
    };
    MC_SCOPED_ARENA(arena);
    struct listing listing = {
        .has = features_of(results),
        .quantile_names = name_quantiles(&arena, results->results),
        .handle = handle,
        .context = context,
    };
    for (size_t r = 0; r < results->count; r++)
        for (size_t p = 0; p < results->results[r].point_count; p++) {
            listing.result = &results->results[r];
            listing.point = &listing.result->points[p];
            list[table](&listing);
        }
}

void mc_add_verdict(struct mc_arena *arena, struct mc_row *row, const struct mc_result *result)
{
    mc_add_text(row, "run", result->label);
    mc_add_text(row, "model", result->model);
    mc_add_text(row, "sampler", result->sampler);
    mc_add_number(row, "unfinished", MC_CELL_COUNT, result->unfinished);
    mc_add_number(row, "converged", MC_CELL_COUNT, mc_converged(result->best));
    mc_add_number(row, "recommended", MC_CELL_COUNT, mc_recommended(result, result->best));
    mc_add_number(row, "best_step_size", MC_CELL_LABEL, result->best->shape->step_size);
    mc_add_number(row, "good_from", MC_CELL_LABEL, result->good_from);
    mc_add_number(row, "good_to", MC_CELL_LABEL, result->good_to);
    mc_add_number(row, "next_from", MC_CELL_LABEL, result->next_from);
    mc_add_number(row, "next_to", MC_CELL_LABEL, result->next_to);
    const char *command = mc_next_command(arena, result);
    mc_add_text(row, "next_command", command ? command : "");
}
