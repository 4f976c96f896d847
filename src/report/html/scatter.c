#include "base/size.h"
#include "report/html/labels.h"
#include "report/html/markup.h"
#include "report/html/panels.h"

enum { MOST_DOTS = 2000, LAYERS = 5 };

struct dots {
    size_t count;
    size_t *places;        /* chain * draws + draw */
    struct mc_spot *spots; /* the values there */
};

struct scatter {
    struct dots draws, divergences;
    size_t diverged; /* all stored draws that did */
    const struct mc_step *step;
};

/* With a count of 1 the other is the log density. */
struct pair {
    size_t count, columns[2];
};

static struct pair pair_of(const struct mc_panels *panels)
{
    const struct mc_focus *focus = panels->focus;
    struct pair pair = {0};
    for (size_t i = 0; i < focus->column_count && pair.count < 2; i++)
        if (panels->digests[focus->leading].variables[i].finite &&
            !(mc_shown_summary(panels, focus->leading, i)->reasons & MC_REASON_CONSTANT))
            pair.columns[pair.count++] = focus->columns[i];
    return pair;
}

bool mc_has_scatter(const struct mc_panels *panels)
{
    return pair_of(panels).count +
               (mc_find_stat(panels->focus->steps->point->step->run, "lp") >= 0) >=
           2;
}

static int read_dots(struct pair pair, const struct mc_step *step, struct dots *dots,
                     struct mc_error *err)
{
    struct mc_block_request x = {MC_POSTERIOR, .columns = {pair.columns[0], 1}}, y = x;
    if (pair.count > 1)
        y.columns.first = pair.columns[1];
    else
        y = (struct mc_block_request){MC_SAMPLE_STATS,
                                      .columns = {(size_t)mc_find_stat(step->run, "lp"), 1}};
    for (size_t i = 0; i < dots->count; i++) {
        x.chains = y.chains = (struct mc_range){dots->places[i] / step->draws, 1};
        x.draws = y.draws = (struct mc_range){dots->places[i] % step->draws, 1};
        MC_TRY(mc_read_block(step, &x, &dots->spots[i].x, err));
        MC_TRY(mc_read_block(step, &y, &dots->spots[i].y, err));
    }
    return MC_OK;
}

static int gather(struct mc_arena *arena, struct pair pair, const struct mc_step *step,
                  const struct mc_divergences *divergences, struct scatter *scatter,
                  struct mc_error *err)
{
    size_t total = step->chains * step->draws, count = mc_smaller(total, MOST_DOTS);
    *scatter = (struct scatter){
        {count, MC_NEW(arena, size_t, count), MC_NEW(arena, struct mc_spot, count)},
        {divergences->count, divergences->places,
         MC_NEW(arena, struct mc_spot, divergences->count)},
        divergences->total,
        step};
    for (size_t i = 0; i < count; i++)
        scatter->draws.places[i] = mc_spread_place(i, count, total);
    MC_TRY(read_dots(pair, step, &scatter->draws, err));
    return read_dots(pair, step, &scatter->divergences, err);
}

static bool is_finite(struct mc_spot spot)
{
    return isfinite(spot.x) && isfinite(spot.y);
}

static void extend_over(const struct dots *dots, struct mc_limits *x, struct mc_limits *y)
{
    for (const struct mc_spot *spot = dots->spots; spot < dots->spots + dots->count; spot++)
        if (is_finite(*spot)) {
            mc_extend(x, spot->x);
            mc_extend(y, spot->y);
        }
}

/* A path is painted once however often it covers a spot, so density shows only in layers. */
static void draw_dots(const struct mc_plot *plot, const struct dots *dots)
{
    for (size_t layer = 0; layer < LAYERS; layer++) {
        struct mc_pen pen =
            mc_pen_begin(plot, "class=\"dots\" stroke=\"" MC_BLUE "\" stroke-opacity=\".35\" "
                               "stroke-width=\"2.6\" stroke-linecap=\"round\"");
        for (size_t i = layer; i < dots->count; i += LAYERS) {
            struct mc_spot spot = mc_spot_of(plot, dots->spots[i].x, dots->spots[i].y);
            if (is_finite(dots->spots[i]))
                mc_pen_line(&pen, spot, spot);
        }
        mc_pen_end(&pen);
    }
}

static void draw_scatter(struct mc_arena *arena, struct mc_plot *plot,
                         const struct scatter *scatter)
{
    const struct dots *marked = &scatter->divergences;
    const char *all = mc_counted(arena, scatter->diverged, "divergence");
    struct mc_key_entry key = {{MC_DIAMOND, MC_VERMILION, false}, all};
    if (marked->count < scatter->diverged)
        key.text = mc_sprintf(arena, "%zu of %s", marked->count, all);
    struct mc_plot keyed = *plot;
    keyed.key = &key;
    keyed.key_count = mc_find_stat(scatter->step->run, "diverging") >= 0;
    mc_plot_begin(&keyed);
    draw_dots(&keyed, &scatter->draws);
    for (const struct mc_spot *spot = marked->spots; spot < marked->spots + marked->count; spot++)
        if (is_finite(*spot))
            mc_draw_marker(&keyed, key.marker, mc_spot_of(&keyed, spot->x, spot->y), 1.9, NULL);
    mc_plot_end(&keyed);
}

int mc_draw_scatters(const struct mc_panels *panels, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_focus *focus = panels->focus;
    struct scatter scatters[MC_MOST_SHOWN_STEPS];
    struct mc_limits x[MC_MOST_SHOWN_STEPS], y[MC_MOST_SHOWN_STEPS];
    struct mc_divergences divergences[MC_MOST_SHOWN_STEPS] = {0};
    size_t located = focus->leading;
    for (size_t s = 0; s < focus->step_count; s++) {
        const struct mc_step *step = focus->steps[s].point->step;
        MC_TRY(mc_find_divergences(&arena, step, (struct mc_range){0, step->chains},
                                   &divergences[s], err));
    }
    for (size_t s = 0; s < focus->step_count && !divergences[located].count; s++)
        located = s;
    struct pair pair = pair_of(panels);
    if (pair.count > 1)
        MC_TRY(mc_locate_divergences(focus->result, focus->steps[located].point,
                                     &divergences[located], pair.columns, err));
    for (size_t s = 0; s < focus->step_count; s++) {
        MC_TRY(gather(&arena, pair, focus->steps[s].step, &divergences[s], &scatters[s], err));
        x[s] = y[s] = MC_NO_LIMITS;
        extend_over(&scatters[s].draws, &x[s], &y[s]);
        extend_over(&scatters[s].divergences, &x[s], &y[s]);
    }
    mc_share_extents(x, focus->step_count, focus->leading);
    mc_share_extents(y, focus->step_count, focus->leading);
    const char *const *names = focus->result->names;
    const char *across = mc_shortened(&arena, names[pair.columns[0]], MC_LONGEST_NAME);
    const char *up = pair.count > 1 ? mc_shortened(&arena, names[pair.columns[1]], MC_LONGEST_NAME)
                                    : "log density";
    for (size_t s = 0; s < focus->step_count; s++) {
        struct mc_plot plot =
            mc_panel(&arena, panels, s, mc_sprintf(&arena, "scatter of %s and %s", across, up));
        plot.x = mc_scale_over(across, MC_LINEAR, x[s], 0.04);
        plot.y = mc_scale_over(up, MC_LINEAR, y[s], 0.04);
        if (mc_is_empty(x[s]))
            mc_plot_excuse(&plot, "No draw is finite.");
        else
            draw_scatter(&arena, &plot, &scatters[s]);
    }
    return MC_OK;
}
