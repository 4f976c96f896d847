#include "report/html/curves.h"

#include "base/size.h"
#include "report/html/clutter.h"
#include "report/html/labels.h"
#include "report/html/plot.h"
#include "verdict/advice.h"
#include "verdict/criteria.h"

#include <string.h>

enum { MOST_POINTS = 1200, FEW_POINTS = 64, LABELLED_POINTS = 32 };
enum { CURVE_WIDTH = 540, CURVE_HEIGHT = 410, SIDE_WIDTH = 340, PHONE_HEIGHT = 320 };
/* Efficiency is given for this many evaluations, as in the verdict. */
#define PER 1000
#define CURVE_FONT 14.0
#define SIDE_FONT 12.5

enum quantity { STEP_SIZE, ACCEPTANCE, EFFICIENCY, ESS, RHAT };

struct series {
    const struct mc_result *result;
    const char *label;
    struct mc_marker marker;
    size_t count;
    const struct mc_point **points;
};

struct chart {
    struct mc_arena *arena;
    const struct mc_report *report;
    size_t count;
    struct series *series;
    struct mc_plot plot;
    enum quantity across, up;
};

bool mc_point_is_picked(const struct mc_result *result, size_t index, size_t most)
{
    return index % mc_divide_up(result->point_count, most) == 0 ||
           index + 1 == result->point_count || &result->points[index] == result->best;
}

static struct chart chart_of(struct mc_arena *arena, const struct mc_report *report)
{
    size_t count = mc_smaller(report->results->count, MC_MOST_CURVES);
    struct chart chart = {arena, report, count, .series = MC_NEW(arena, struct series, count)};
    const char **labels = mc_run_labels(arena, report);
    for (size_t r = 0; r < count; r++) {
        const struct mc_result *result = &report->results->results[r];
        struct series *series = &chart.series[r];
        *series =
            (struct series){result,
                            labels[r],
                            {r % MC_SHAPES, .colour = mc_colour(r)},
                            .points = MC_NEW(arena, const struct mc_point *, MOST_POINTS + 2)};
        for (size_t p = 0; p < result->point_count; p++)
            if (mc_point_is_picked(result, p, MOST_POINTS / count))
                series->points[series->count++] = &result->points[p];
    }
    return chart;
}

static double value_of(const struct mc_point *point, enum quantity quantity)
{
    const struct mc_totals *totals = &point->totals;
    double values[] = {[STEP_SIZE] = mc_step_size_of(point),
                       [ACCEPTANCE] = totals->acceptance,
                       [EFFICIENCY] = PER * totals->ess_per_eval,
                       [ESS] = totals->ess_min,
                       [RHAT] = totals->rhat};
    return values[quantity];
}

static bool is_drawn(const struct chart *chart, const struct mc_point *point)
{
    return !isnan(value_of(point, chart->across)) && !isnan(value_of(point, chart->up));
}

static struct mc_spot spot_of(const struct chart *chart, const struct mc_point *point)
{
    return mc_spot_of(&chart->plot, value_of(point, chart->across), value_of(point, chart->up));
}

static struct mc_limits extent_of(const struct chart *chart, enum quantity quantity)
{
    struct mc_limits extent = MC_NO_LIMITS;
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++)
        for (size_t i = 0; i < s->count; i++)
            mc_extend(&extent, value_of(s->points[i], quantity));
    return extent;
}

/* Solid between converged points, and dotted elsewhere. */
static void draw_lines(const struct chart *chart, const struct series *series, bool solid)
{
    double font = chart->plot.sheet.font;
    struct mc_pen pen = mc_pen_begin(
        &chart->plot, "stroke=\"%s\" stroke-width=\"%.1f\" stroke-linejoin=\"round\"%s",
        series->marker.colour, font * (solid ? 0.12 : 0.07),
        solid ? "" : " stroke-dasharray=\"2 2.5\"");
    for (size_t i = 1; i < series->count; i++) {
        const struct mc_point *from = series->points[i - 1], *to = series->points[i];
        if (!is_drawn(chart, from) || !is_drawn(chart, to) ||
            (mc_converged(from) && mc_converged(to)) != solid) {
            pen.down = false;
            continue;
        }
        if (!pen.down)
            mc_pen_to(&pen, spot_of(chart, from));
        mc_pen_to(&pen, spot_of(chart, to));
    }
    mc_pen_end(&pen);
}

