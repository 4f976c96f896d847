#include "store/extract.h"

#include "base/io.h"
#include "base/size.h"
#include "base/space.h"
#include "base/text.h"
#include "hdf5/h5.h"
#include "store/checksums.h"
#include "store/create.h"
#include "store/source.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

enum { BLOCK_VALUES = 32 << 10 };

struct copier {
    const char *path;
    int fd;
    const struct mc_run_shape *shape;
    const struct mc_step *steps;
    double *columns, *rows; /* a block as it is read, and as it is stored */
    uint64_t *checksums;    /* [chain][word] */
    struct mc_error *err;
};

/* One array of draws in the new file. */
struct target {
    enum mc_section section;
    struct mc_range columns;
    enum mc_stat_type type;
    uint64_t offset;
    size_t array; /* among those with checksums */
};

static int put(const struct copier *copier, const void *bytes, size_t size, uint64_t offset)
{
    if (mc_write_at(copier->fd, bytes, size, offset))
        return MC_OK;
    return mc_fail(copier->err, MC_FAILED, "cannot write %s: %s", copier->path, strerror(errno));
}

static struct mc_chain_checksums *checksums_of(const struct copier *copier, size_t chain)
{
    return (void *)&copier->checksums[chain * mc_checksum_words(copier->shape)];
}

/* From columns[width][chain][draw] to rows[chain][draw][width], and to the file, in which a chain
 * has `room` draws. Unless the block is `held`, it is NaN. */
static int put_rows(const struct copier *copier, const struct target *target,
                    struct mc_range chains, struct mc_range draws, size_t room, bool held)
{
    enum mc_stat_type type = target->type;
    size_t width = target->columns.count, count = chains.count * draws.count;
    for (size_t i = 0; !held && i < count * width; i++)
        copier->columns[i] = NAN;
    const double *from = copier->columns;
    void *rows = copier->rows;
    if (type == MC_STAT_REAL && width == 1)
        rows = copier->columns;
    else if (type == MC_STAT_REAL)
        for (size_t row = 0; row < count; row++)
            for (size_t column = 0; column < width; column++)
                copier->rows[row * width + column] = from[column * count + row];
    else if (type == MC_STAT_BOOL)
        for (size_t row = 0; row < count; row++)
            ((int8_t *)rows)[row] = (int8_t)(from[row] > 0);
    else
        for (size_t row = 0; row < count; row++)
            ((int32_t *)rows)[row] = fabs(from[row]) <= INT32_MAX ? (int32_t)from[row] : 0;
    size_t size = mc_stat_bytes(type), values = draws.count * width;
    for (size_t i = 0; held && i < chains.count; i++)
        checksums_of(copier, chains.first + i)->arrays[target->array] +=
            mc_checksum((char *)rows + i * values * size, size, draws.first * width, values);
    return put(copier, rows, chains.count * values * size,
               target->offset + (chains.first * room + draws.first) * width * size);
}

static int copy_step(const struct copier *copier, const struct target *target, size_t index)
{
    const struct mc_step *step = &copier->steps[index];
    bool warmup = target->section >= MC_WARMUP_POSTERIOR;
    size_t room = warmup ? copier->shape->warmup_draws : copier->shape->draws;
    size_t draws = warmup ? room : step->draws, width = target->columns.count;
    size_t most_rows = mc_larger(BLOCK_VALUES / width, 1);
    size_t most_chains = draws == room ? mc_larger(most_rows / room, 1) : 1;
    for (size_t chain = 0, chains; chain < copier->shape->chains; chain += chains) {
        bool present = chain < step->chains;
        chains = present ? mc_smaller(most_chains, step->chains - chain) : 1;
        for (size_t draw = 0, count; draw < room; draw += count) {
            bool held = present && draw < draws;
            count = mc_smaller(most_rows, (held ? draws : room) - draw);
            struct mc_block_request block = {
                target->section, target->columns, {chain, chains}, {draw, count}};
            if (held)
                MC_TRY(mc_read_block(step, &block, copier->columns, copier->err));
            struct mc_range rows = {index * copier->shape->chains + chain, chains};
            MC_TRY(put_rows(copier, target, rows, block.draws, room, held));
        }
    }
    return MC_OK;
}

static int copy_draws(const struct copier *copier, bool warmup, const uint64_t *offsets)
{
    const struct mc_run_shape *shape = copier->shape;
    size_t arrays = shape->variable_count + shape->draw_stat_count;
    for (size_t i = 0, column = 0; i < arrays; i++) {
        struct target target = {.offset = offsets[i], .array = warmup * arrays + i};
        if (i < shape->variable_count) {
            target.section = warmup ? MC_WARMUP_POSTERIOR : MC_POSTERIOR;
            target.columns = (struct mc_range){column, shape->variables[i].size};
            column += target.columns.count;
        } else {
            target.section = warmup ? MC_WARMUP_STATS : MC_SAMPLE_STATS;
            target.columns = (struct mc_range){i - shape->variable_count, 1};
            target.type = shape->draw_stats[target.columns.first].type;
        }
        for (size_t step = 0; step < shape->steps; step++)
            MC_TRY(copy_step(copier, &target, step));
    }
    return MC_OK;
}

