#include "report/html/scale.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Widths are taken in halves, which cannot overflow. */
static double half_width(struct mc_limits extent)
{
    return extent.high / 2 - extent.low / 2;
}

void mc_extend(struct mc_limits *extent, double value)
{
    if (isfinite(value))
        *extent = (struct mc_limits){fmin(extent->low, value), fmax(extent->high, value)};
}

static struct mc_limits joined(struct mc_limits a, struct mc_limits b)
{
    return (struct mc_limits){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static bool squashes(struct mc_limits other, struct mc_limits leading)
{
    return half_width(joined(other, leading)) / 3 > half_width(leading);
}

void mc_share_extents(struct mc_limits *extents, size_t count, size_t leading)
{
    struct mc_limits lead = extents[leading], common = lead;
    for (size_t i = 0; i < count; i++)
        if (!squashes(extents[i], lead))
            common = joined(common, extents[i]);
    for (size_t i = 0; i < count; i++)
        extents[i] = joined(common, extents[i]);
}

static bool is_log(enum mc_spacing spacing)
{
    return spacing == MC_LOG || spacing == MC_LOG_ABOVE_ONE;
}

static double straightened(enum mc_spacing spacing, double value)
{
    return is_log(spacing) ? log10(fmax(value - (spacing == MC_LOG_ABOVE_ONE), DBL_MIN)) : value;
}

static double restored(enum mc_spacing spacing, double place)
{
    double value = is_log(spacing) ? pow(10, place) + (spacing == MC_LOG_ABOVE_ONE) : place;
    return fmax(-DBL_MAX, fmin(value, DBL_MAX));
}

static struct mc_limits straight_extent(enum mc_spacing spacing, struct mc_limits extent)
{
    return (struct mc_limits){straightened(spacing, extent.low),
                              straightened(spacing, extent.high)};
}

struct mc_scale mc_scale_over(const char *label, enum mc_spacing spacing, struct mc_limits extent,
                              double margin)
{
    struct mc_limits places =
        mc_is_empty(extent) ? (struct mc_limits){0, 1} : straight_extent(spacing, extent);
    double size = fmax(fabs(places.low), fabs(places.high));
    double room = fmax(2 * margin * half_width(places), size * 1e-13);
    if (half_width(places) < 1e-300)
        room = is_log(spacing) || size < 1e-290 ? 0.5 : size / 10;
    if (margin == 0 && half_width(places) > room)
        room = 0;
    return (struct mc_scale){
        label,
        spacing,
        {restored(spacing, places.low - room), restored(spacing, places.high + room)}};
}

struct mc_scale mc_scale_from_zero(const char *label, double top)
{
    return (struct mc_scale){label, MC_LINEAR, {0, top > 1e-300 ? fmin(1.08 * top, DBL_MAX) : 1}};
}

double mc_share_of(const struct mc_scale *scale, double value)
{
    struct mc_limits places = straight_extent(scale->spacing, scale->extent);
    struct mc_limits below = {places.low, straightened(scale->spacing, value)};
    return fmin(fmax(half_width(below) / half_width(places), 0), 1);
}

double mc_round_step(double value)
{
    double unit = pow(10, floor(log10(value))), leading = value / unit * (1 - 1e-9);
    return unit * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

static int decade_of(double value)
{
    return (int)floor(log10(value) + 1e-9);
}

/* Shows the digits down to that of `step`. Ticks up to `largest` all get the same form. */
static struct mc_short_text tick_text(double value, double step, double largest)
{
    struct mc_short_text out = {"0"};
    char digits[sizeof out.text - 8];
    const char *sign = value < 0 ? "−" : "";
    int last = decade_of(step);
    if (largest >= 1e-4 && (largest < 1e6 || (last < 3 && largest < 1e15))) {
        snprintf(digits, sizeof digits, "%.*f", last < 0 ? -last : 0, fabs(value));
        snprintf(out.text, sizeof out.text, "%s%s", sign, digits);
    } else if (value != 0) {
        snprintf(digits, sizeof digits, "%.*e", decade_of(fabs(value)) - last, fabs(value));
        int length = (int)strcspn(digits, "e");
        snprintf(out.text, sizeof out.text, "%s%.*se%d", sign, length, digits,
                 (short)strtol(digits + length + 1, NULL, 10));
    }
    return out;
}

static void add_tick(struct mc_ticks *ticks, const struct mc_scale *scale, double value,
                     struct mc_short_text text)
{
    double slack = fmin(1e-9 * fabs(value), 1e-9 * half_width(scale->extent));
    if (ticks->count == MC_MOST_TICKS || value + slack < scale->extent.low ||
        value - slack > scale->extent.high || !isfinite(value))
        return;
    ticks->values[ticks->count] = value;
    ticks->texts[ticks->count++] = text;
}

static void add_even_ticks(struct mc_ticks *ticks, const struct mc_scale *scale, double wanted)
{
    struct mc_limits extent = scale->extent;
    double step = mc_round_step(half_width(extent) / wanted * 2);
    if (scale->spacing == MC_WHOLE)
        step = fmax(step, 1);
    double largest = fmax(fabs(extent.low), fabs(extent.high)), first = floor(extent.low / step);
    for (int i = 0; i <= MC_MOST_TICKS && isfinite(step); i++) {
        double value = (first + i) * step;
        if (isfinite(value))
            add_tick(ticks, scale, value, tick_text(value, step, largest));
    }
}

static void add_log_ticks(struct mc_ticks *ticks, const struct mc_scale *scale, double wanted)
{
    static const int leading[] = {1, 2, 5};
    struct mc_limits places = straight_extent(scale->spacing, scale->extent);
    double decades = places.high - places.low;
    int within = 3 * decades <= 1.2 * wanted || decades < 1.7 ? 3 : 1;
    int stride = (int)ceil(decades / wanted), above = scale->spacing == MC_LOG_ABOVE_ONE;
    for (int decade = (int)floor(places.low / stride) * stride; decade <= places.high;
         decade += stride)
        for (int i = 0; i < (above ? 1 : within); i++) {
            double unit = pow(10, decade), value = leading[i] * unit + above;
            if (unit > 0 && isfinite(value))
                add_tick(ticks, scale, value, tick_text(value, unit, value));
        }
}

struct mc_ticks mc_ticks_of(const struct mc_scale *scale, double wanted)
{
    struct mc_ticks ticks = {0};
    wanted = fmin(fmax(wanted, 2), MC_MOST_TICKS - 2);
    if (scale->spacing == MC_UNMARKED)
        return ticks;
    if (scale->spacing == MC_LOG_ABOVE_ONE ||
        (scale->spacing == MC_LOG && scale->extent.high > 7 * scale->extent.low))
        add_log_ticks(&ticks, scale, wanted);
    else
        add_even_ticks(&ticks, scale, wanted);
    return ticks;
}
