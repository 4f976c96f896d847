#include "base/path.h"
#include "base/size.h"
#include "report/evidences.h"
#include "report/html/assets.h"
#include "report/html/curves.h"
#include "report/html/details.h"
#include "report/html/headline.h"
#include "report/html/labels.h"
#include "report/html/markup.h"
#include "report/html/table.h"
#include "verdict/advice.h"
#include "verdict/remedy.h"

#include <math.h>
#include <string.h>

enum { MOST_ANSWERS = 200, MOST_TABLED_POINTS = 60, OPEN_TABLE_POINTS = 12, NAMED_RUNS = 3 };
enum { MOST_SETTINGS = 80, LONGEST_SETTING = 300, LONGEST_STEM = 40, LONGEST_COMMANDS = 30000 };

struct page {
    FILE *out;
    struct mc_arena *arena;
    const struct mc_report *report;
    size_t count;
    const struct mc_result *results;
    const char **labels;
};

static bool has_curves(const struct page *page)
{
    return page->count > 1 || page->results->point_count > 1;
}

static void write_head(const struct page *page, const char *title)
{
    fputs("<!DOCTYPE html>" MC_REPORT_MARK "\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          page->out);
    mc_put_element(page->out, "title", mc_sprintf(page->arena, "mcsweep: %s", title));
    fprintf(page->out, "\n<style>\n%s</style></head>\n<body><main>\n", mc_page_style);
}

static const char *extent_of_run(struct mc_arena *arena, const struct mc_result *result)
{
    const struct mc_point_shape *shape = result->best->shape;
    bool alike = true;
    for (size_t p = 0; p < result->point_count; p++)
        alike &= result->points[p].shape->chains == shape->chains &&
                 result->points[p].shape->draws == shape->draws;
    const char *text = mc_sprintf(arena, "%s × %s of %s", mc_counted(arena, shape->chains, "chain"),
                                  mc_counted(arena, shape->draws, "draw"),
                                  mc_counted(arena, result->columns, "variable"));
    if (result->point_count == 1)
        return text;
    return mc_sprintf(arena, "%s%s %s", mc_counted(arena, result->point_count, "step size"),
                      alike ? " ×" : ", the best with", text);
}

static void write_source(const struct page *page, size_t r)
{
    const struct mc_result *result = &page->results[r];
    size_t files = page->report->origins[r].run->path_count;
    const char *name = mc_shortened(page->arena, result->label, MC_LONGEST_NAME);
    if (files > 1)
        name = mc_sprintf(page->arena, "%s and %s", name,
                          mc_counted(page->arena, files - 1, "other file"));
    mc_put_element(page->out, "p class=\"source\"",
                   mc_sprintf(page->arena, "%s%s%s: %s", name, *result->model ? " · " : "",
                              *result->model ? mc_run_title(page->arena, result) : "",
                              extent_of_run(page->arena, result)));
}

static void write_options(const struct page *page)
{
    if (!*page->report->options)
        return;
    fputs("<p class=\"source\">Read with ", page->out);
    mc_put_element(page->out, "code",
                   mc_shortened(page->arena, page->report->options, LONGEST_SETTING));
    fputs("</p>\n", page->out);
}

static void put_command(const struct page *page, const char *tag, const char *command)
{
    fprintf(page->out, "<%s class=\"command\">", tag);
    for (char *rest = mc_strdup(page->arena, command); rest; fputs(rest ? "\n" : "", page->out))
        mc_put_text(page->out, strsep(&rest, "\n"));
    fprintf(page->out, "</%s>\n", tag);
}

/* NULL if the page does not show it. */
static const char *id_of(const struct page *page, const struct mc_focus *focus,
                         struct mc_evidence evidence)
{
    if (evidence.kind == MC_IN_CURVE && has_curves(page))
        return "curve";
    if (evidence.kind == MC_IN_DIVERGENCES && focus->step_count)
        return mc_sprintf(page->arena, "joint-%zu", focus->run);
    return evidence.kind == MC_IN_DRAWS ? mc_plots_id(page->arena, focus, evidence.column) : NULL;
}

static void write_verdict(const struct page *page, const struct mc_focus *focus, const char *tag)
{
    FILE *out = page->out;
    struct mc_sentences sentences = mc_verdict_sentences(page->arena, focus->result);
    fprintf(out, "<div class=\"verdict%s\">", mc_converged(focus->result->best) ? "" : " failed");
    mc_put_element(out, tag, mc_verdict_heading(page->arena, focus->result));
    fputs("\n<ul>\n", out);
    for (size_t i = 1; i < sentences.count; i++) {
        const char *id = id_of(page, focus, sentences.evidence[i]);
        fputs("<li>", out);
        mc_put_text(out, sentences.lines[i]);
        if (id)
            fprintf(out, " <a href=\"#%s\">See the plot</a>", id);
        fputs("</li>\n", out);
    }
    fputs("</ul>", out);
    /* A reader of the page has neither its folder nor its files. */
    struct mc_result here = *focus->result;
    here.output = here.output ? basename(here.output) : NULL;
    const char *command = mc_next_command(page->arena, &here);
    if (command && strlen(command) < LONGEST_COMMANDS)
        put_command(page, "code", command);
    fputs("</div>\n", out);
}

static void write_contents(const struct page *page, const struct mc_focus *focus)
{
    FILE *out = page->out;
    fputs("<nav aria-label=\"Contents\">", out);
    if (has_curves(page))
        fputs("<a href=\"#curve\">Efficiency</a>\n", out);
    fprintf(out, "<a href=\"#summary-%zu\">Summary</a>\n", focus->run);
    if (focus->step_count)
        fprintf(out, "<a href=\"#draws-%zu\">Draws</a>\n<a href=\"#joint-%zu\">Joint views</a>\n",
                focus->run, focus->run);
    if (focus->step_count && focus->column_count > MC_OPEN_COLUMNS)
        fprintf(out, "<a href=\"#others-%zu\">Other variables</a>\n", focus->run);
    fprintf(out, "<a href=\"#settings-%zu\">Settings</a></nav>\n", focus->run);
}

static void write_answers(const struct page *page)
{
    FILE *out = page->out;
    bool converged = false;
    for (size_t r = 0; r < page->count; r++)
        converged |= mc_converged(page->results[r].best);
    fprintf(out, "<div class=\"verdict%s\">", converged ? "" : " failed");
    mc_put_element(out, "h1", mc_headline(page->arena, page->report, page->labels));
    fputs("\n<dl class=\"answers\">\n", out);
    for (size_t r = 0; r < mc_smaller(page->count, MOST_ANSWERS); r++) {
        fprintf(out, "<dt><a href=\"#run-%zu\">", r + 1);
        mc_put_text(out, page->labels[r]);
        fputs("</a></dt>", out);
        mc_put_element(out, "dd", mc_verdict_heading(page->arena, &page->results[r]));
        putc('\n', out);
    }
    fputs("</dl></div>\n", out);
}

static void add_evidence(void *table, const struct mc_cell *cells, size_t count)
{
    mc_table_add(table, cells, count, false);
}

static void write_evidences(const struct page *page)
{
    if (!mc_has_evidences(page->report->results))
        return;
    struct mc_html_table table = {.arena = page->arena};
    mc_evidence_rows(&(struct mc_evidences){page->report->results, page->labels}, add_evidence,
                     &table);
    fputs("<h2 id=\"evidence\">Evidence</h2>\n", page->out);
    mc_table_write(page->out, &table, "evidence");
    mc_put_element(page->out, "p class=\"note\"", MC_EVIDENCE_REMARK);
}

/* For the names of saved plots. Runs in several folders often have one name. */
static const char *file_stem(const struct page *page, size_t r)
{
    const char *name = page->count > 1 ? page->results[r].label : basename(page->results[r].label);
    return mc_shortened(page->arena,
                        mc_sprintf(page->arena, "%.*s", (int)(mc_extension_of(name) - name), name),
                        LONGEST_STEM);
}

static void write_curves(const struct page *page)
{
    FILE *out = page->out;
    if (!has_curves(page))
        return;
    fputs("<h2 id=\"curve\">Efficiency and step size</h2>\n<div class=\"curves\" data-name=\"",
          out);
    for (size_t r = 0; r < mc_smaller(page->count, NAMED_RUNS); r++)
        mc_put_text(out, mc_sprintf(page->arena, "%s ", file_stem(page, r)));
    fputs("\">\n", out);
    mc_draw_curves(out, page->report);
    fputs("</div>\n<p class=\"note\">ESS is the least bulk ESS over the variables. Error bars span "
          "two standard errors each way, and the numbers beside points are step sizes. Dashed "
          "levels are bounds that a converged step size has to pass.",
          out);
    if (page->count > MC_MOST_CURVES)
        fprintf(out, " Only the first %d of %zu runs are drawn.", MC_MOST_CURVES, page->count);
    fputs("</p>\n", out);
}

static void write_points(const struct page *page, const struct mc_result *result)
{
    fprintf(page->out, "<details%s><summary>%s</summary>\n",
            result->point_count <= OPEN_TABLE_POINTS ? " open" : "",
            result->point_count > 1 ? "The numbers of each step size" : "The numbers of the run");
    if (mc_write_curve_table(page->out, result, MOST_TABLED_POINTS) < result->point_count)
        fputs("<p class=\"note\"><code>mcsweep reduce --table curve</code> lists every step "
              "size.</p>\n",
              page->out);
    fputs("</details>\n", page->out);
}

static void write_commands(const struct page *page, const struct mc_provenance *origin)
{
    FILE *out = page->out;
    size_t shown = 0;
    for (size_t length = 0; shown < origin->command_count; shown++) {
        length += strlen(origin->commands[shown]);
        if (length > LONGEST_COMMANDS)
            break;
        if (!shown)
            fputs("<p class=\"note\">To repeat the run, in the folder where it was made:</p>\n",
                  out);
        put_command(page, "pre", origin->commands[shown]);
    }
    if (shown < origin->command_count)
        fprintf(out,
                "<p class=\"note\">There is no room for the command of %s. Its settings are in "
                "the file's attributes.</p>\n",
                mc_counted(page->arena, origin->command_count - shown, "file"));
}

static void write_settings(const struct page *page, size_t r, int level)
{
    const struct mc_provenance *origin = &page->report->origins[r];
    FILE *out = page->out;
    const struct mc_run_header *header = &origin->run->header;
    fprintf(out, "<h%d id=\"settings-%zu\">Settings</h%d>\n", level, r + 1, level);
    if (!origin->command_count)
        mc_put_element(out, "p class=\"note\"",
                       origin->run->foreign
                           ? "The file does not say how its chains were sampled."
                           : "This is an extract. A report on the run itself gives its command.");
    write_commands(page, origin);
    fputs("<dl class=\"settings\">\n", out);
    size_t count = mc_smaller(header->attribute_count, MOST_SETTINGS);
    /* The hashes come in a second round. */
    for (size_t i = 0; i < 2 * count; i++) {
        const struct mc_attribute *attribute = &header->attributes[i % count];
        if (mc_ends_with(attribute->name, "_hash") != (i >= count))
            continue;
        fputs("<div>", out);
        mc_put_element(out, "dt", mc_shortened(page->arena, attribute->name, MC_LONGEST_NAME));
        mc_put_element(out, "dd", mc_shortened(page->arena, attribute->text, LONGEST_SETTING));
        fputs("</div>\n", out);
    }
    fputs("</dl>\n", out);
}

/* Each run gets its share of the room that is left. */
static struct mc_focus focus_on(const struct page *page, size_t r)
{
    size_t left = MC_FULL_PAGE_BYTES - mc_smaller((size_t)ftell(page->out), MC_FULL_PAGE_BYTES);
    return mc_focus_on(page->arena, &page->results[r], r + 1, left / (page->count - r));
}

static int write_run(const struct page *page, size_t r, struct mc_error *err)
{
    struct mc_focus focus = focus_on(page, r);
    bool alone = page->count == 1;
    if (alone) {
        write_verdict(page, &focus, "h1");
        write_source(page, r);
        write_options(page);
        write_contents(page, &focus);
        write_curves(page);
    } else {
        mc_put_element(page->out, mc_sprintf(page->arena, "h2 class=\"run\" id=\"run-%zu\"", r + 1),
                       page->labels[r]);
        write_source(page, r);
        write_verdict(page, &focus, "strong");
        write_contents(page, &focus);
    }
    write_points(page, focus.result);
    fputs("<section data-name=\"", page->out);
    mc_put_text(page->out, file_stem(page, r));
    fputs("\">\n", page->out);
    MC_TRY(mc_write_details(page->out, page->report, &focus, alone ? 2 : 3, err));
    write_settings(page, r, alone ? 2 : 3);
    fputs("</section>\n", page->out);
    return MC_OK;
}

int mc_write_page(FILE *out, const struct mc_report *report, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_results *results = report->results;
    struct page page = {
        out, &arena, report, results->count, results->results, mc_run_labels(&arena, report)};
    write_head(&page, page.count == 1 ? mc_run_title(&arena, page.results)
                                      : mc_counted(&arena, page.count, "run"));
    if (page.count > 1) {
        write_answers(&page);
        write_options(&page);
        write_evidences(&page);
        write_curves(&page);
    }
    size_t r = 0;
    for (; r < page.count && ftell(out) < MC_FULL_PAGE_BYTES; r++)
        MC_TRY(write_run(&page, r, err));
    if (r < page.count)
        fprintf(out, "<p class=\"note\">There is no room for the last %s; report on fewer.</p>\n",
                mc_counted(&arena, page.count - r, "run"));
    fprintf(out,
            "<footer>Written by mcsweep " MC_VERSION ".</footer>\n</main>\n"
            "<script>\n%s</script></body></html>\n",
            mc_page_script);
    return MC_OK;
}