static int copy_chain_stat(const struct copier *copier, size_t stat, size_t index, uint64_t offset)
{
    const struct mc_run_shape *shape = copier->shape;
    size_t width = mc_larger(shape->chain_stats[stat].length, 1);
    size_t most = mc_larger(BLOCK_VALUES / width, 1);
    struct target target = {
        .columns = {0, width}, .offset = offset, .array = mc_draw_array_count(shape) + stat};
    for (size_t chain = 0, count; chain < shape->chains; chain += count) {
        struct mc_step part = copier->steps[index];
        bool present = chain < part.chains;
        count = mc_smaller(most, (present ? part.chains : shape->chains) - chain);
        if (present) {
            part.chain += chain;
            part.chains = count;
            MC_TRY(
                mc_read_chain_stat(&part, (int)stat, target.columns, copier->columns, copier->err));
        }
        struct mc_range rows = {index * shape->chains + chain, count};
        MC_TRY(put_rows(copier, &target, rows, (struct mc_range){0, 1}, 1, present));
    }
    return MC_OK;
}

/* Into both slots. */
static int put_checksums(const struct copier *copier, uint64_t offset)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_run_shape *shape = copier->shape;
    struct mc_checksum_names names = mc_checksum_names_of(&arena, shape);
    for (size_t index = 0; index < shape->steps; index++) {
        const struct mc_step *step = &copier->steps[index];
        for (size_t chain = 0; chain < step->chains; chain++) {
            struct mc_chain_checksums *sums = checksums_of(copier, index * shape->chains + chain);
            sums->draws = step->draws;
            sums->warmup_draws = shape->warmup_draws;
            sums->own = mc_own_checksum(sums, &names, step->step_size, step->chain[chain].number);
        }
    }
    size_t bytes = shape->steps * shape->chains * names.count * sizeof(uint64_t);
    MC_TRY(put(copier, copier->checksums, bytes, offset));
    return put(copier, copier->checksums, bytes, offset + bytes);
}

static struct mc_run_shape shape_of(struct mc_arena *arena, const struct mc_run *run,
                                    struct mc_range steps)
{
    double *step_sizes = MC_NEW(arena, double, steps.count);
    struct mc_run_shape shape = {
        .steps = steps.count,
        .step_sizes = steps.count > 1 ? step_sizes : NULL,
        .warmup_draws = UINT64_MAX,
        .variable_count = run->variable_count,
        .variables = run->variables,
        .draw_stat_count = run->stat_count,
        .draw_stats = run->stats,
        .chain_stat_count = run->chain_stat_count,
        .chain_stats = run->chain_stats,
    };
    for (size_t i = 0; i < steps.count; i++) {
        const struct mc_step *step = &run->steps[steps.first + i];
        step_sizes[i] = step->step_size;
        shape.chains = mc_larger(shape.chains, step->chains);
        shape.draws = mc_larger(shape.draws, step->draws);
        shape.warmup_draws = mc_smaller(shape.warmup_draws, step->warmup_draws);
    }
    return shape;
}

static struct mc_attribute count_attribute(struct mc_arena *arena, const char *name, size_t count)
{
    return (struct mc_attribute){name, mc_sprintf(arena, "%zu", count), MC_ATTRIBUTE_COUNT};
}

/* Those of the run, but for what the selection has changed. One without a text is dropped. */
static void set_attributes(struct mc_arena *arena, const struct mc_run *run,
                           const struct mc_step *steps, struct mc_run_header *header)
{
    const struct mc_run_shape *shape = &header->shape;
    const char **grid = MC_NEW(arena, const char *, shape->steps);
    size_t superchain_size = steps->superchain_size;
    for (size_t i = 0; i < shape->steps; i++) {
        grid[i] = mc_strdup(arena, mc_text_of_number(steps[i].step_size).text);
        superchain_size = steps[i].superchain_size ? superchain_size : 0;
    }
    bool automatic = isnan(steps->step_size);
    const struct mc_attribute changed[] = {
        {"extracted_from", mc_join_texts(arena, run->paths, run->path_count, "\n"),
         MC_ATTRIBUTE_TEXT},
        {"extracted_runs", run->signatures, MC_ATTRIBUTE_TEXT},
        count_attribute(arena, "chains", shape->chains),
        count_attribute(arena, "draws", shape->draws),
        count_attribute(arena, "thin", run->thin),
        count_attribute(arena, "discarded", run->discarded),
        count_attribute(arena, "omitted_variables", run->omitted_columns),
        count_attribute(arena, "omitted_chains", run->omitted_chains),
        run->ensemble ? count_attribute(arena, "ensemble", 1) : (struct mc_attribute){.name = ""},
        superchain_size ? count_attribute(arena, "superchains", shape->chains / superchain_size)
                        : (struct mc_attribute){.name = "superchains"},
        {"step_size",
         automatic ? mc_run_attribute(&run->header, "step_size")
                   : mc_join_texts(arena, grid, shape->steps, ","),
         MC_ATTRIBUTE_TEXT},
        {"only_step_size", automatic || shape->steps > 1 ? NULL : grid[0], MC_ATTRIBUTE_REAL},
        {.name = "step_size_hash"},
        {.name = "shard"},
        {.name = "keep"},
        {.name = run->foreign ? "identity" : ""},
    };
    struct mc_attribute *attributes =
        MC_NEW(arena, struct mc_attribute, MC_COUNT(changed) + run->header.attribute_count);
    for (size_t i = 0; i < run->header.attribute_count; i++) {
        bool kept = true;
        for (size_t c = 0; c < MC_COUNT(changed); c++)
            kept &= strcmp(changed[c].name, run->header.attributes[i].name) != 0;
        if (kept)
            attributes[header->attribute_count++] = run->header.attributes[i];
    }
    for (size_t c = 0; c < MC_COUNT(changed); c++)
        if (changed[c].text)
            attributes[header->attribute_count++] = changed[c];
    header->attributes = attributes;
}

