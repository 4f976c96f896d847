#include "base/size.h"
#include "reduce/scan.h"
#include "report/html/markup.h"
#include "report/html/panels.h"

enum { MOST_DOTS = 2000, MOST_DIVERGENCES = 400, LAYERS = 5 };

struct dots {
    size_t count;
    size_t *places;        /* chain * draws + draw */
    struct mc_spot *spots; /* the values there */
};

struct scatter {
    struct dots draws, divergences;
    size_t diverged; /* all stored draws that did */
    size_t every;    /* of those, every so many are kept */
    const struct mc_step *step;
};

/* Indices of shown columns. With a count of 1 the other is the log density. */
struct pair {
    size_t count, indices[2];
};

static struct pair pair_of(const struct mc_panels *panels)
{
    const struct mc_focus *focus = panels->focus;
    struct pair pair = {0};
    for (size_t i = 0; i < focus->column_count && pair.count < 2; i++)
        if (panels->digests[focus->leading].variables[i].finite &&
            !(mc_shown_summary(panels, focus->leading, i)->reasons & MC_REASON_CONSTANT))
            pair.indices[pair.count++] = i;
    return pair;
}

bool mc_has_scatter(const struct mc_panels *panels)
{
    return pair_of(panels).count +
               (mc_find_stat(panels->focus->steps->point->step->run, "lp") >= 0) >=
           2;
}

/* Whenever the list is full, every other one goes. */
static void note_divergences(void *context, const struct mc_stretch *stretch)
{
    struct scatter *scatter = context;
    struct dots *kept = &scatter->divergences;
    for (size_t i = 0; i < stretch->draws.count; i++) {
        if (!(stretch->values[0][i] > 0) || scatter->diverged++ % scatter->every)
            continue;
        if (kept->count == MOST_DIVERGENCES) {
            kept->count /= 2;
            scatter->every *= 2;
            for (size_t k = 0; k < kept->count; k++)
                kept->places[k] = kept->places[2 * k];
        }
        kept->places[kept->count++] =
            stretch->chain * scatter->step->draws + stretch->draws.first + i;
    }
}

static int read_dots(const struct mc_panels *panels, const struct mc_step *step, struct dots *dots,
                     struct mc_error *err)
{
    const size_t *columns = panels->focus->columns;
    struct pair pair = pair_of(panels);
    struct mc_block_request x = {MC_POSTERIOR, .columns = {columns[pair.indices[0]], 1}}, y = x;
    if (pair.count > 1)
        y.columns.first = columns[pair.indices[1]];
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

static struct dots room_for(struct mc_arena *arena, size_t count)
{
    return (struct dots){0, MC_NEW(arena, size_t, count), MC_NEW(arena, struct mc_spot, count)};
}

static int gather(struct mc_arena *arena, const struct mc_panels *panels,
                  const struct mc_step *step, struct scatter *scatter, struct mc_error *err)
{
    *scatter = (struct scatter){room_for(arena, MOST_DOTS), room_for(arena, MOST_DIVERGENCES),
                                .every = 1, .step = step};
    size_t total = step->chains * step->draws;
    scatter->draws.count = mc_smaller(total, MOST_DOTS);
    for (size_t i = 0; i < scatter->draws.count; i++)
        scatter->draws.places[i] = mc_spread_place(i, scatter->draws.count, total);
    int stat = mc_find_stat(step->run, "diverging");
    struct mc_scan scan = {.step = step,
                           .section = MC_SAMPLE_STATS,
                           .column_count = 1,
                           .columns = &(size_t){(size_t)stat},
                           .chains = {0, step->chains},
                           .threads = 1,
                           .visit = note_divergences,
                           .context = scatter};
    if (stat >= 0)
        MC_TRY(mc_scan_draws(&scan, err));
    MC_TRY(read_dots(panels, step, &scatter->draws, err));
    return read_dots(panels, step, &scatter->divergences, err);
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
    for (size_t s = 0; s < focus->step_count; s++) {
        MC_TRY(gather(&arena, panels, focus->steps[s].point->step, &scatters[s], err));
        x[s] = y[s] = MC_NO_LIMITS;
        extend_over(&scatters[s].draws, &x[s], &y[s]);
        extend_over(&scatters[s].divergences, &x[s], &y[s]);
    }
    mc_share_extents(x, focus->step_count, focus->leading);
    mc_share_extents(y, focus->step_count, focus->leading);
    struct pair pair = pair_of(panels);
    const char *across = mc_shown_name(&arena, focus, pair.indices[0]);
    const char *up = pair.count > 1 ? mc_shown_name(&arena, focus, pair.indices[1]) : "log density";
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
