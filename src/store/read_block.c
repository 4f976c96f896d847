/* Gathers columns from arrays in which the values of one draw lie side by side. */
#include "base/size.h"
#include "hdf5/h5.h"
#include "parallel/ranks.h"
#include "store/verify.h"

#include <math.h>
#include <string.h>

/* Reading through a gap costs about as much as another call. */
enum { BUFFER = 256 << 10, WIDEST_ROW = BUFFER / 16, FILE_GAP = 4096, MEMORY_GAP = 128 };
enum { CACHED_ROWS = 128 };

struct transfer {
    const struct mc_chain *chains; /* all of one source */
    size_t chain_count;
    const struct mc_column *columns; /* all of one array, close together and rising */
    size_t column_count;
    size_t first_draw, every, draws;
    double *values;
    size_t column_step; /* in `values` */
    char *buffer;
    enum mc_also_read also;
};

static size_t gap_of(const struct mc_strided *array)
{
    return array->bytes->fd < 0 ? MEMORY_GAP : FILE_GAP;
}

static uint64_t address_of(const struct transfer *transfer, size_t chain)
{
    const struct mc_strided *array = transfer->columns->array;
    const struct mc_chain *named = &transfer->chains[chain];
    const struct mc_source_chain *stored = &named->source->chains[named->index];
    size_t index = stored->step * array->step_stride + stored->position * array->chain_stride +
                   transfer->first_draw * array->draw_stride + transfer->columns->element;
    return array->offset + index * mc_value_bytes(array->type);
}

static void mark_missing(double missing, double *values, size_t count)
{
    for (size_t i = 0; missing != 0 && i < count; i++)
        values[i] = values[i] == missing ? NAN : values[i];
}

/* `rows` lie `stride` bytes apart, and are the draws from `draw` on. */
static void spread_rows(const struct transfer *transfer, const char *rows, size_t stride,
                        size_t count, size_t chain, size_t draw)
{
    enum mc_value_type type = transfer->columns->array->type;
    size_t size = mc_value_bytes(type);
    for (size_t c = 0; c < transfer->column_count; c++) {
        const char *from =
            rows + (transfer->columns[c].element - transfer->columns->element) * size;
        double *to = transfer->values + c * transfer->column_step + chain * transfer->draws + draw;
#define CONVERT(stored)                                                                            \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) to[i] =                             \
        (double)*(const stored *)(from + i * stride)
        if (type == MC_VALUE_REAL)
            CONVERT(double);
        else if (type == MC_VALUE_BOOL)
            CONVERT(int8_t);
        else if (type == MC_VALUE_INT32)
            CONVERT(int32_t);
        else if (type == MC_VALUE_INTEGER)
            CONVERT(int64_t);
        else
            CONVERT(uint64_t);
        mark_missing(transfer->columns->array->missing, to, count);
    }
}

/* A few rows at a time, so that they stay in the first cache from one column to the next. */
static void spread(const struct transfer *transfer, const char *rows, size_t stride, size_t count,
                   size_t chain, size_t draw)
{
    for (size_t row = 0; row < count; row += CACHED_ROWS)
        spread_rows(transfer, rows + row * stride, stride, mc_smaller(CACHED_ROWS, count - row),
                    chain, draw + row);
}

static int begin_check(const struct transfer *transfer, size_t chain, struct mc_row_check *check,
                       struct mc_error *err)
{
    struct mc_range elements = {transfer->columns->element, transfer->column_count};
    return mc_row_check_begin(transfer->columns->array, &transfer->chains[chain], elements,
                              transfer->also, check, err);
}

static int read_checked(const struct mc_strided *array, struct mc_row_check *check,
                        uint64_t address, void *into, size_t size, struct mc_error *err)
{
    MC_TRY(mc_spill_read(array->bytes, address, into, size, err));
    return mc_row_check_add(check, address, into, size, err);
}