static size_t widest_array(const struct mc_run_shape *shape)
{
    size_t widest = 1;
    for (size_t v = 0; v < shape->variable_count; v++)
        widest = mc_larger(widest, shape->variables[v].size);
    for (size_t s = 0; s < shape->chain_stat_count; s++)
        widest = mc_larger(widest, shape->chain_stats[s].length);
    return widest;
}

int mc_extract_hdf5(const char *path, const struct mc_run *run, struct mc_range steps,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_step *first = &run->steps[steps.first];
    struct mc_run_header header = {.shape = shape_of(&arena, run, steps)};
    const struct mc_run_shape *shape = &header.shape;
    set_attributes(&arena, run, first, &header);
    size_t chains = shape->steps * shape->chains;
    if (chains > MC_MAX_CHAINS)
        return mc_fail(err, MC_BAD_INPUT,
                       "these are too many chains for one file; choose a step size");
    uint64_t *seeds = MC_NEW(&arena, uint64_t, chains), *done = MC_NEW(&arena, uint64_t, chains);
    int64_t *numbers = MC_NEW(&arena, int64_t, chains);
    for (size_t i = 0; i < chains; i++) {
        const struct mc_step *step = &first[i / shape->chains];
        size_t chain = i % shape->chains;
        seeds[i] = chain < step->chains ? step->chain[chain].seed : 0;
        numbers[i] = chain < step->chains ? step->chain[chain].number : -1;
        done[i] = chain < step->chains ? step->draws : 0;
    }
    struct mc_new_file contents = {.header = &header,
                                   .exact = run->exact,
                                   .missing = NAN,
                                   .axes = first->chain->source->schema.axes,
                                   .seeds = seeds,
                                   .chain_numbers = numbers};
    struct mc_run_offsets offsets;
    if (mc_create_file(&arena, path, &contents, &offsets, err) != MC_OK)
        return MC_BAD_INPUT;

    MC_SCOPED_FD(fd) = open(path, O_WRONLY | O_CLOEXEC);
    size_t block = mc_larger(BLOCK_VALUES, widest_array(shape));
    struct copier copier = {path,
                            fd,
                            shape,
                            first,
                            MC_NEW(&arena, double, block),
                            MC_NEW(&arena, double, block),
                            MC_NEW(&arena, uint64_t, mc_times(chains, mc_checksum_words(shape))),
                            err};
    MC_TRY(copy_draws(&copier, false, offsets.draws));
    if (shape->warmup_draws > 0)
        MC_TRY(copy_draws(&copier, true, offsets.warmup_draws));
    for (size_t stat = 0; stat < shape->chain_stat_count; stat++)
        for (size_t step = 0; step < shape->steps; step++)
            MC_TRY(copy_chain_stat(&copier, stat, step, offsets.chain_stats[stat]));
    MC_TRY(put(&copier, done, chains * sizeof *done, offsets.draws_done));
    MC_TRY(put_checksums(&copier, offsets.checksums));
    return mc_space_sync(fd, path, err);
}

/* NULL if the file or the attribute is not there. */
static const char *root_text(struct mc_arena *arena, const char *path, const char *name)
{
    struct mc_error ignored;
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    if (mc_h5_open(path, H5F_ACC_RDONLY, &file, &ignored) != MC_OK)
        return NULL;
    return mc_h5_attribute(arena, file, name).text;
}

bool mc_is_hdf5_extract(const char *path)
{
    MC_SCOPED_ARENA(arena);
    return root_text(&arena, path, "extracted_from") != NULL;
}

bool mc_is_extract_of(const char *path, const struct mc_run *run)
{
    MC_SCOPED_ARENA(arena);
    const char *earlier = root_text(&arena, path, "extracted_runs");
    if (!earlier || !run->signatures)
        return false;
    for (char *rest = mc_strdup(&arena, earlier), *word; (word = strsep(&rest, " "));)
        if (!strstr(run->signatures, word))
            return false;
    return true;
}
