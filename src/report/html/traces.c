#include "base/size.h"
#include "report/html/panels.h"

#define SHADE "#dcdcdc"

/* Longer chains would hide each other, so each gets a strip. */
enum { MOST_OVERLAID_DRAWS = 8 * MC_TRACE_BUCKETS, CLOSE_UP_CHAINS = 2 };

/* Transitions since the end of the warm-up, for a place in a trace. */
static double time_of(const struct mc_step *step, size_t place)
{
    double since = ((double)place - (double)step->warmup_draws + 1) * (double)step->run->thin;
    return place < step->warmup_draws ? since : since + (double)step->run->discarded;
}

static void shade_warmup(const struct mc_plot *plot)
{
    struct mc_pen pen = mc_pen_begin(plot, "class=\"warmup\" fill=\"" SHADE "\"");
    mc_pen_box(&pen, (struct mc_spot){plot->left + 0.5, plot->bottom - 0.5},
               mc_spot_of(plot, 0, INFINITY));
    mc_pen_end(&pen);
}

static void draw_chain(const struct mc_plot *plot, const struct mc_step *step,
                       const struct mc_bucket *buckets, const char *colour)
{
    struct mc_pen pen =
        mc_pen_begin(plot,
                     "class=\"chain\" stroke=\"%s\" stroke-width=\".9\" stroke-opacity=\"%s\" "
                     "stroke-linejoin=\"round\" stroke-linecap=\"round\"",
                     colour, plot->strips > 1 ? "1" : ".8");
    for (const struct mc_bucket *b = buckets; b < buckets + MC_TRACE_BUCKETS; b++) {
        if (mc_is_empty(b->extent)) {
            pen.down = false;
            continue;
        }
        struct mc_spot low = mc_spot_of(plot, time_of(step, b->low_at), b->extent.low);
        struct mc_spot high = mc_spot_of(plot, time_of(step, b->high_at), b->extent.high);
        mc_pen_to(&pen, b->low_at < b->high_at ? low : high);
        mc_pen_to(&pen, b->low_at < b->high_at ? high : low);
    }
    mc_pen_end(&pen);
}

/* Ticks on the lower edge, as ArviZ and bayesplot draw them. */
static void mark_divergences(const struct mc_plot *plot, const struct mc_step *step,
                             const struct mc_divergences *divergences, size_t first_place)
{
    if (!divergences->count)
        return;
    struct mc_pen pen = mc_pen_begin(plot, "class=\"divergences\" stroke=\"" MC_INK "\"");
    for (size_t i = 0; i < divergences->count; i++) {
        size_t place = step->warmup_draws + divergences->places[i] % step->draws;
        struct mc_spot foot = mc_spot_of(plot, time_of(step, place), -INFINITY);
        if (place >= first_place)
            mc_pen_line(&pen, foot, (struct mc_spot){foot.x, foot.y - 0.5 * plot->sheet.font});
    }
    mc_pen_end(&pen);
}

struct view {
    const struct mc_thinned_trace *trace;
    size_t chains;
    bool close;
};

static struct view view_of(const struct mc_panels *panels, size_t s, size_t index, bool close)
{
    const struct mc_variable_digest *variable = &panels->digests[s].variables[index];
    size_t chains = panels->focus->steps[s].traced_count;
    return close ? (struct view){&variable->close_up, mc_smaller(chains, CLOSE_UP_CHAINS), true}
                 : (struct view){&variable->whole, chains, false};
}

static struct mc_limits extent_of(struct view view)
{
    struct mc_limits extent = MC_NO_LIMITS;
    for (size_t chain = 0; chain < view.chains; chain++)
        for (size_t b = 0; b < MC_TRACE_BUCKETS; b++) {
            mc_extend(&extent, view.trace->buckets[chain][b].extent.low);
            mc_extend(&extent, view.trace->buckets[chain][b].extent.high);
        }
    return extent;
}

