/* A result on one screen or two, however many step sizes and variables it has. */
#include "base/ordering.h"
#include "base/printable.h"
#include "base/size.h"
#include "reduce/stored.h"
#include "report/aligned.h"
#include "report/evidences.h"
#include "report/numbers.h"
#include "report/views.h"
#include "verdict/advice.h"
#include "verdict/criteria.h"
#include "verdict/remedy.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_POINTS = 40, MOST_VARIABLES = 40, WORST_VARIABLES = 5, MOST_COVARIED = 10 };
enum { BAR_CELLS = 24, LINE_WIDTH = 96 };

/* Some of a result's points or variables. */
struct excerpt {
    const struct mc_result *result;
    size_t total, count;
    bool *shown; /* [total] */
};

static struct excerpt empty_excerpt(struct mc_arena *arena, const struct mc_result *result,
                                    size_t total)
{
    return (struct excerpt){result, total, 0, MC_NEW(arena, bool, total)};
}

static void show(struct excerpt *excerpt, size_t index)
{
    excerpt->count += !excerpt->shown[index];
    excerpt->shown[index] = true;
}

static const char *span_text(struct mc_arena *arena, uint64_t least, uint64_t most,
                             const char *noun)
{
    if (least < most)
        return mc_sprintf(arena, "%" PRIu64 " to %" PRIu64 " %ss", least, most, noun);
    return mc_sprintf(arena, "%" PRIu64 " %s%s", most, noun, most == 1 ? "" : "s");
}

static void print_heading(FILE *out, struct mc_arena *arena, const struct mc_result *result)
{
    struct mc_point_shape least = *result->best->shape, most = least;
    for (size_t p = 0; p < result->point_count; p++) {
        const struct mc_point_shape *shape = result->points[p].shape;
        least.chains = mc_smaller(least.chains, shape->chains);
        most.chains = mc_larger(most.chains, shape->chains);
        least.draws = mc_smaller(least.draws, shape->draws);
        most.draws = mc_larger(most.draws, shape->draws);
    }
    if (*result->model)
        fprintf(out, "%s by %s: ", mc_printable(arena, result->model),
                mc_printable(arena, result->sampler));
    if (result->point_count > 1)
        fprintf(out, "%zu step sizes x ", result->point_count);
    fprintf(out, "%s x %s of %s\n", span_text(arena, least.chains, most.chains, "chain"),
            span_text(arena, least.draws, most.draws, "draw"),
            span_text(arena, result->columns, result->columns, "variable"));
}

static const char *bar(struct mc_arena *arena, double share, bool unicode)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    char *text = mc_alloc(arena, BAR_CELLS + 1, sizeof "█"), *end = text;
    for (long left = share > 0 ? lround(fmin(share, 1) * BAR_CELLS * 8) : 0; left > 0; left -= 8)
        end = stpcpy(end, unicode ? eighths[left < 8 ? left : 8] : left < 4 ? "" : "#");
    return text;
}

static const char *verdict_label(const struct mc_result *result, const struct mc_point *point,
                                 struct mc_arena *arena)
{
    if (point == result->best)
        return mc_converged(point)
                   ? "<- recommended"
                   : mc_sprintf(arena, "<- provisional: %s", mc_failure_label(point));
    return mc_converged(point) ? "converged" : mc_failure_label(point);
}

static void curve_rows(const void *source, mc_row_handler *handle, void *context)
{
    MC_SCOPED_ARENA(arena);
    const struct excerpt *excerpt = source;
    const struct mc_result *result = excerpt->result;
    bool unicode = mc_locale_is_unicode();
    double top = 0;
    for (size_t p = 0; p < result->point_count; p++)
        top = fmax(top, result->points[p].totals.ess_per_eval);
    for (size_t p = 0; p < result->point_count; p++) {
        if (!excerpt->shown[p])
            continue;
        const struct mc_point *point = &result->points[p];
        const struct mc_totals *totals = &point->totals;
        struct mc_row row = {0};
        mc_add_number(&row, "step_size", MC_CELL_LABEL, point->shape->step_size);
        mc_add_scaled(&row, "acceptance", totals->acceptance, 0.1);
        mc_add_number(&row, point->totals.nested ? "rhat_nested" : "rhat_max", MC_CELL_RHAT,
                      totals->rhat);
        mc_add_number(&row, "ess_min", MC_CELL_SIZE, totals->ess_min);
        mc_add_scaled(&row, "ess/1000 evals", 1000 * totals->ess_per_eval, 100 * top);
        mc_add_scaled(&row, "+-", 1000 * totals->ess_per_eval_se, 100 * top);
        mc_add_text(&row, "", bar(&arena, totals->ess_per_eval / top, unicode));
        mc_add_text(&row, "", verdict_label(result, point, &arena));
        handle(context, row.cells, row.count);
    }
}