static void draw_errors(const struct chart *chart, const struct series *series)
{
    bool few = series->count <= FEW_POINTS;
    struct mc_pen pen =
        mc_pen_begin(&chart->plot, "class=\"error\" stroke=\"%s\" stroke-opacity=\"%s\"",
                     series->marker.colour, few ? "1" : ".18");
    for (size_t i = 0; i < series->count; i++) {
        const struct mc_totals *totals = &series->points[i]->totals;
        double error = 2 * totals->ess_per_eval_se;
        if (!is_drawn(chart, series->points[i]) || isnan(error))
            continue;
        struct mc_spot ends[] = {
            mc_spot_of(&chart->plot, totals->acceptance, PER * (totals->ess_per_eval - error)),
            mc_spot_of(&chart->plot, totals->acceptance, PER * (totals->ess_per_eval + error))};
        mc_pen_line(&pen, ends[0], ends[1]);
        for (size_t e = 0; few && e < 2; e++)
            mc_pen_line(&pen, (struct mc_spot){ends[e].x - 3, ends[e].y},
                        (struct mc_spot){ends[e].x + 3, ends[e].y});
    }
    mc_pen_end(&pen);
}

static const char *tip_of(const struct chart *chart, const struct mc_point *point)
{
    const struct mc_totals *totals = &point->totals;
    return mc_sprintf(chart->arena, "step size %s: acceptance %.3f, ESS %.0f, R-hat %.4g, %s",
                      mc_step_text(point).text, totals->acceptance, totals->ess_min, totals->rhat,
                      mc_converged(point) ? "converged" : mc_failure_label(point));
}

static void draw_series(const struct chart *chart, const struct series *series)
{
    const struct mc_plot *plot = &chart->plot;
    double full = 0.24 * plot->sheet.font;
    double radius = full * fmax(0.45, fmin(1, sqrt(16.0 / (double)series->count)));
    if (series->count <= FEW_POINTS) {
        draw_lines(chart, series, false);
        draw_lines(chart, series, true);
    }
    if (chart->up == EFFICIENCY)
        draw_errors(chart, series);
    for (size_t i = 0; i < series->count; i++) {
        const struct mc_point *point = series->points[i];
        struct mc_marker marker = series->marker;
        marker.hollow = !mc_converged(point);
        if (is_drawn(chart, point))
            mc_draw_marker(plot, marker, spot_of(chart, point), radius,
                           series->count <= FEW_POINTS ? tip_of(chart, point) : NULL);
    }
    const struct mc_point *best = series->result->best;
    if (!series->result->picked && is_drawn(chart, best))
        mc_draw_marker(plot, (struct mc_marker){MC_RING, MC_INK, !mc_converged(best)},
                       spot_of(chart, best), 1.35 * full, NULL);
}

static void take_series(const struct chart *chart, const struct series *series,
                        struct mc_clutter *taken)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct mc_point *point = series->points[i];
        if (!is_drawn(chart, point))
            continue;
        struct mc_spot spot = spot_of(chart, point);
        double upper = point->totals.ess_per_eval + 2 * fmax(point->totals.ess_per_eval_se, 0);
        double reach = spot.y - mc_spot_of(&chart->plot, 0, PER * upper).y;
        mc_take_box(taken, mc_box_about(spot, 4, fmax(4, reach)));
        if (i && series->count <= FEW_POINTS && is_drawn(chart, series->points[i - 1]))
            mc_take_line(taken, spot_of(chart, series->points[i - 1]), spot);
    }
}

