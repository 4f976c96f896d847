/* Chains in CSV: CmdStan's file of one chain, or a table with a row for each chain and draw. */
#include "base/size.h"
#include "base/text.h"
#include "import/stan_csv.h"
#include "import/text/header.h"

#include <math.h>

enum { HEAD_ROWS = 8, SCAN_BYTES = 4096 };
/* One thread works within its cache. Several meet after each window, so theirs are longer. */
enum { LEAST_WINDOW = 64 << 10, WINDOW_PER_THREAD = 2 << 20 };

/* Finds the first `most` rows, and returns how many of them the text has. */
static size_t count_rows(struct mc_span text, size_t most, struct mc_span *rows)
{
    struct mc_csv csv = mc_csv_over(text, ',');
    size_t count = 0;
    *rows = (struct mc_span){text.end, text.end};
    for (; count <= most && mc_csv_next_row(&csv); count++) {
        if (count == 0)
            rows->start = csv.next;
        if (count == most) {
            rows->end = csv.next;
            break;
        }
    }
    return count;
}

static int find_table(struct mc_lines *lines, struct mc_table *table, struct mc_error *err)
{
    struct mc_span rows;
    while (count_rows(lines->text, 2, &rows) < 2 && !lines->last)
        MC_TRY(mc_lines_widen(lines, err));
    /* Stan's own files need no search for their separator and header. */
    bool plain =
        mc_span_length(rows) > strlen("lp__,") && !memcmp(rows.start, "lp__,", strlen("lp__,"));
    while (!plain && count_rows(lines->text, HEAD_ROWS, &rows) < HEAD_ROWS && !lines->last)
        MC_TRY(mc_lines_widen(lines, err));
    struct mc_span text = lines->text;
    if (!plain)
        return mc_table_find(lines->arena, lines->path, text, table, err);
    *table = (struct mc_table){.path = lines->path, .rows = mc_csv_over(text, ',')};
    for (mc_csv_next_row(&table->rows); table->rows.more;) {
        table->names = mc_grow(lines->arena, table->names, table->columns, sizeof *table->names);
        table->names[table->columns++] = mc_csv_text(lines->arena, mc_csv_field(&table->rows));
    }
    return MC_OK;
}

static int add_row(const struct mc_opener *opener, const struct mc_text_rows *rows, size_t row,
                   const double *key, const double *before, struct mc_source *source)
{
    size_t chain_keys = rows->keys - 1;
    if (row > 0 && mc_compare_keys(before, key, chain_keys) == 0) {
        source->chains[source->chain_count - 1].draws++;
        return MC_OK;
    }
    if (chain_keys > 1 && key[0] <= 0)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has a step_size of %g; it must be positive",
                       source->path, key[0]);
    if (source->chain_count == MC_MAX_CHAINS)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has more chains than mcsweep takes",
                       source->path);
    source->chains =
        mc_grow(opener->arena, source->chains, source->chain_count, sizeof *source->chains);
    source->chains[source->chain_count++] = (struct mc_source_chain){
        .step_size = chain_keys > 1 ? key[0] : NAN,
        .number = (int64_t)key[chain_keys - 1],
        .position = row,
        .draws = 1,
    };
    return MC_OK;
}

/* Leaves no chains if the rows are out of order. */
static int scan_chains(const struct mc_opener *opener, const struct mc_text_rows *rows,
                       struct mc_source *source)
{
    double held[SCAN_BYTES / sizeof(double) * 4], before[3] = {0};
    size_t at_once = rows->width * sizeof *held < SCAN_BYTES ? MC_COUNT(held) / rows->width : 1;
    for (size_t row = 0; row < rows->count; row++) {
        if (row % at_once == 0) {
            size_t values = (mc_smaller(at_once, rows->count - row) - 1) * rows->width + rows->keys;
            MC_TRY(mc_spill_read(opener->spool, rows->offset + row * rows->width * sizeof *held,
                                 held, values * sizeof *held, opener->err));
        }
        const double *key = held + row % at_once * rows->width;
        int order = row ? mc_compare_keys(before, key, rows->keys) : -1;
        if (order == 0)
            return mc_fail(
                opener->err, MC_BAD_INPUT,
                "%s has draw %s of chain %s twice; a table of draws has one row for each "
                "draw, and a column for each variable",
                source->path, mc_text_of_number(key[rows->keys - 1]).text,
                mc_text_of_number(key[rows->keys - 2]).text);
        if (order > 0) {
            source->chain_count = 0;
            source->chains = NULL;
            return MC_OK;
        }
        MC_TRY(add_row(opener, rows, row, key, before, source));
        memcpy(before, key, rows->keys * sizeof *key);
    }
    return MC_OK;
}

