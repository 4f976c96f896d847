#include "report/html/details.h"

#include "base/size.h"
#include "report/html/markup.h"
#include "report/html/modes.h"
#include "report/html/table.h"

enum { MOST_LISTED_CELLS = 8000, CELLS_IN_A_ROW = 16, FOLDED_AT_ONCE = 32 };
#define PANEL_FONT 12.5

struct section {
    FILE *out;
    int level;
    const struct mc_report *report;
    struct mc_panels panels;
    const char *grid; /* the class that lays its plots out */
};

/* `id` may be NULL. */
static void put_heading(const struct section *section, int deeper, const char *id, const char *text)
{
    fprintf(section->out, "<h%d", section->level + deeper);
    if (id)
        fprintf(section->out, " id=\"%s-%zu\"", id, section->panels.focus->run);
    putc('>', section->out);
    mc_put_text(section->out, text);
    fprintf(section->out, "</h%d>\n", section->level + deeper);
}

static void write_summary(const struct section *section)
{
    MC_SCOPED_ARENA(arena);
    FILE *out = section->out;
    const struct mc_focus *focus = section->panels.focus;
    const struct mc_result *result = focus->result;
    const struct mc_point *points[MC_MOST_SHOWN_STEPS] = {result->best};
    for (size_t s = 0; s < focus->step_count; s++)
        points[s] = focus->steps[s].point;
    put_heading(section, 0, "summary", "Summary");
    size_t open = mc_smaller(focus->column_count, MC_OPEN_COLUMNS);
    if (open < result->columns)
        fprintf(out,
                "<p class=\"note\">The %zu of %s that mix worst%s, by R-hat and bulk ESS."
                "</p>\n",
                open, mc_counted(&arena, result->columns, "variable"),
                result->point_count > 1 ? " at the best step size" : "");
    mc_write_summary_table(out, focus, points, mc_larger(focus->step_count, 1), focus->columns,
                           open);
    size_t room = MOST_LISTED_CELLS / (CELLS_IN_A_ROW + result->probability_count) /
                  section->report->results->count;
    size_t listed = mc_smaller(result->columns, room);
    if (listed <= open)
        return;
    size_t *columns = mc_columns_worst_first(&arena, result);
    for (size_t i = 0; listed == result->columns && i < listed; i++)
        columns[i] = i;
    fprintf(out, "<details><summary>%s %s</summary>\n",
            listed == result->columns ? "All" : "The worst",
            mc_counted(&arena, listed, "variable"));
    mc_write_summary_table(out, focus, &result->best, 1, columns, listed);
    fputs("</details>\n", out);
}

static void explain_panels(const struct section *section)
{
    MC_SCOPED_ARENA(arena);
    FILE *out = section->out;
    const struct mc_focus *focus = section->panels.focus;
    const struct mc_shown_step *shown = &focus->steps[focus->leading];
    const struct mc_step *step = shown->point->step;
    size_t pooled = section->panels.digests[focus->leading].pooled;
    fputs("<p class=\"note\">", out);
    if (focus->step_count == 1 && focus->result->point_count > 1)
        fputs("The file keeps the draws of one step size only. ", out);
    if (shown->traced_count < step->chains)
        fprintf(out, "Traces and ranks follow %zu of %s, the most deviant among them. ",
                shown->traced_count, mc_counted(&arena, step->chains, "chain"));
    if (step->warmup_draws + step->draws > MC_TRACE_BUCKETS)
        fputs("A trace keeps the least and greatest draw of each stretch, so no jump is lost. ",
              out);
    if (pooled < step->chains * step->draws)
        fprintf(out, "Histograms hold %s, spread evenly over all chains. ",
                mc_counted(&arena, pooled, "draw"));
    fputs("In a rank plot, a chain that agrees with the rest stays near the dashed line.</p>\n",
          out);
}

static void write_variables(const struct section *section, bool folded)
{
    MC_SCOPED_ARENA(arena);
    FILE *out = section->out;
    const struct mc_panels *panels = &section->panels;
    const struct mc_focus *focus = panels->focus;
    for (size_t index = 0; index < focus->column_count; index++) {
        const char *name = mc_shown_name(&arena, focus, index);
        fprintf(out, "<%s class=\"variable\" id=\"%s\">", folded ? "details" : "div",
                mc_plots_id(&arena, focus, focus->columns[index]));
        if (folded)
            mc_put_element(out, "summary", name);
        else
            put_heading(section, 1, NULL, name);
        if (ftell(out) > MC_FULL_PAGE_BYTES) {
            fputs("<p class=\"note\">There is no room to plot it.</p>\n", out);
        } else {
            fprintf(out, "<div class=\"%s\">\n", section->grid);
            mc_draw_traces(panels, index);
            mc_draw_histograms(panels, index);
            mc_draw_autocorrelations(panels, index);
            mc_draw_ranks(panels, index);
            fputs("</div>\n", out);
        }
        fputs(folded ? "</details>\n" : "</div>\n", out);
    }
}