static void label_points(const struct chart *chart, struct mc_clutter *taken)
{
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++)
        take_series(chart, s, taken);
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++) {
        const struct mc_point *best = s->result->best;
        if (!is_drawn(chart, best) || isnan(mc_step_size_of(best)) || chart->count > 8)
            continue;

        mc_place_label(taken, spot_of(chart, best),
                       (struct mc_lettering){MC_MIDDLE, .bold = true, .small = chart->count > 1},
                       mc_sprintf(chart->arena, "%s%s", chart->count > 1 ? "" : "step size ",
                                  mc_step_text(best).text));
    }
    const struct series *only = chart->series;
    for (size_t i = 0; chart->count == 1 && only->count <= LABELLED_POINTS && i < only->count; i++)
        if (only->points[i] != only->result->best && is_drawn(chart, only->points[i]))
            mc_place_label(taken, spot_of(chart, only->points[i]),
                           (struct mc_lettering){MC_MIDDLE, MC_GREY, .small = true},
                           mc_step_text(only->points[i]).text);
}

struct theory {
    const char *sampler;
    double rate;
    const char *words;
};

/* Roberts, Gelman and Gilks (1997); Gelman, Roberts and Gilks (1996); Roberts and Rosenthal (1998);
 * Beskos et al. (2013). An independence sampler has none: the higher, the better. */
enum { WALK_ON_A_LINE, WALK };
static const struct theory theories[] = {
    [WALK_ON_A_LINE] = {" gibbs ", 0.44, "theory, d = 1"},
    [WALK] = {" rwm adaptive jump tempering ", 0.234, "theory, d → ∞"},
    {" mala ", 0.574, "theory, MALA"},
    {" hmc ", 0.651, "theory, HMC"},
    {" nuts ", 0.8, "target, NUTS"},
};

static const struct theory *theory_of(const struct chart *chart, const struct mc_result *result)
{
    size_t parameters = 0;
    for (size_t column = 0; column < result->columns; column++)
        parameters += !result->derived[column];
    bool on_a_line = parameters == 1 && !result->omitted_columns;
    const char *word = mc_sprintf(chart->arena, " %s ", result->sampler);
    for (size_t i = 0; i < MC_COUNT(theories); i++)
        if (strstr(theories[i].sampler, word))
            return &theories[i == WALK && on_a_line ? WALK_ON_A_LINE : i];
    return NULL;
}

static bool applies(const struct chart *chart, const struct theory *theory)
{
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++)
        if (theory_of(chart, s->result) == theory)
            return true;
    return false;
}

static void draw_theory(const struct mc_plot *plot, const struct theory *theory,
                        struct mc_clutter *taken)
{
    struct mc_spot top = mc_spot_of(plot, theory->rate, INFINITY);
    struct mc_lettering lettering = {MC_MIDDLE, MC_GREY, .small = true};
    struct mc_short_text rate = mc_text_of_number(theory->rate);
    double reach = 0.5 * plot->sheet.font;
    mc_draw_dashed(plot, (struct mc_spot){top.x, plot->bottom},
                   (struct mc_spot){top.x, top.y + 1.3 * reach});
    mc_draw_text(plot, lettering, top, rate.text);
    mc_take_box(taken,
                mc_box_about(top, mc_lettering_width(plot, lettering, rate.text) / 2, reach));
    mc_take_box(taken, (struct mc_box){top.x - 1, top.x + 1, top.y, plot->bottom});
}

static struct mc_key_entry entry(enum mc_shape shape, const char *colour, bool hollow,
                                 const char *text)
{
    return (struct mc_key_entry){{shape, colour, hollow}, text};
}