static int find_chains(const struct mc_opener *opener, struct mc_text_rows *rows,
                       struct mc_source *source)
{
    if (rows->count == 0)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has a header, but no draws", source->path);
    MC_TRY(scan_chains(opener, rows, source));
    if (source->chain_count > 0)
        return MC_OK;
    MC_TRY(mc_sort_rows(opener, rows));
    return scan_chains(opener, rows, source);
}

static struct mc_column *locate(const struct mc_opener *opener, const struct mc_text_rows *rows,
                                size_t first_row, size_t first_slot, size_t count)
{
    struct mc_strided *array = MC_NEW(opener->arena, struct mc_strided, 1);
    *array = (struct mc_strided){
        .bytes = opener->spool,
        .offset = rows->offset + first_row * rows->width * sizeof(double),
        .type = MC_VALUE_REAL,
        .chain_stride = rows->width,
        .draw_stride = rows->width,
    };
    struct mc_column *columns = MC_NEW(opener->arena, struct mc_column, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = (struct mc_column){array, first_slot + i};
    return columns;
}

static void locate_sections(const struct mc_opener *opener, const struct mc_text_rows *rows,
                            struct mc_source *source)
{
    size_t stats = source->stat_count, columns = source->schema.columns;
    size_t warmup = source->warmup_draws;
    source->columns[MC_POSTERIOR] = locate(opener, rows, warmup, rows->keys + stats, columns);
    source->columns[MC_SAMPLE_STATS] = locate(opener, rows, warmup, rows->keys, stats);
    source->warmup_draws = opener->warmup ? warmup : 0;
    if (source->warmup_draws == 0)
        return;
    source->columns[MC_WARMUP_POSTERIOR] = locate(opener, rows, 0, rows->keys + stats, columns);
    source->columns[MC_WARMUP_STATS] = locate(opener, rows, 0, rows->keys, stats);
}

int mc_open_text(const struct mc_opener *opener, struct mc_source *source)
{
    MC_SCOPED_ARENA(arena);
    source->origin = MC_FROM_ELSEWHERE;
    source->identity = "";
    source->thin = 1;
    struct mc_lines lines;
    size_t window =
        mc_smaller(opener->threads > 1 ? opener->threads * WINDOW_PER_THREAD : LEAST_WINDOW,
                   opener->memory / 16);
    MC_TRY(mc_lines_open(&arena, source->path, source->file.fd, mc_larger(window, LEAST_WINDOW),
                         &lines, opener->err));
    struct mc_table table;
    MC_TRY(find_table(&lines, &table, opener->err));
    struct mc_span above = {lines.text.start, table.rows.next};
    struct mc_span comments = mc_span_of(mc_span_copy(&arena, above));
    bool commented = mc_has_stan_comments(comments);
    bool stan =
        table.names && (commented || (!strcmp(table.names[0], "lp__") && !mc_names_chains(&table)));
    if (stan)
        MC_TRY(mc_read_stan_comments(opener, comments, source));

    struct mc_text_rows rows;
    const size_t *slots;
    MC_TRY(mc_read_header(opener, &table, source, &rows, &slots));
    MC_TRY(mc_parse_rows(opener, &lines, &table, slots, stan, &rows));
    mc_spill_close(&source->file);
    source->fingerprint = lines.hash;
    if (stan)
        mc_find_stan_chain(opener->arena, comments, rows.count, source);
    else
        MC_TRY(find_chains(opener, &rows, source));
    locate_sections(opener, &rows, source);
    return MC_OK;
}
