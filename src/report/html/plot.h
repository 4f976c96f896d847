/* One plot in SVG. It uses attributes alone, no style sheet, so it stands as a file of its own.
 * Every text given here is escaped here. */
#pragma once

#include "base/error.h"
#include "report/html/scale.h"

#include <stdio.h>

/* The palette of Okabe and Ito (2008), which colour-blind readers can tell apart. */
#define MC_BLUE "#0072b2"
#define MC_ORANGE "#e69f00"
#define MC_GREEN "#009e73"
#define MC_PURPLE "#cc79a7"
#define MC_VERMILION "#d55e00"
#define MC_SKY "#56b4e9"
#define MC_INK "#222"
#define MC_GREY "#666"

const char *mc_colour(size_t index);

/* Where a plot goes. Lengths are in pixels. */
struct mc_sheet {
    FILE *out;
    double width, height, font;
    bool nested; /* in a larger picture, at x and y; otherwise it is a figure of the page */
    double x, y;
};

/* The first MC_SHAPES tell curves apart. */
enum mc_shape {
    MC_CIRCLE,
    MC_SQUARE,
    MC_TRIANGLE,
    MC_DIAMOND,
    MC_DASH,
    MC_TICK,
    MC_RING,
    MC_GUIDE
};
enum { MC_SHAPES = MC_DASH };

struct mc_marker {
    enum mc_shape shape;
    const char *colour;
    bool hollow; /* for a ring: broken */
};

struct mc_key_entry {
    struct mc_marker marker;
    const char *text;
};

struct mc_plot {
    struct mc_sheet sheet;
    const char *name;  /* says what it shows, for screen readers and the name of a saved file */
    const char *title; /* optional, like the next three */
    const char *remark;
    size_t key_count;
    const struct mc_key_entry *key;
    bool grows;             /* by the height of its key, rather than giving up room for it */
    bool key_only_if_saved; /* hidden below the plot, for page.js to show */
    struct mc_scale x, y;
    size_t strips; /* if above 1, the y scale is repeated so often, one above the other */
    bool grid;
    double left, right, top, bottom; /* the edges of the data; `left` is raised as needed */
};

/* Sets the edges. mc_plot_begin does this too. */
void mc_plot_lay_out(struct mc_plot *plot);
void mc_plot_begin(struct mc_plot *plot);
void mc_plot_end(const struct mc_plot *plot);
/* A whole plot that says why it is empty. */
void mc_plot_excuse(struct mc_plot *plot, const char *reason);

/* The part of a begun plot that is its `index`-th strip from the top. */
struct mc_plot mc_strip_of(const struct mc_plot *plot, size_t index);

struct mc_spot {
    double x, y;
};

/* In pixels. */
struct mc_spot mc_spot_of(const struct mc_plot *plot, double x, double y);

/* Draws one path. */
struct mc_pen {
    FILE *out;
    long x, y; /* in tenths of a pixel */
    bool down;
};

struct mc_pen mc_pen_begin(const struct mc_plot *plot, const char *attributes, ...) MC_PRINTF(2);
/* Draws a line to there, or after `down` was cleared only moves. */
void mc_pen_to(struct mc_pen *pen, struct mc_spot spot);
void mc_pen_line(struct mc_pen *pen, struct mc_spot from, struct mc_spot to);
void mc_pen_box(struct mc_pen *pen, struct mc_spot corner, struct mc_spot opposite);
void mc_pen_end(struct mc_pen *pen);

void mc_draw_dashed(const struct mc_plot *plot, struct mc_spot from, struct mc_spot to);
/* `tip` may be NULL. */
void mc_draw_marker(const struct mc_plot *plot, struct mc_marker marker, struct mc_spot spot,
                    double radius, const char *tip);

enum mc_anchor { MC_START, MC_MIDDLE, MC_END };

struct mc_lettering {
    enum mc_anchor anchor;
    const char *colour; /* NULL for ink */
    bool small, bold, upright;
};

/* The spot is level with the middle of the letters. */
void mc_draw_text(const struct mc_plot *plot, struct mc_lettering lettering, struct mc_spot spot,
                  const char *text);
/* An estimate, since the reader's font is not known. */
double mc_lettering_width(const struct mc_plot *plot, struct mc_lettering lettering,
                          const char *text);