static void add_key(struct chart *chart, bool with_theories)
{
    struct mc_key_entry *key =
        MC_NEW(chart->arena, struct mc_key_entry, chart->count + 4 + MC_COUNT(theories));
    size_t count = 0, converged = 0, others = 0, recommended = 0, provisional = 0;
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++) {
        if (chart->count > 1)
            key[count++] = (struct mc_key_entry){s->marker, s->label};
        recommended += !s->result->picked && mc_converged(s->result->best);
        provisional += !s->result->picked && !mc_converged(s->result->best);
        for (size_t i = 0; i < s->count; i++) {
            converged += mc_converged(s->points[i]);
            others += !mc_converged(s->points[i]);
        }
    }
    const char *colour = chart->count > 1 ? MC_GREY : chart->series->marker.colour;
    if (converged && chart->count == 1)
        key[count++] = entry(MC_CIRCLE, colour, false, "converged");
    if (others)
        key[count++] = entry(MC_CIRCLE, colour, true, "not converged");
    if (recommended)
        key[count++] = entry(MC_RING, MC_INK, false, "recommended");
    if (provisional)
        key[count++] = entry(MC_RING, MC_INK, true, "provisional best");
    for (size_t i = 0; i < MC_COUNT(theories); i++)
        if (with_theories && applies(chart, &theories[i]))
            key[count++] = entry(MC_GUIDE, MC_GREY, false,
                                 chart->count > 1 ? mc_sprintf(chart->arena, "%s: %g",
                                                               theories[i].words, theories[i].rate)
                                                  : theories[i].words);
    chart->plot.key = key;
    chart->plot.key_count = count;
}

/* Logarithmic if some run would otherwise lie flat on the axis. */
static struct mc_scale efficiency_scale(const struct chart *chart)
{
    const char *label = "ESS per 1000 evaluations";
    struct mc_limits peaks = MC_NO_LIMITS, all = extent_of(chart, EFFICIENCY);
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++) {
        mc_extend(&peaks, value_of(s->result->best, EFFICIENCY));
        for (size_t i = 0; i < s->count; i++) {
            const struct mc_totals *totals = &s->points[i]->totals;
            mc_extend(&all, PER * (totals->ess_per_eval +
                                   fmin(2 * totals->ess_per_eval_se, totals->ess_per_eval)));
        }
    }
    if (all.high < 12 * peaks.low || !(all.low > 0))
        return mc_scale_from_zero(label, 1.06 * all.high);
    return mc_scale_over(label, MC_LOG, all, 0.1);
}

static void prepare_curve(struct chart *chart, struct mc_sheet sheet)
{
    chart->across = ACCEPTANCE;
    chart->up = EFFICIENCY;
    chart->plot = (struct mc_plot){
        .sheet = sheet,
        .name = "ESS per evaluation against acceptance",
        .grows = true,
        .x = {"acceptance rate", MC_LINEAR, {0, 1}},
        .y = efficiency_scale(chart),
        .grid = true,
    };
    add_key(chart, true);
    mc_plot_lay_out(&chart->plot);
}

static void draw_curve(struct chart *chart)
{
    if (mc_is_empty(extent_of(chart, ACCEPTANCE))) {
        mc_plot_excuse(&chart->plot, "The acceptance rate was not recorded.");
        return;
    }
    if (mc_is_empty(extent_of(chart, EFFICIENCY))) {
        mc_plot_excuse(&chart->plot, "The ESS per evaluation is undefined.");
        return;
    }
    struct mc_clutter taken = {chart->arena, .plot = &chart->plot};
    mc_plot_begin(&chart->plot);
    for (size_t i = 0; i < MC_COUNT(theories); i++)
        if (applies(chart, &theories[i]))
            draw_theory(&chart->plot, &theories[i], &taken);
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++)
        draw_series(chart, s);
    label_points(chart, &taken);
    mc_plot_end(&chart->plot);
}

/* The bound that a converged step size passes; NaN unless all have the same. */
static double bound_of(const struct chart *chart)
{
    if (chart->up != ESS)
        return chart->up == RHAT ? MC_RHAT_LIMIT : NAN;
    struct mc_limits needed = MC_NO_LIMITS;
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++)
        for (size_t i = 0; i < s->count; i++)
            mc_extend(&needed, s->points[i]->totals.ess_needed);
    return needed.low == needed.high ? needed.low : NAN;
}