/* In pieces of `width` bytes that lie `stride` apart. */
static int read_long_chain(const struct transfer *transfer, size_t chain, size_t width,
                           size_t stride, struct mc_error *err)
{
    const struct mc_strided *array = transfer->columns->array;
    uint64_t address = address_of(transfer, chain);
    struct mc_row_check check;
    MC_TRY(begin_check(transfer, chain, &check, err));
    bool in_place = array->type == MC_VALUE_REAL && stride == sizeof(double);
    bool dense = stride - width <= gap_of(array);
    size_t held_stride = dense ? stride : width;
    for (size_t draw = 0, count; draw < transfer->draws; draw += count) {
        MC_TRY(mc_check_stop(err));
        count = mc_smaller(BUFFER / held_stride, transfer->draws - draw);
        char *rows =
            in_place ? (char *)&transfer->values[chain * transfer->draws + draw] : transfer->buffer;
        if (dense)
            MC_TRY(read_checked(array, &check, address + draw * stride, rows,
                                (count - 1) * stride + width, err));
        for (size_t row = 0; !dense && row < count; row++)
            MC_TRY(mc_spill_read(array->bytes, address + (draw + row) * stride, rows + row * width,
                                 width, err));
        if (in_place)
            mark_missing(array->missing, (double *)rows, count);
        else
            spread(transfer, rows, held_stride, count, chain, draw);
    }
    return mc_row_check_end(&check, err);
}

static int read_chains(const struct transfer *transfer, struct mc_error *err)
{
    const struct mc_strided *array = transfer->columns->array;
    size_t size = mc_value_bytes(array->type), gap = gap_of(array);
    size_t width =
        (transfer->columns[transfer->column_count - 1].element - transfer->columns->element + 1) *
        size;
    size_t stride = transfer->draws > 1 ? transfer->every * array->draw_stride * size : width;
    size_t extent = (transfer->draws - 1) * stride + width;
    for (size_t chain = 0; chain < transfer->chain_count;) {
        MC_TRY(mc_check_stop(err));
        if (extent > WIDEST_ROW || stride - width > gap) {
            MC_TRY(read_long_chain(transfer, chain++, width, stride, err));
            continue;
        }
        /* Short chains that follow each other come in one read. */
        uint64_t start = address_of(transfer, chain), last = start;
        size_t end = chain + 1;
        for (; end < transfer->chain_count; end++) {
            uint64_t next = address_of(transfer, end);
            if (next < last || next > last + extent + gap || next + extent > start + BUFFER)
                break;
            last = next;
        }
        MC_TRY(mc_spill_read(array->bytes, start, transfer->buffer, last + extent - start, err));
        for (; chain < end; chain++) {
            struct mc_row_check check;
            MC_TRY(begin_check(transfer, chain, &check, err));
            MC_TRY(mc_row_check_add(&check, start, transfer->buffer, last + extent - start, err));
            MC_TRY(mc_row_check_end(&check, err));
            spread(transfer, transfer->buffer + (address_of(transfer, chain) - start), stride,
                   transfer->draws, chain, 0);
        }
    }
    return MC_OK;
}

static size_t count_neighbours(const struct mc_column *columns, size_t count)
{
    const struct mc_strided *array = columns->array;
    size_t size = mc_value_bytes(array->type), taken = 1;
    size_t widest = mc_smaller(array->draw_stride, WIDEST_ROW / size);
    while (taken < count && columns[taken].array == array &&
           columns[taken].element - columns[taken - 1].element - 1 < gap_of(array) / size &&
           columns[taken].element - columns->element < widest)
        taken++;
    return taken;
}

static int read_columns(struct transfer transfer, const struct mc_column *columns, size_t count,
                        struct mc_error *err)
{
    for (size_t done = 0; done < count; done += transfer.column_count) {
        transfer.columns = columns + done;
        if (transfer.columns->array) {
            transfer.column_count = count_neighbours(transfer.columns, count - done);
            MC_TRY(read_chains(&transfer, err));
        } else {
            transfer.column_count = 1;
            for (size_t i = 0; i < transfer.chain_count * transfer.draws; i++)
                transfer.values[i] = NAN;
        }
        transfer.values += transfer.column_count * transfer.column_step;
    }
    return MC_OK;
}

