#include "base/external_sort.h"
#include "base/size.h"
#include "base/text.h"
#include "import/text/rows.h"

enum { SCAN_BYTES = 4096 };

static int add_row(const struct mc_opener *opener, const struct mc_text_rows *rows, size_t row,
                   const double *key, const double *before, struct mc_source *source)
{
    if (row > 0 && mc_compare_keys(before, key, rows->keys - 1) == 0) {
        source->chains[source->chain_count - 1].draws++;
        return MC_OK;
    }
    if (rows->grouped && key[0] <= 0)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has a step_size of %g; it must be positive",
                       source->path, key[0]);
    if (source->chain_count == MC_MAX_CHAINS)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has more chains than mcsweep takes",
                       source->path);
    source->chains =
        mc_grow(opener->arena, source->chains, source->chain_count, sizeof *source->chains);
    source->chains[source->chain_count++] = (struct mc_source_chain){
        .step_size = rows->grouped ? key[0] : NAN,
        .number = rows->chained ? (int64_t)key[rows->grouped] : 1,
        .position = row,
        .draws = 1,
    };
    return MC_OK;
}

static int refuse_twice(const struct mc_opener *opener, const struct mc_text_rows *rows,
                        const double *key, const struct mc_source *source)
{
    struct mc_short_text draw = mc_text_of_number(key[rows->keys - 1]);
    if (!rows->chained)
        return mc_fail(opener->err, MC_BAD_INPUT,
                       "%s has draw %s twice; if it holds several chains, add a column 'chain'%s",
                       source->path, draw.text,
                       rows->width == 2 ? "; if it is CODA's, name its index file too" : "");
    return mc_fail(opener->err, MC_BAD_INPUT,
                   "%s has draw %s of chain %s twice; a table of draws has one row for each draw%s",
                   source->path, draw.text, mc_text_of_number(key[rows->grouped]).text,
                   rows->number_of ? " and name, so put any indices into the names"
                                   : ", and a column for each variable");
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
            return refuse_twice(opener, rows, key, source);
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

int mc_find_chains(const struct mc_input *input, struct mc_text_rows *rows)
{
    const struct mc_opener *opener = input->opener;
    struct mc_source *source = input->source;
    if (rows->keys == 0) {
        source->chains = MC_NEW(opener->arena, struct mc_source_chain, source->chain_count = 1);
        *source->chains = (struct mc_source_chain){NAN, .number = 1, .draws = rows->count};
        return MC_OK;
    }
    if (rows->count == 0 && (rows->chained || rows->grouped))
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has a header, but no draws", source->path);
    MC_TRY(scan_chains(opener, rows, source));
    if (source->chain_count > 0 || rows->count == 0)
        return MC_OK;
    MC_TRY(mc_sort_rows(opener, rows));
    return scan_chains(opener, rows, source);
}

struct mc_column *mc_locate_slots(const struct mc_opener *opener, const struct mc_text_rows *rows,
                                  struct mc_range slots, size_t first_row, size_t stride)
{
    struct mc_strided *array = MC_NEW(opener->arena, struct mc_strided, 1);
    *array = (struct mc_strided){
        .bytes = opener->spool,
        .offset = rows->offset + first_row * rows->width * sizeof(double),
        .type = MC_VALUE_REAL,
        .chain_stride = rows->width,
        .draw_stride = stride * rows->width,
    };
    struct mc_column *columns = MC_NEW(opener->arena, struct mc_column, slots.count);
    for (size_t i = 0; i < slots.count; i++)
        columns[i] = (struct mc_column){array, slots.first + i};
    return columns;
}