static void print_curve(FILE *out, struct mc_arena *arena, const struct mc_result *result)
{
    size_t total = result->point_count, rows = total <= MOST_POINTS ? total : MOST_POINTS * 3 / 4;
    struct excerpt excerpt = empty_excerpt(arena, result, total);
    for (size_t i = 0; i < rows; i++)
        show(&excerpt, i * (total - 1) / (rows - 1));
    show(&excerpt, (size_t)(result->best - result->points));
    putc('\n', out);
    mc_print_aligned(out, curve_rows, &excerpt);
    if (excerpt.count < total)
        fprintf(out, "(%zu of %zu step sizes; '--table curve' lists them all)\n", excerpt.count,
                total);
}

/* Breaks at spaces, but not between a flag and its value. */
static void print_wrapped(FILE *out, const char *text)
{
    for (size_t room = LINE_WIDTH; strlen(text) > room; room = LINE_WIDTH - 2) {
        const char *gap = memrchr(text, ' ', room + 1);
        const char *before = gap ? memrchr(text, ' ', (size_t)(gap - text)) : NULL;
        if (before && strncmp(before + 1 + (before[1] == '\''), "--", 2) == 0)
            gap = before;
        if (!gap)
            break;
        fprintf(out, "%.*s\n  ", (int)(gap - text), text);
        text = gap + 1;
    }
    fprintf(out, "%s\n", text);
}

static void add_location(struct mc_arena *arena, struct mc_row *row, const struct mc_result *result,
                         size_t column)
{
    const struct mc_summary *variable = &result->best->variables[column];
    double scale = mc_reading_scale(variable);
    mc_add_text(row, "variable", result->names[column]);
    mc_add_scaled(row, "mean", variable->mean, scale);
    mc_add_scaled(row, "sd", variable->sd, variable->sd);
    for (size_t i = 0; i < result->probability_count; i++)
        mc_add_scaled(row, mc_quantile_name(arena, result->probabilities[i]),
                      mc_quantile(result->best, column, i), scale);
    if (result->probability_count)
        return;
    mc_add_scaled(row, "q5", variable->q5, scale);
    mc_add_scaled(row, "median", variable->median, scale);
    mc_add_scaled(row, "q95", variable->q95, scale);
}

/* Turns a row of estimates into that of their exact values. False if none is known. */
static bool make_exact(struct mc_row *row, const double *values, size_t count)
{
    bool any = false;
    row->cells[0].text = "  exact";
    for (size_t i = 1; i < row->count; i++) {
        struct mc_cell *cell = &row->cells[i];
        cell->number = i <= count ? values[i - 1] : NAN;
        any |= !isnan(cell->number);
        if (isnan(cell->number))
            *cell = (struct mc_cell){.column = cell->column, .kind = MC_CELL_TEXT, .text = ""};
    }
    return any;
}

static void variable_rows(const void *source, mc_row_handler *handle, void *context)
{
    MC_SCOPED_ARENA(arena);
    const struct excerpt *excerpt = source;
    const struct mc_result *result = excerpt->result;
    const struct mc_exact *exact = result->exact ? result->exact : &(struct mc_exact){0};
    for (size_t column = 0; column < result->columns; column++) {
        if (!excerpt->shown[column])
            continue;
        const struct mc_summary *variable = &result->best->variables[column];
        struct mc_row row = {0};
        add_location(&arena, &row, result, column);
        mc_add_number(&row, "mcse_mean", MC_CELL_ESTIMATE, variable->mcse_mean)->scale =
            10 * variable->mcse_mean;
        mc_add_number(&row, "rhat", MC_CELL_RHAT, variable->rhat);
        if (result->best->shape->superchains)
            mc_add_number(&row, "rhat_nested", MC_CELL_RHAT, variable->rhat_nested);
        mc_add_number(&row, "ess_bulk", MC_CELL_SIZE, variable->ess_bulk);
        mc_add_number(&row, "ess_tail", MC_CELL_SIZE, variable->ess_tail);
        mc_add_number(&row, "tau", MC_CELL_ESTIMATE, variable->tau);
        if (result->best->lp)
            mc_add_scaled(&row, "exists", result->best->facts[column].exists, 0.1);
        struct mc_summary shown = *variable;
        shown.reasons &= ~(unsigned)MC_REASON_ONE_CHAIN; /* which concerns no column here */
        mc_add_text(&row, "note", mc_variable_note(&arena, &shown));
        handle(context, row.cells, row.count);

        double known[] = {mc_exact_value(exact->mean, column), mc_exact_value(exact->sd, column),
                          mc_exact_value(exact->q5, column), mc_exact_value(exact->median, column),
                          mc_exact_value(exact->q95, column)};
        if (make_exact(&row, known, result->probability_count ? 2 : MC_COUNT(known)))
            handle(context, row.cells, row.count);
    }
}

