#include "report/html/panels.h"

enum { MOST_BINS = 60, MOST_INTEGER_BARS = 300 };

struct histogram {
    struct mc_scale scale;
    size_t bins;
    bool by_value; /* each bar is one value of an integer */
    double density[MOST_INTEGER_BARS];
    double outside; /* the share of draws in no bin */
};

static bool are_whole(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != floor(values[i]) || fabs(values[i]) > 1e12)
            return false;
    return count > 0;
}

static struct histogram histogram_of(const struct mc_variable_digest *variable, size_t pooled,
                                     struct mc_limits extent, bool integer)
{
    struct histogram h = {.scale = mc_scale_over(NULL, MC_LINEAR, extent, 0.02),
                          .bins = (size_t)fmin(fmax(sqrt((double)pooled), 8), MOST_BINS)};
    /* Bins that held unequal numbers of whole values would make a comb. */
    if (are_whole(variable->pool, variable->finite) && extent.high - extent.low < 1e13) {
        double low = floor(extent.low), values = ceil(extent.high) - low + 1;
        h.by_value = integer && values <= MOST_INTEGER_BARS;
        double width = h.by_value ? 1 : ceil(values / MOST_BINS);
        h.bins = (size_t)ceil(values / width);
        h.scale =
            (struct mc_scale){NULL, MC_WHOLE, {low - 0.5, low - 0.5 + width * (double)h.bins}};
    }
    double low = h.scale.extent.low / 2, half = (h.scale.extent.high / 2 - low) / (double)h.bins;
    size_t inside = 0;
    for (size_t i = 0; i < variable->finite; i++) {
        double bin = (variable->pool[i] / 2 - low) / half;
        if (bin >= 0 && bin < (double)h.bins) {
            h.density[(size_t)bin]++;
            inside++;
        }
    }
    for (size_t bin = 0; bin < h.bins; bin++)
        h.density[bin] = h.density[bin] / (double)(2 * pooled) / half;
    h.outside = 1 - (double)inside / (double)pooled;
    return h;
}

/* Has no points where the model does not know it. */
struct density {
    size_t count;
    const double *places, *heights;
};

static struct density exact_density(const struct mc_focus *focus, size_t index)
{
    const struct mc_exact *exact = focus->result->exact;
    if (!exact || !exact->grid || !exact->density)
        return (struct density){0};
    size_t first = focus->columns[index] * exact->grid_points;
    bool known = isfinite(exact->grid[first]) && !isnan(exact->density[first]);
    return (struct density){known ? exact->grid_points : 0, exact->grid + first,
                            exact->density + first};
}

static void draw_outline(struct mc_pen *pen, const struct mc_plot *plot, const struct histogram *h)
{
    double width = (plot->right - plot->left) / (double)h->bins;
    mc_pen_to(pen, (struct mc_spot){plot->left, plot->bottom});
    for (size_t bin = 0; bin < h->bins; bin++)
        for (size_t side = 0; side < 2; side++)
            mc_pen_to(pen, (struct mc_spot){plot->left + width * (double)(bin + side),
                                            mc_spot_of(plot, 0, h->density[bin]).y});
    mc_pen_to(pen, (struct mc_spot){plot->right, plot->bottom});
}

static void draw_bars(struct mc_pen *pen, const struct mc_plot *plot, const struct histogram *h)
{
    double half = h->bins > MOST_BINS ? 0.5 : 0.4;
    for (size_t bin = 0; bin < h->bins; bin++) {
        double value = h->scale.extent.low + 0.5 + (double)bin;
        if (h->density[bin] > 0)
            mc_pen_box(pen, mc_spot_of(plot, value - half, 0),
                       mc_spot_of(plot, value + half, h->density[bin]));
    }
}

/* The tails of an integer are left out only if there is no room for their bars. */
static struct mc_limits extent_of(const struct mc_variable_digest *variable, bool integer)
{
    struct mc_limits all = MC_NO_LIMITS;
    for (size_t i = 0; integer && i < variable->finite; i++)
        mc_extend(&all, variable->pool[i]);
    return integer && all.high - all.low < MOST_BINS ? all : variable->bulk;
}

static void draw_histogram(const struct mc_panels *panels, size_t s, size_t index,
                           const struct histogram *h, double top)
{
    MC_SCOPED_ARENA(arena);
    struct density exact = exact_density(panels->focus, index);
    struct mc_plot plot = mc_variable_panel(&arena, panels, s, index, "histogram");
    plot.x = h->scale;
    plot.x.label = mc_shown_name(&arena, panels->focus, index);
    plot.y = mc_scale_from_zero(h->by_value ? "probability" : "density", top);
    if (mc_lacks_spread(&plot, panels, s, index))
        return;
    if (h->outside >= 0.005)
        plot.remark = mc_sprintf(&arena, "%.1f%% outside", 100 * h->outside);
    plot.key = (struct mc_key_entry[]){{{MC_SQUARE, MC_SKY, false}, "draws"},
                                       {{MC_DASH, MC_INK, false}, "exact"}};
    plot.key_count = exact.count ? 2 : 0;
    mc_plot_begin(&plot);
    struct mc_pen pen = mc_pen_begin(&plot, "class=\"bars\" fill=\"" MC_SKY "\"");

    (h->by_value ? draw_bars : draw_outline)(&pen, &plot, h);
    mc_pen_end(&pen);
    if (exact.count) {
        pen = mc_pen_begin(&plot, "class=\"exact\" stroke=\"" MC_INK
                                  "\" stroke-width=\"1.2\" stroke-linejoin=\"round\"");
        for (size_t i = 0; i < exact.count; i++)
            mc_pen_to(&pen, mc_spot_of(&plot, exact.places[i], exact.heights[i]));
        mc_pen_end(&pen);
    }
    mc_plot_end(&plot);
}

void mc_draw_histograms(const struct mc_panels *panels, size_t index)
{
    const struct mc_focus *focus = panels->focus;
    struct density exact = exact_density(focus, index);
    const struct mc_column_facts *facts = focus->steps->point->facts;
    bool integer = facts && facts[focus->columns[index]].integer;
    bool counted = mc_shown_summary(panels, 0, index)->reasons & MC_REASON_COUNTED;
    struct mc_limits places[MC_MOST_SHOWN_STEPS], heights[MC_MOST_SHOWN_STEPS];
    for (size_t s = 0; s < focus->step_count; s++) {
        places[s] = extent_of(&panels->digests[s].variables[index], integer);
        heights[s] = (struct mc_limits){0, 0};
        for (size_t i = 0; i < exact.count; i++) {
            mc_extend(&places[s], exact.places[i]);
            mc_extend(&heights[s], exact.heights[i]);
        }
    }
    mc_share_extents(places, focus->step_count, focus->leading);
    struct histogram histograms[MC_MOST_SHOWN_STEPS];
    for (size_t s = 0; s < focus->step_count; s++) {
        const struct mc_digest *digest = &panels->digests[s];
        size_t pooled = counted ? digest->variables[index].finite : digest->pooled;
        histograms[s] = histogram_of(&digest->variables[index], pooled, places[s], integer);
        for (size_t bin = 0; bin < histograms[s].bins; bin++)
            mc_extend(&heights[s], histograms[s].density[bin]);
    }
    mc_share_extents(heights, focus->step_count, focus->leading);
    for (size_t s = 0; s < focus->step_count; s++)
        draw_histogram(panels, s, index, &histograms[s], heights[s].high);
}
