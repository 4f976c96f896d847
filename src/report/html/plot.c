#include "report/html/plot.h"

#include "base/printable.h"
#include "base/size.h"
#include "report/html/markup.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Lengths without a unit are in multiples of the font's size. */

#define SMALL 0.88
#define LINE 1.45

const char *mc_colour(size_t index)
{
    static const char *const colours[] = {MC_BLUE,      MC_ORANGE, MC_GREEN, MC_PURPLE,
                                          MC_VERMILION, MC_SKY,    MC_INK};
    return colours[index % MC_COUNT(colours)];
}

struct mc_spot mc_spot_of(const struct mc_plot *plot, double x, double y)
{
    return (struct mc_spot){plot->left + mc_share_of(&plot->x, x) * (plot->right - plot->left),
                            plot->bottom - mc_share_of(&plot->y, y) * (plot->bottom - plot->top)};
}

struct mc_plot mc_strip_of(const struct mc_plot *plot, size_t index)
{
    struct mc_plot strip = *plot;
    if (plot->strips > 1) {
        double gap = 0.45 * plot->sheet.font;
        double pitch = (plot->bottom - plot->top + gap) / (double)plot->strips;
        strip.top += pitch * (double)index;
        strip.bottom = strip.top + pitch - gap;
    }
    return strip;
}

struct mc_pen mc_pen_begin(const struct mc_plot *plot, const char *attributes, ...)
{
    FILE *out = plot->sheet.out;
    va_list args;
    va_start(args, attributes);
    fputs("<path ", out);
    vfprintf(out, attributes, args);
    fputs(" d=\"", out);
    va_end(args);
    return (struct mc_pen){.out = out};
}

static void put_tenths(FILE *out, long tenths, bool apart)
{
    if (tenths < 0 || apart)
        putc(tenths < 0 ? '-' : ' ', out);
    ldiv_t parts = ldiv(labs(tenths), 10);
    if (parts.quot || !parts.rem)
        fprintf(out, "%ld", parts.quot);
    if (parts.rem)
        fprintf(out, ".%ld", parts.rem);
}

/* Paths are most of a page, so they are written tersely: the pairs after a move are lines. Whole
 * tenths keep relative moves from drifting. */
void mc_pen_to(struct mc_pen *pen, struct mc_spot spot)
{
    long x = lround(10 * spot.x), y = lround(10 * spot.y);
    if (!pen->down)
        putc('m', pen->out);
    put_tenths(pen->out, x - pen->x, pen->down);
    put_tenths(pen->out, y - pen->y, true);
    *pen = (struct mc_pen){pen->out, x, y, true};
}

void mc_pen_line(struct mc_pen *pen, struct mc_spot from, struct mc_spot to)
{
    pen->down = false;
    mc_pen_to(pen, from);
    mc_pen_to(pen, to);
}

void mc_pen_box(struct mc_pen *pen, struct mc_spot corner, struct mc_spot opposite)
{
    mc_pen_line(pen, corner, (struct mc_spot){corner.x, opposite.y});
    mc_pen_to(pen, opposite);
    mc_pen_to(pen, (struct mc_spot){opposite.x, corner.y});
}

void mc_pen_end(struct mc_pen *pen)
{
    fputs("\"/>\n", pen->out);
}

void mc_draw_dashed(const struct mc_plot *plot, struct mc_spot from, struct mc_spot to)
{
    struct mc_pen pen = mc_pen_begin(plot, "class=\"guide\" stroke=\"" MC_GREY
                                           "\" stroke-width=\".8\" stroke-dasharray=\"4 3\"");
    mc_pen_line(&pen, from, to);
    mc_pen_end(&pen);
}