static void show_worst(struct mc_arena *arena, struct excerpt *excerpt, bool by_rhat)
{
    const struct mc_result *result = excerpt->result;
    const struct mc_point *best = result->best;
    size_t count = mc_deciding_columns(best);
    struct mc_keyed *order = MC_NEW(arena, struct mc_keyed, count);
    for (size_t column = 0; column < count; column++) {
        const struct mc_summary *variable = &best->variables[column];
        double rhat = mc_deciding_rhat(best, column);
        double key = by_rhat ? -rhat : variable->ess_bulk;
        if (variable->reasons & MC_REASON_COUNTED)
            key = NAN;
        if (isnan(key) && !mc_column_is_skipped(result, best, column))
            key = -INFINITY;
        order[column] = (struct mc_keyed){key, column};
    }
    mc_sort_keyed(order, count);
    for (size_t i = 0; i < WORST_VARIABLES; i++)
        show(excerpt, order[i].index);
}

static void print_variables(FILE *out, struct mc_arena *arena, const struct mc_result *result)
{
    struct excerpt excerpt = empty_excerpt(arena, result, result->columns);
    size_t listed =
        result->columns <= MOST_VARIABLES ? result->columns : mc_deciding_columns(result->best);
    bool all = listed <= MOST_VARIABLES;
    size_t leading = all ? listed : MOST_VARIABLES / 4;
    for (size_t column = 0; column < leading; column++)
        show(&excerpt, column);
    if (!all) {
        show_worst(arena, &excerpt, true);
        show_worst(arena, &excerpt, false);
    }
    putc('\n', out);
    if (result->point_count > 1)
        fprintf(out, "At step size %s:\n", mc_text_of_number(result->best->shape->step_size).text);
    mc_print_aligned(out, variable_rows, &excerpt);
    if (!all)
        fprintf(out,
                "(the first %zu of %zu variables, and the worst by R-hat and ESS; "
                "'--table variables' lists them all)\n",
                leading, result->columns);
    else if (listed < result->columns)
        fprintf(out, "('--table variables' also lists %zu generated quantities)\n",
                result->columns - listed);
}

static void print_r_minus_1(FILE *out, const struct mc_point *best)
{
    if (!isnan(best->r_minus_1))
        fprintf(out, "Gelman and Rubin's R-1 over all parameters is %.2g.\n", best->r_minus_1);
}

static void covariance_rows(const void *source, mc_row_handler *handle, void *context)
{
    const struct mc_result *result = source;
    const double *covariance = result->best->covariance;
    size_t columns = result->columns, shown = mc_smaller(columns, MOST_COVARIED);
    for (size_t i = 0; i < shown; i++) {
        struct mc_row row = {0};
        mc_add_text(&row, "covariance", result->names[i]);
        for (size_t j = 0; j < shown; j++)
            mc_add_scaled(&row, result->names[j], covariance[i * columns + j],
                          sqrt(covariance[i * columns + i] * covariance[j * columns + j]));
        handle(context, row.cells, row.count);
        if (make_exact(&row, result->exact->covariance + i * columns, shown))
            handle(context, row.cells, row.count);
    }
}

static void print_covariance(FILE *out, const struct mc_result *result)
{
    if (!result->best->covariance || !result->exact || !result->exact->covariance ||
        result->columns < 2 || result->columns > MC_SHOWN_COVARIANCE)
        return;
    putc('\n', out);
    mc_print_aligned(out, covariance_rows, result);
    if (result->columns > MOST_COVARIED)
        fprintf(out, "(the first %d of %zu variables; '--table covariance' lists them all)\n",
                MOST_COVARIED, result->columns);
}

static void print_probabilities(FILE *out, const struct mc_result *result)
{
    if (!mc_has_integers(result->best, MC_INTEGER_SCALAR))
        return;
    putc('\n', out);
    mc_print_aligned(out, mc_likely_value_rows, result);
    fputs("(the likely values; '--table probabilities' lists them all)\n", out);
}

void mc_print_overview(FILE *out, const struct mc_result *result)
{
    MC_SCOPED_ARENA(arena);
    print_heading(out, &arena, result);
    if (result->point_count > 1)
        print_curve(out, &arena, result);
    putc('\n', out);
    struct mc_sentences sentences = mc_verdict_sentences(&arena, result);
    for (size_t i = 0; i < sentences.count; i++)
        print_wrapped(out, mc_printable(&arena, sentences.lines[i]));
    const char *command = mc_next_command(&arena, result);
    if (command)
        fprintf(out, "Next:\n  %s\n", command);
    print_probabilities(out, result);
    print_variables(out, &arena, result);
    print_r_minus_1(out, result->best);
    print_covariance(out, result);
}

void mc_print_evidences(FILE *out, const struct mc_results *results)
{
    if (!mc_has_evidences(results))
        return;
    fputs("\n== evidence ==\n", out);
    mc_print_aligned(out, mc_evidence_rows, &(struct mc_evidences){.results = results});
    print_wrapped(out, MC_EVIDENCE_REMARK);
}