static struct mc_scale side_scale(const struct chart *chart)
{
    struct mc_limits extent = extent_of(chart, chart->up);
    mc_extend(&extent, bound_of(chart));
    if (chart->up == ESS)
        return mc_scale_over("least ESS", MC_LOG, extent, 0.1);
    if (chart->up == ACCEPTANCE)
        return (struct mc_scale){"acceptance", MC_LINEAR, {0, 1}};
    extent = (struct mc_limits){fmin(fmax(extent.low, 1.0001), 1.001), fmax(extent.high, 1.1)};
    bool nested = chart->series->result->best->totals.nested;
    return mc_scale_over(nested ? "nested R-hat" : "largest R-hat", MC_LOG_ABOVE_ONE, extent, 0.08);
}

static void draw_side(struct chart *chart, enum quantity quantity, struct mc_sheet sheet)
{
    struct mc_plot *plot = &chart->plot;
    struct mc_limits steps = extent_of(chart, STEP_SIZE);
    chart->across = STEP_SIZE;
    chart->up = quantity;
    *plot = (struct mc_plot){
        .sheet = sheet,
        .x = mc_scale_over("step size", steps.low > 0 ? MC_LOG : MC_LINEAR, steps, 0.04),
        .y = side_scale(chart),
        .grid = true,
        .left = 5 * sheet.font,
    };
    plot->name = mc_sprintf(chart->arena, "%s against step size", plot->y.label);
    if (mc_is_empty(steps) || mc_is_empty(extent_of(chart, quantity))) {
        mc_plot_excuse(plot, mc_sprintf(chart->arena, "No %s.", plot->name));
        return;
    }
    /* Beside the curve they share its key. */
    plot->key_only_if_saved = true;
    if (!sheet.nested)
        add_key(chart, false);
    mc_plot_begin(plot);
    double bound = bound_of(chart);
    if (!isnan(bound))
        mc_draw_dashed(plot, mc_spot_of(plot, -INFINITY, bound), mc_spot_of(plot, INFINITY, bound));
    for (const struct series *s = chart->series; s < chart->series + chart->count; s++)
        draw_series(chart, s);
    mc_plot_end(plot);
}

static void draw_all(struct chart *chart)
{
    static const enum quantity sides[] = {ESS, ACCEPTANCE, RHAT};
    draw_curve(chart);
    struct mc_sheet sheet = chart->plot.sheet;
    sheet.x = sheet.width;
    sheet.width = SIDE_WIDTH;
    sheet.height = floor(sheet.height / 3);
    sheet.font = SIDE_FONT;
    for (size_t i = 0; i < MC_COUNT(sides); i++, sheet.y += sheet.height)
        draw_side(chart, sides[i], sheet);
}

void mc_draw_curves(FILE *out, const struct mc_report *report)
{
    MC_SCOPED_ARENA(arena);
    struct chart chart = chart_of(&arena, report);
    prepare_curve(&chart, (struct mc_sheet){out, CURVE_WIDTH, CURVE_HEIGHT, .font = CURVE_FONT});
    draw_all(&chart);
    /* On a phone, the style sheet shows this in place of the first. */
    prepare_curve(&chart, (struct mc_sheet){out, SIDE_WIDTH, PHONE_HEIGHT, .font = SIDE_FONT});
    draw_curve(&chart);
}

void mc_write_picture(FILE *out, const struct mc_report *report)
{
    enum { MARGIN = 10, WIDTH = CURVE_WIDTH + SIDE_WIDTH + 2 * MARGIN };
    MC_SCOPED_ARENA(arena);
    struct chart chart = chart_of(&arena, report);
    prepare_curve(&chart,
                  (struct mc_sheet){out, CURVE_WIDTH, CURVE_HEIGHT, CURVE_FONT, .nested = true});
    double height = chart.plot.sheet.height + 2 * MARGIN;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%g\" "
            "viewBox=\"0 0 %d %g\">" MC_REPORT_MARK "\n"
            "<rect width=\"%d\" height=\"%g\" rx=\"6\" fill=\"#fff\"/>\n"
            "<g transform=\"translate(%d %d)\">\n",
            WIDTH, height, WIDTH, height, WIDTH, height, MARGIN, MARGIN);
    draw_all(&chart);
    fputs("</g></svg>\n", out);
}