void mc_draw_marker(const struct mc_plot *plot, struct mc_marker marker, struct mc_spot spot,
                    double radius, const char *tip)
{
    static const struct {
        size_t count;
        struct mc_spot corners[4];
    } outlines[] = {
        [MC_SQUARE] = {4, {{-0.9, -0.9}, {0.9, -0.9}, {0.9, 0.9}, {-0.9, 0.9}}},
        [MC_TRIANGLE] = {3, {{0, -1.25}, {1.15, 0.8}, {-1.15, 0.8}}},
        [MC_DIAMOND] = {4, {{0, -1.25}, {1.25, 0}, {0, 1.25}, {-1.25, 0}}},
        [MC_DASH] = {4, {{-1.4, -0.15}, {1.4, -0.15}, {1.4, 0.15}, {-1.4, 0.15}}},
        [MC_TICK] = {4, {{-0.02, -1}, {0.02, -1}, {0.02, 1}, {-0.02, 1}}},
    };
    if (marker.shape == MC_GUIDE) {
        mc_draw_dashed(plot, (struct mc_spot){spot.x, spot.y - 5.5},
                       (struct mc_spot){spot.x, spot.y + 5.5});
        return;
    }
    FILE *out = plot->sheet.out;
    bool ring = marker.shape == MC_RING, round = ring || marker.shape == MC_CIRCLE;
    if (round) {
        fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"", spot.x, spot.y,
                ring ? 1.6 * radius : radius);
    } else {
        fputs("<polygon points=\"", out);
        const struct mc_spot *corners = outlines[marker.shape].corners;
        for (size_t i = 0; i < outlines[marker.shape].count; i++)
            fprintf(out, "%s%.1f,%.1f", i ? " " : "", spot.x + radius * corners[i].x,
                    spot.y + radius * corners[i].y);
        putc('"', out);
    }
    if (ring && marker.hollow)
        fputs(" stroke-dasharray=\"3 2\"", out);
    const char *fill = marker.hollow ? "#fff" : marker.colour;
    fprintf(out, " fill=\"%s\" stroke=\"%s\" stroke-width=\"%.1f\">", ring ? "none" : fill,
            marker.colour, fmin(0.4 * radius, 1.5));
    if (tip)
        mc_put_element(out, "title", tip);
    fputs(round ? "</circle>\n" : "</polygon>\n", out);
}

static double size_of(const struct mc_plot *plot, struct mc_lettering lettering)
{
    return plot->sheet.font * (lettering.small ? SMALL : 1);
}

/* For DejaVu Sans, the widest of the fonts that readers are likely to get. */
static double letters_width(const char *text)
{
    double width = 0.63 * (double)mc_text_width(text);
    for (; *text; text++)
        width += strchr(" ,.:;'()[]fijlrt-", *text) ? -0.29
                 : strchr("mwMW%<>=+&@", *text)     ? 0.3
                                                    : 0;
    return width;
}

double mc_lettering_width(const struct mc_plot *plot, struct mc_lettering lettering,
                          const char *text)
{
    return size_of(plot, lettering) * letters_width(text) * (lettering.bold ? 1.13 : 1);
}

void mc_draw_text(const struct mc_plot *plot, struct mc_lettering lettering, struct mc_spot spot,
                  const char *text)
{
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    FILE *out = plot->sheet.out;
    double size = size_of(plot, lettering);
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" fill=\"%s\"%s", spot.x, spot.y + 0.35 * size,
            lettering.colour ? lettering.colour : MC_INK, anchors[lettering.anchor]);
    if (lettering.small)
        fprintf(out, " font-size=\"%.1f\"", size);
    if (lettering.bold)
        fputs(" font-weight=\"bold\"", out);
    if (lettering.upright)
        fprintf(out, " transform=\"rotate(-90 %.1f %.1f)\"", spot.x, spot.y);
    putc('>', out);
    mc_put_text(out, text);
    fputs("</text>\n", out);
}

static void draw_fitted(const struct mc_plot *plot, struct mc_lettering lettering,
                        struct mc_spot spot, const char *text, double room)
{
    MC_SCOPED_ARENA(arena);
    size_t most = (size_t)fmax(room / (0.35 * size_of(plot, lettering)), 3);
    while (most > 3 && mc_lettering_width(plot, lettering, mc_shortened(&arena, text, most)) > room)
        most--;
    mc_draw_text(plot, lettering, spot, mc_shortened(&arena, text, most));
}

static const struct mc_lettering small = {.small = true};

static struct mc_ticks y_ticks(const struct mc_plot *plot)
{
    struct mc_plot strip = mc_strip_of(plot, 0);
    double wanted = (strip.bottom - strip.top) /
                    ((strip.bottom - strip.top < 200 ? 1.7 : 2.4) * plot->sheet.font);
    struct mc_ticks ticks = mc_ticks_of(&plot->y, wanted);
    /* One tick would give no scale. */
    for (int more = 3; ticks.count < 2 && more < 8; more++)
        ticks = mc_ticks_of(&plot->y, more);
    if (plot->strips > 1 && ticks.count > 2) {
        ticks.values[1] = ticks.values[ticks.count - 1];
        ticks.texts[1] = ticks.texts[ticks.count - 1];
        ticks.count = 2;
    }
    return ticks;
}

static double widest(const struct mc_plot *plot, const struct mc_ticks *ticks)
{
    double width = 0;
    for (size_t i = 0; i < ticks->count; i++)
        width = fmax(width, mc_lettering_width(plot, small, ticks->texts[i].text));
    return width;
}

static struct mc_ticks x_ticks(const struct mc_plot *plot)
{
    double length = plot->right - plot->left, font = plot->sheet.font;
    struct mc_ticks ticks = mc_ticks_of(&plot->x, length / (3 * font));
    return mc_ticks_of(&plot->x, length / fmax(3 * font, widest(plot, &ticks) + 1.2 * font));
}

