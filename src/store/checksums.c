#include "store/checksums.h"

#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "hdf5/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

uint64_t mc_checksum(const void *values, size_t value_bytes, uint64_t first, size_t count)
{
    enum mc_simd simd = 0;
    while (simd < mc_simd_portable && !mc_simd_usable(simd))
        simd++;
    return MC_PICK_VARIANT(struct mc_checksum_kernel, mc_checksum_kernel, simd)
        ->sum(values, value_bytes, first, count);
}

size_t mc_draw_array_count(const struct mc_run_shape *shape)
{
    return (shape->variable_count + shape->draw_stat_count) * (shape->warmup_draws ? 2 : 1);
}

static struct mc_chain_array draw_array(const struct mc_run_shape *shape, bool warmup, size_t index)
{
    struct mc_chain_array array = {.kind = warmup ? MC_OF_WARMUP : MC_OF_DRAWS};
    if (index < shape->variable_count) {
        array.group = warmup ? "warmup_posterior" : "posterior";
        array.name = shape->variables[index].name;
        array.value_bytes = sizeof(double);
        array.width = shape->variables[index].size;
    } else {
        const struct mc_draw_stat *stat = &shape->draw_stats[index - shape->variable_count];
        array.group = warmup ? "warmup_sample_stats" : "sample_stats";
        array.name = stat->name;
        array.value_bytes = mc_stat_bytes(stat->type);
        array.width = 1;
    }
    array.row_bytes =
        (warmup ? shape->warmup_draws : shape->draws) * array.width * array.value_bytes;
    return array;
}

struct mc_chain_array mc_chain_array_at(const struct mc_run_shape *shape,
                                        const struct mc_run_offsets *offsets, size_t index)
{
    size_t of_draws = shape->variable_count + shape->draw_stat_count;
    if (index < mc_draw_array_count(shape)) {
        bool warmup = index >= of_draws;
        index -= warmup ? of_draws : 0;
        struct mc_chain_array array = draw_array(shape, warmup, index);
        array.offset = offsets ? (warmup ? offsets->warmup_draws : offsets->draws)[index] : 0;
        return array;
    }
    index -= mc_draw_array_count(shape);
    size_t width = mc_larger(shape->chain_stats[index].length, 1);
    return (struct mc_chain_array){.kind = MC_OF_CHAIN,
                                   .group = "chain_stats",
                                   .name = shape->chain_stats[index].name,
                                   .value_bytes = sizeof(double),
                                   .width = width,
                                   .row_bytes = width * sizeof(double),
                                   .offset = offsets ? offsets->chain_stats[index] : 0};
}

struct mc_checksum_names mc_checksum_names_from(const char *const *names, size_t count)
{
    struct mc_checksum_names all = {count, names, 0};
    for (size_t i = 0; i < count; i++)
        all.hash = mc_hash_text(all.hash, names[i]);
    return all;
}

struct mc_checksum_names mc_checksum_names_of(struct mc_arena *arena,
                                              const struct mc_run_shape *shape)
{
    size_t count = mc_checksum_words(shape);
    const char **names = MC_NEW(arena, const char *, count);
    names[0] = "own";
    names[1] = "draws";
    names[2] = "warmup_draws";
    for (size_t i = MC_CHECKSUM_HEAD; i < count; i++) {
        struct mc_chain_array array = mc_chain_array_at(shape, NULL, i - MC_CHECKSUM_HEAD);
        names[i] = mc_sprintf(arena, "%s/%s", array.group, array.name);
    }
    return mc_checksum_names_from(names, count);
}

uint64_t mc_own_checksum(const struct mc_chain_checksums *sums,
                         const struct mc_checksum_names *names, double step_size, int64_t number)
{
    uint64_t label = 0;
    if (!isnan(step_size))
        memcpy(&label, &step_size, sizeof label);
    return mc_hash(names->hash + label + (uint64_t)number, &sums->draws,
                   (names->count - 1) * sizeof(uint64_t));
}

const struct mc_axis *mc_checksum_axis(const struct mc_dataset *dataset, size_t chains)
{
    if (!dataset || dataset->type != MC_VALUE_UNSIGNED || dataset->axes < 3 ||
        dataset->shape[0] != 2)
        return NULL;
    const struct mc_axis *words = dataset->axis[dataset->axes - 1];
    bool fits = words && words->type == MC_VALUE_TEXT && words->labels &&
                words->length >= MC_CHECKSUM_HEAD &&
                words->length == dataset->shape[dataset->axes - 1] &&
                dataset->count == mc_times(2 * chains, words->length);
    return fits ? words : NULL;
}

const char *mc_how_to_mend(const struct mc_run_header *header)
{
    return mc_run_attribute(header, "extracted_from")
               ? "extract it again"
               : "the run's own command mends it, and makes the same draws";
}

int mc_fail_as_damaged(const char *path, const struct mc_run_header *header, const char *part,
                       struct mc_error *err)
{
    return mc_fail(err, MC_BAD_INPUT, "%s is damaged: %s does not match its checksum; %s", path,
                   part, mc_how_to_mend(header));
}

const char *mc_chain_text(struct mc_arena *arena, int64_t number, double step_size)
{
    return isnan(step_size) ? mc_sprintf(arena, "chain %" PRId64, number)
                            : mc_sprintf(arena, "chain %" PRId64 " at step size %s", number,
                                         mc_text_of_number(step_size).text);
}