static void centre_angles(const struct mc_step *step, const struct mc_block_request *block,
                          double *values)
{
    size_t count = block->chains.count * block->draws.count;
    for (size_t c = 0; c < block->columns.count; c++, values += count) {
        struct mc_circle circle = step->circles[block->columns.first + c];
        for (size_t i = 0; circle.period > 0 && i < count; i++)
            values[i] = mc_near_centre(circle, values[i]);
    }
}

/* Reads a section of the draws or, unless it is negative, that statistic of whole chains. */
static int read_sources(const struct mc_step *step, const struct mc_block_request *block,
                        int chain_stat, enum mc_also_read also, double *values,
                        struct mc_error *err)
{
    _Alignas(double) char buffer[BUFFER];
    const struct mc_chain *chains = step->chain + block->chains.first;
    for (size_t first = 0, end; block->draws.count && first < block->chains.count; first = end) {
        const struct mc_source *source = chains[first].source;
        for (end = first + 1; end < block->chains.count && chains[end].source == source &&
                              chains[end].first_draw == chains[first].first_draw;)
            end++;
        bool discards = chain_stat < 0 && block->section < MC_WARMUP_POSTERIOR;
        struct transfer transfer = {
            .chains = chains + first,
            .chain_count = end - first,
            .first_draw =
                (discards ? chains[first].first_draw : 0) + block->draws.first * step->every,
            .every = step->every,
            .draws = block->draws.count,
            .column_step = block->chains.count * block->draws.count,
            .buffer = buffer,
            .also = also,
        };
        transfer.values = values + first * block->draws.count;
        const struct mc_column *columns =
            chain_stat < 0 ? source->columns[block->section] : source->chain_columns[chain_stat];
        MC_TRY(read_columns(transfer, columns + block->columns.first, block->columns.count, err));
    }
    if (step->circles && chain_stat < 0 &&
        (block->section == MC_POSTERIOR || block->section == MC_WARMUP_POSTERIOR))
        centre_angles(step, block, values);
    return MC_OK;
}

int mc_read_block(const struct mc_step *step, const struct mc_block_request *block, double *values,
                  struct mc_error *err)
{
    return read_sources(step, block, -1, MC_NOTHING_ELSE, values, err);
}

int mc_read_in_pass(const struct mc_step *step, const struct mc_block_request *block,
                    enum mc_also_read also, double *values, struct mc_error *err)
{
    size_t draws = block->section < MC_WARMUP_POSTERIOR ? step->draws : step->warmup_draws;
    bool nothing_left = also == MC_LATER_DRAWS ? block->draws.first + block->draws.count == draws
                                               : mc_is_only_rank();
    return read_sources(step, block, -1, nothing_left ? MC_NOTHING_ELSE : also, values, err);
}

int mc_read_chain_stat(const struct mc_step *step, int stat, struct mc_range elements,
                       double *values, struct mc_error *err)
{
    struct mc_block_request all = {
        .columns = elements, .chains = {0, step->chains}, .draws = {0, 1}};
    return read_sources(step, &all, stat, MC_NOTHING_ELSE, values, err);
}

bool mc_columns_lie_apart(const struct mc_step *step)
{
    const struct mc_column *columns = step->chain->source->columns[MC_POSTERIOR];
    for (size_t i = 0; i < step->run->columns; i++)
        if (columns[i].array->draw_stride > 1)
            return false;
    return true;
}

const struct mc_variable **mc_variables_by_column(struct mc_arena *arena, const struct mc_run *run)
{
    const struct mc_variable **variables = MC_NEW(arena, const struct mc_variable *, run->columns);
    for (size_t v = 0, column = 0; v < run->variable_count; v++)
        for (size_t i = 0; i < run->variables[v].size; i++)
            variables[column++] = &run->variables[v];
    return variables;
}

int mc_find_stat(const struct mc_run *run, const char *name)
{
    for (size_t i = 0; i < run->stat_count; i++)
        if (strcmp(run->stats[i].name, name) == 0)
            return (int)i;
    return -1;
}

int mc_find_chain_stat(const struct mc_run *run, const char *name)
{
    for (size_t i = 0; i < run->chain_stat_count; i++)
        if (strcmp(run->chain_stats[i].name, name) == 0)
            return (int)i;
    return -1;
}