static double heading_height(const struct mc_plot *plot)
{
    return (plot->title ? 0.3 + LINE : 0.3) * plot->sheet.font;
}

/* Flows the entries from `left` on, and returns their height. */
static double flow_key(const struct mc_plot *plot, double left, bool draw)
{
    double font = plot->sheet.font, x = left, height = plot->key_count ? LINE * font : 0;
    for (size_t i = 0; i < plot->key_count; i++) {
        const struct mc_key_entry *entry = &plot->key[i];
        double width = 1.3 * font + mc_lettering_width(plot, small, entry->text);
        if (x > left && x + width > plot->sheet.width) {
            x = left;
            height += LINE * font;
        }
        double y = heading_height(plot) + height - LINE / 2 * font;
        if (draw) {
            mc_draw_marker(plot, entry->marker, (struct mc_spot){x + 0.45 * font, y}, 0.28 * font,
                           NULL);
            draw_fitted(plot, small, (struct mc_spot){x + 1.2 * font, y}, entry->text,
                        plot->sheet.width - x - 1.3 * font);
        }
        x += width + 0.4 * font;
    }
    return height;
}

static double key_left(const struct mc_plot *plot)
{
    return 4 * plot->sheet.font;
}

void mc_plot_lay_out(struct mc_plot *plot)
{
    double font = plot->sheet.font,
           key_height = plot->key_only_if_saved ? 0 : flow_key(plot, key_left(plot), false);
    plot->sheet.height += plot->grows ? key_height : 0;
    plot->grows = false;
    plot->top = heading_height(plot) + key_height + 0.5 * font;
    plot->bottom = plot->sheet.height - (plot->x.label ? 3.1 : 1.8) * font;
    plot->right = plot->sheet.width - 1.5 * font;
    struct mc_ticks ticks = y_ticks(plot);
    plot->left = fmax(fmax(plot->left, key_left(plot)), widest(plot, &ticks) + 2 * font);
}

static void open_picture(const struct mc_plot *plot)
{
    const struct mc_sheet *sheet = &plot->sheet;
    if (sheet->nested)
        fprintf(sheet->out, "<svg x=\"%g\" y=\"%g\"", sheet->x, sheet->y);
    else
        fputs("<figure><svg xmlns=\"http://www.w3.org/2000/svg\"", sheet->out);
    fprintf(sheet->out,
            " width=\"%g\" height=\"%g\" viewBox=\"0 0 %g %g\" fill=\"none\" font-size=\"%g\" "
            "font-family=\"Helvetica,Arial,sans-serif\" role=\"img\" aria-label=\"",
            sheet->width, sheet->height, sheet->width, sheet->height, sheet->font);
    mc_put_text(sheet->out, plot->name);
    fprintf(sheet->out, "\">\n<rect width=\"%g\" height=\"%g\" fill=\"#fff\"/>\n", sheet->width,
            sheet->height);

    double y = 1.05 * sheet->font, room = plot->right - key_left(plot);
    if (plot->remark) {
        struct mc_lettering aside = {MC_END, MC_GREY, .small = true};
        mc_draw_text(plot, aside, (struct mc_spot){plot->right, y}, plot->remark);
        room -= mc_lettering_width(plot, aside, plot->remark) + 0.3 * sheet->font;
    }
    if (plot->title)
        draw_fitted(plot, (struct mc_lettering){.bold = true}, (struct mc_spot){key_left(plot), y},
                    plot->title, room);
}

static const char rule[] = "stroke=\"#444\" stroke-width=\".8\"";

static void draw_x_scale(const struct mc_plot *plot)
{
    double font = plot->sheet.font;
    struct mc_ticks ticks = x_ticks(plot);
    fputs("<g class=\"x\">", plot->sheet.out);
    struct mc_pen pen = mc_pen_begin(plot, "%s", rule);
    mc_pen_line(&pen, mc_spot_of(plot, -INFINITY, -INFINITY),
                mc_spot_of(plot, INFINITY, -INFINITY));
    for (size_t i = 0; i < ticks.count; i++) {
        struct mc_spot foot = mc_spot_of(plot, ticks.values[i], -INFINITY);
        mc_pen_line(&pen, foot, (struct mc_spot){foot.x, foot.y + 0.3 * font});
    }
    mc_pen_end(&pen);
    for (size_t i = 0; i < ticks.count; i++) {
        const char *text = ticks.texts[i].text;
        struct mc_spot spot = {mc_spot_of(plot, ticks.values[i], 0).x, plot->bottom + font};
        if (spot.x + mc_lettering_width(plot, small, text) / 2 <= plot->sheet.width + 1)
            mc_draw_text(plot, (struct mc_lettering){MC_MIDDLE, .small = true}, spot, text);
    }
    fputs("</g>", plot->sheet.out);
}