static void add_key(struct mc_arena *arena, struct mc_plot *plot, const struct mc_shown_step *shown,
                    size_t chains, bool shaded, bool divergent)
{
    struct mc_key_entry *key = MC_NEW(arena, struct mc_key_entry, chains + 2);
    for (size_t i = 0; i < chains; i++)
        key[i] = (struct mc_key_entry){
            {MC_DASH, .colour = mc_colour(i)},
            mc_sprintf(arena, "%s%s", i ? "" : "chain ", mc_traced_name(arena, shown, i))};
    key[chains] = (struct mc_key_entry){{MC_SQUARE, SHADE, false}, "warm-up"};
    key[chains + shaded] = (struct mc_key_entry){{MC_TICK, MC_INK, false}, "divergence"};
    plot->key = key;
    plot->key_count = chains + shaded + divergent;
}

static void draw_trace(const struct mc_panels *panels, size_t s, size_t index, struct view view,
                       struct mc_limits extent)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_shown_step *shown = &panels->focus->steps[s];
    const struct mc_step *step = shown->point->step;
    struct mc_range places = view.trace->places;
    struct mc_plot plot =
        mc_variable_panel(&arena, panels, s, index, view.close ? "close-up" : "trace");
    const char *unit = step->run->thin > 1 ? "transition" : "draw";
    plot.x = (struct mc_scale){view.close ? mc_sprintf(&arena, "%s (close-up)", unit) : unit,
                               MC_WHOLE,
                               {time_of(step, places.first) - (double)step->run->thin,
                                time_of(step, places.first + places.count - 1)}};
    plot.y = mc_scale_over(mc_shown_name(&arena, panels->focus, index), MC_LINEAR, extent, 0.04);
    if (!view.close)
        plot.remark =
            mc_remark(&arena, "ESS", MC_CELL_SIZE, mc_shown_summary(panels, s, index)->ess_bulk);
    if (!view.close && places.count > MOST_OVERLAID_DRAWS)
        plot.strips = view.chains;
    if (!view.close && panels->focus->step_count > 1)
        plot.sheet.height *= 1.3;
    if (mc_is_empty(extent_of(view))) {
        bool counted = mc_shown_summary(panels, s, index)->reasons & MC_REASON_COUNTED;
        mc_plot_excuse(&plot, counted ? "It exists in no draw of these chains."
                                      : "No draw of these chains is finite.");
        return;
    }
    bool shaded = places.first < step->warmup_draws;
    const struct mc_divergences *divergences = panels->digests[s].divergences;
    bool divergent = false;
    for (size_t i = 0; i < view.chains; i++)
        divergent |= divergences[i].count > 0;
    add_key(&arena, &plot, shown, view.chains, shaded, divergent);
    mc_plot_begin(&plot);
    if (shaded)
        shade_warmup(&plot);
    for (size_t i = view.chains; i-- > 0;) {
        struct mc_plot strip = mc_strip_of(&plot, i);
        draw_chain(&strip, step, view.trace->buckets[i], mc_colour(i));
        mark_divergences(&strip, step, &divergences[i], places.first);
    }
    mc_plot_end(&plot);
}

static void draw_row(const struct mc_panels *panels, size_t index, bool close)
{
    const struct mc_focus *focus = panels->focus;
    struct mc_limits extents[MC_MOST_SHOWN_STEPS];
    for (size_t s = 0; s < focus->step_count; s++)
        extents[s] = extent_of(view_of(panels, s, index, close));
    mc_share_extents(extents, focus->step_count, focus->leading);
    for (size_t s = 0; s < focus->step_count; s++)
        draw_trace(panels, s, index, view_of(panels, s, index, close), extents[s]);
}

/* A close-up shows how step sizes differ in their single moves. */
void mc_draw_traces(const struct mc_panels *panels, size_t index)
{
    const struct mc_variable_digest *variable =
        &panels->digests[panels->focus->leading].variables[index];
    draw_row(panels, index, false);
    if (panels->focus->step_count > 1 &&
        variable->whole.places.count > 3 * variable->close_up.places.count)
        draw_row(panels, index, true);
}
