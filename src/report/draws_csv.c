#include "report/draws_csv.h"

#include "base/io.h"
#include "base/size.h"
#include "base/tasks.h"
#include "base/text.h"
#include "import/stat_names.h"
#include "report/views.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { BLOCK_VALUES = 4 << 10, BLOCKS_PER_THREAD = 32, KEY_COLUMNS = 4 };

/* Rows of one chain, which one thread turns into text. */
struct block {
    const struct mc_step *step;
    size_t chain;
    struct mc_range draws;
    size_t chain_number, first_row;
    double *values;
    char *text, *end;
};

struct sheet {
    FILE *out;
    bool with_step;
    size_t columns, stats, block_rows;
    size_t threads, capacity, pending;
    struct block *blocks; /* [capacity] */
};

static char *put_number(char *at, double value)
{
    if (isfinite(value))
        at = stpcpy(at, mc_text_of_number(value).text);
    else
        at = stpcpy(at, isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf");
    *at = ',';
    return at + 1;
}

static int format_block(void *context, size_t index, size_t worker, struct mc_error *err)
{
    (void)worker;
    const struct sheet *sheet = context;
    struct block *block = &sheet->blocks[index];
    size_t rows = block->draws.count;
    struct mc_block_request request = {
        MC_POSTERIOR, {0, sheet->columns}, {block->chain, 1}, block->draws};
    MC_TRY(mc_read_block(block->step, &request, block->values, err));
    request.section = MC_SAMPLE_STATS;
    request.columns.count = sheet->stats;
    MC_TRY(mc_read_block(block->step, &request, block->values + sheet->columns * rows, err));
    char *at = block->text;
    for (size_t row = 0; row < rows; row++) {
        if (sheet->with_step)
            at = put_number(at, block->step->step_size);
        at = put_number(at, (double)block->chain_number);
        at = put_number(at, (double)(block->draws.first + row + 1));
        at = put_number(at, (double)(block->first_row + row + 1));
        for (size_t column = 0; column < sheet->columns + sheet->stats; column++)
            at = put_number(at, block->values[column * rows + row]);
        at[-1] = '\n';
    }
    block->end = at;
    return MC_OK;
}

static int write_pending(struct sheet *sheet, struct mc_error *err)
{
    MC_TRY(mc_run_tasks(sheet->pending, sheet->threads, format_block, sheet, err));
    for (const struct block *b = sheet->blocks; sheet->pending > 0; b++, sheet->pending--)
        fwrite(b->text, 1, (size_t)(b->end - b->text), sheet->out);
    return MC_OK;
}

static void write_header(const struct sheet *sheet, const struct mc_run *run)
{
    MC_SCOPED_ARENA(arena);
    fprintf(sheet->out, "%s.chain,.iteration,.draw", sheet->with_step ? "step_size," : "");
    for (size_t i = 0; i < sheet->columns + sheet->stats; i++) {
        putc(',', sheet->out);
        mc_write_csv_text(sheet->out,
                          i < sheet->columns
                              ? run->column_names[i]
                              : mc_column_of_stat(&arena, run->stats[i - sheet->columns].name));
    }
    putc('\n', sheet->out);
}

static int write_rows(struct sheet *sheet, const struct mc_step *steps, size_t count,
                      struct mc_error *err)
{
    size_t number = 1, row = 0;
    for (const struct mc_step *step = steps; step < steps + count; step++)
        for (size_t chain = 0; chain < step->chains; chain++, number++, row += step->draws)
            for (size_t draw = 0; draw < step->draws && !ferror(sheet->out);
                 draw += sheet->block_rows) {
                struct block *block = &sheet->blocks[sheet->pending++];
                block->step = step;
                block->chain = chain;
                block->draws =
                    (struct mc_range){draw, mc_smaller(sheet->block_rows, step->draws - draw)};
                block->chain_number = number;
                block->first_row = row + draw;
                if (sheet->pending == sheet->capacity)
                    MC_TRY(write_pending(sheet, err));
            }
    return write_pending(sheet, err);
}

int mc_extract_csv(const char *path, const struct mc_run *run, struct mc_range steps,
                   bool with_stats, const struct mc_resources *resources, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct sheet sheet = {
        .out = fopen(path, "we"),
        .with_step = steps.count > 1,
        .columns = run->columns,
        .stats = with_stats ? run->stat_count : 0,
        .threads = resources->threads,
    };
    if (!sheet.out)
        return mc_fail(err, MC_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    size_t width = KEY_COLUMNS + sheet.columns + sheet.stats;
    sheet.block_rows = mc_divide_up(BLOCK_VALUES, width);
    size_t block_bytes = sheet.block_rows * width * (sizeof(double) + sizeof(struct mc_short_text));
    sheet.capacity =
        mc_smaller(resources->memory / 2 / block_bytes + 1, BLOCKS_PER_THREAD * sheet.threads);
    sheet.blocks = MC_NEW(&arena, struct block, sheet.capacity);
    for (struct block *block = sheet.blocks; block < sheet.blocks + sheet.capacity; block++) {
        block->values = MC_NEW(&arena, double, sheet.block_rows *width);
        block->text = mc_alloc(&arena, sheet.block_rows * width, sizeof(struct mc_short_text));
    }
    write_header(&sheet, run);
    int status = write_rows(&sheet, run->steps + steps.first, steps.count, err);
    return mc_finish_file(sheet.out, path, status, err);
}