static void draw_y_scale(const struct mc_plot *strip, const struct mc_ticks *ticks)
{
    double font = strip->sheet.font;
    if (strip->grid) {
        struct mc_pen grid = mc_pen_begin(strip, "stroke=\"#e9e9e9\" stroke-width=\".8\"");
        for (size_t i = 0; i < ticks->count; i++)
            mc_pen_line(&grid, mc_spot_of(strip, -INFINITY, ticks->values[i]),
                        mc_spot_of(strip, INFINITY, ticks->values[i]));
        mc_pen_end(&grid);
    }
    fputs("<g class=\"y\">", strip->sheet.out);
    struct mc_pen pen = mc_pen_begin(strip, "%s", rule);
    mc_pen_line(&pen, mc_spot_of(strip, -INFINITY, -INFINITY),
                mc_spot_of(strip, -INFINITY, INFINITY));
    for (size_t i = 0; i < ticks->count; i++) {
        struct mc_spot foot = mc_spot_of(strip, -INFINITY, ticks->values[i]);
        mc_pen_line(&pen, foot, (struct mc_spot){foot.x - 0.3 * font, foot.y});
    }
    mc_pen_end(&pen);
    for (size_t i = 0; i < ticks->count; i++)
        mc_draw_text(
            strip, (struct mc_lettering){MC_END, .small = true},
            (struct mc_spot){strip->left - 0.5 * font, mc_spot_of(strip, 0, ticks->values[i]).y},
            ticks->texts[i].text);
    fputs("</g>", strip->sheet.out);
}

static void draw_scales(const struct mc_plot *plot)
{
    double font = plot->sheet.font;
    struct mc_ticks ticks = y_ticks(plot);
    /* Where strips would number their scales too closely, only the lowest does. */
    struct mc_plot first = mc_strip_of(plot, 0), second = mc_strip_of(plot, 1);
    bool crowded = ticks.count && mc_spot_of(&second, 0, ticks.values[ticks.count - 1]).y -
                                          mc_spot_of(&first, 0, ticks.values[0]).y <
                                      0.9 * font;
    for (size_t i = 0; ticks.count && i < mc_larger(plot->strips, 1); i++) {
        struct mc_plot strip = mc_strip_of(plot, i);
        draw_y_scale(&strip, crowded && i + 1 < plot->strips ? &(struct mc_ticks){0} : &ticks);
    }
    draw_x_scale(plot);
    if (plot->x.label)
        draw_fitted(plot, (struct mc_lettering){.anchor = MC_MIDDLE},
                    (struct mc_spot){(plot->left + plot->right) / 2, plot->bottom + 2.3 * font},
                    plot->x.label, plot->right - plot->left);
    draw_fitted(plot, (struct mc_lettering){MC_MIDDLE, .upright = true},
                (struct mc_spot){0.8 * font, (plot->top + plot->bottom) / 2}, plot->y.label,
                plot->bottom - plot->top + font);
}

void mc_plot_begin(struct mc_plot *plot)
{
    mc_plot_lay_out(plot);
    open_picture(plot);
    bool hidden = plot->key_only_if_saved && plot->key_count;
    if (hidden)
        fprintf(plot->sheet.out,
                "<g display=\"none\" transform=\"translate(0 %g)\" data-height=\"%g\">",
                plot->sheet.height, heading_height(plot) + flow_key(plot, key_left(plot), false));
    flow_key(plot, key_left(plot), true);
    fputs(hidden ? "</g>" : "", plot->sheet.out);
    draw_scales(plot);
    fputs("<g class=\"data\">\n", plot->sheet.out);
}

static void close_picture(const struct mc_plot *plot)
{
    fputs(plot->sheet.nested ? "</svg>\n" : "</svg></figure>\n", plot->sheet.out);
}

void mc_plot_end(const struct mc_plot *plot)
{
    fputs("</g>", plot->sheet.out);
    close_picture(plot);
}

void mc_plot_excuse(struct mc_plot *plot, const char *reason)
{
    plot->y.spacing = MC_UNMARKED;
    plot->key_count = 0;
    mc_plot_lay_out(plot);
    open_picture(plot);
    struct mc_pen pen = mc_pen_begin(plot, "fill=\"#f5f5f5\"");
    mc_pen_box(&pen, (struct mc_spot){plot->left, plot->bottom},
               (struct mc_spot){plot->right, plot->top});
    mc_pen_end(&pen);
    draw_fitted(plot, (struct mc_lettering){MC_MIDDLE, MC_GREY, .small = true},
                (struct mc_spot){(plot->left + plot->right) / 2, (plot->top + plot->bottom) / 2},
                reason, plot->right - plot->left);
    close_picture(plot);
}