/* Narrows a section to some of its columns, and reads their draws. */
static int digest_columns(struct mc_arena *arena, struct section *section, struct mc_range columns,
                          struct mc_error *err)
{
    struct mc_focus *part = mc_copy(arena, section->panels.focus, 1, sizeof *part);
    part->column_count = mc_smaller(columns.count, part->column_count - columns.first);
    part->columns += columns.first;
    part->lag_steps += columns.first;
    struct mc_digest *digests = MC_NEW(arena, struct mc_digest, part->step_count);
    for (size_t s = 0; s < part->step_count; s++)
        MC_TRY(mc_digest_step(arena, part, &part->steps[s], &section->report->resources,
                              &digests[s], err));
    section->panels.focus = part;
    section->panels.digests = digests;
    return MC_OK;
}

static int write_folded(const struct section *section, struct mc_error *err)
{
    const struct mc_focus *focus = section->panels.focus;
    if (focus->column_count > MC_OPEN_COLUMNS)
        put_heading(section, 0, "others", "Other variables");
    for (size_t first = MC_OPEN_COLUMNS; first < focus->column_count; first += FOLDED_AT_ONCE) {
        MC_SCOPED_ARENA(arena);
        struct section part = *section;
        MC_TRY(digest_columns(&arena, &part, (struct mc_range){first, FOLDED_AT_ONCE}, err));
        write_variables(&part, true);
    }
    if (focus->column_count < focus->result->columns)
        fprintf(section->out,
                "<p class=\"note\">There is no room to plot the %zu that mix best. "
                "<code>--variables</code> selects others.</p>\n",
                focus->result->columns - focus->column_count);
    return MC_OK;
}

static int write_joint_views(const struct section *section, struct mc_error *err)
{
    struct mc_panels panels = section->panels;
    panels.sheet.width = 370;
    fprintf(section->out, "<div id=\"joint-%zu\"></div>\n", panels.focus->run);
    if (mc_has_scatter(&panels)) {
        put_heading(section, 0, NULL, "Scatter");
        fputs("<div class=\"three\">\n", section->out);
        panels.sheet.height = 320;
        MC_TRY(mc_draw_scatters(&panels, err));
        fputs("</div>\n", section->out);
    }
    if (!mc_has_modes(panels.focus->result))
        return MC_OK;
    put_heading(section, 0, NULL, "Modes");
    fputs("<p class=\"note\">Each draw counts for the component under which it is most probable. "
          "A chain has crossed once it is well inside another mode.</p>\n",
          section->out);
    panels.sheet.height = 200;
    return mc_write_modes(&panels, "three", err);
}

int mc_write_details(FILE *out, const struct mc_report *report, const struct mc_focus *focus,
                     int level, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    bool three = focus->step_count == 3;
    struct section section = {
        .out = out,
        .level = level,
        .report = report,
        .panels = {.focus = focus,
                   .sheet = {out, three ? 370 : 300, focus->step_count > 1 ? 200 : 240,
                             .font = PANEL_FONT},
                   .threads = report->resources.threads},
        .grid = three ? "three" : "four",
    };
    write_summary(&section);
    if (mc_has_integers(focus->result->best, MC_INTEGER_SCALAR)) {
        put_heading(&section, 0, NULL, "Probabilities");
        mc_write_probability_table(out, focus->result);
    }
    if (!focus->step_count) {
        fputs("<p class=\"note\">The file keeps no draws of this step size.</p>\n", out);
        return MC_OK;
    }
    struct section worst = section;
    MC_TRY(digest_columns(&arena, &worst, (struct mc_range){0, MC_OPEN_COLUMNS}, err));
    put_heading(&worst, 0, "draws", "Draws");
    explain_panels(&worst);
    write_variables(&worst, false);
    MC_TRY(write_joint_views(&worst, err));
    return write_folded(&section, err);
}
