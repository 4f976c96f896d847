#include "store/run_file.h"

#include "base/ordering.h"
#include "base/size.h"
#include "base/text.h"
#include "hdf5/listing.h"
#include "store/attributes.h"
#include "store/checksums.h"
#include "store/create.h"
#include "store/schema.h"
#include "store/variable_groups.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int mc_run_file_create(const char *path, const struct mc_run_header *header,
                       const struct mc_exact *exact, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_run_offsets offsets;
    struct mc_new_file contents = {.header = header, .exact = exact, .missing = 0};
    if (mc_create_file(&arena, path, &contents, &offsets, err) == MC_OK)
        return MC_OK;
    bool was_made = unlink(path) == 0;
    return mc_fail(err, MC_BAD_INPUT, "%s; %s", err->message,
                   was_made ? "store less with --thin or --keep best, or write elsewhere with -o"
                            : "name a file in a writable folder with -o");
}

struct inspection {
    struct mc_arena *arena;
    hid_t file;
    const char *path;
    struct mc_run_shape *shape;
    bool as_written; /* every array is still where and how sampling can fill it */
    bool mislabelled;
    struct mc_error *err;
};

static int list(struct inspection *in, const char *name, struct mc_listing *listing)
{
    MC_TRY(mc_list_group(in->arena, in->file, in->path, name, listing, in->err));
    if (mc_ends_with(name, "posterior"))
        MC_TRY(mc_list_generated(in->arena, in->file, listing, in->err));
    for (size_t i = 0; i < listing->count; i++)
        in->mislabelled |= mc_has_lost_scale(&listing->datasets[i]);
    return MC_OK;
}

static size_t chain_axes(const struct mc_run_shape *shape)
{
    return shape->step_sizes ? 2 : 1;
}

/* Where a dataset of `per_chain` values for each chain begins. */
static uint64_t offset_of(struct inspection *in, const struct mc_dataset *dataset,
                          enum mc_value_type type, size_t per_chain)
{
    size_t count = mc_times(in->shape->steps * in->shape->chains, per_chain);
    in->as_written &= dataset && dataset->plain && dataset->type == type && dataset->count == count;
    return in->as_written ? dataset->offset : 0;
}

static int damaged(const struct inspection *in, const char *group)
{
    return mc_fail(in->err, MC_BAD_INPUT, "%s is damaged: /%s is not as mcsweep wrote it", in->path,
                   group);
}

static int read_grid(struct inspection *in, const struct mc_listing *posterior)
{
    const struct mc_dataset *first = posterior->datasets;
    if (posterior->count == 0)
        return damaged(in, "posterior");
    int chain = mc_find_axis(first, "chain");
    if (chain < 0 || chain != mc_find_axis(first, "step_size") + 1 || chain > 1 ||
        mc_find_axis(first, "draw") != chain + 1)
        return damaged(in, "posterior");
    const struct mc_axis *grid = first->axis[0];
    if (chain == 1 &&
        (grid->type != MC_VALUE_REAL || !grid->labels || grid->length != first->shape[0]))
        return damaged(in, "posterior");
    in->shape->steps = chain == 1 ? grid->length : 1;
    in->shape->step_sizes = chain == 1 ? grid->labels : NULL;
    in->shape->chains = first->shape[chain];
    in->shape->draws = first->shape[chain + 1];
    size_t chains = mc_times(in->shape->steps, in->shape->chains);
    if (chains == 0 || chains > MC_MAX_CHAINS)
        return damaged(in, "posterior");
    const struct mc_axis *numbers = first->axis[chain];
    double start = numbers->length ? mc_axis_number(numbers, 0) : 0;
    in->shape->first_chain = start > 0 && start < MC_MAX_CHAINS ? (size_t)start : 0;
    for (size_t i = 0; i < numbers->length; i++)
        in->mislabelled |= mc_axis_number(numbers, i) != (double)(in->shape->first_chain + i);
    return MC_OK;
}

static int read_fields(struct inspection *in, const struct mc_listing *posterior,
                       const struct mc_listing *stats)
{
    size_t leading = chain_axes(in->shape) + 1;
    struct mc_variable *variables = MC_NEW(in->arena, struct mc_variable, posterior->count);
    for (size_t v = 0; v < posterior->count; v++) {
        const struct mc_dataset *dataset = &posterior->datasets[v];
        if (dataset->axes < leading || dataset->axes > leading + MC_MAX_AXES)
            return damaged(in, "posterior");
        variables[v] = mc_variable_of(dataset);
        for (size_t i = leading; i < dataset->axes; i++) {
            variables[v].shape[variables[v].axes++] = dataset->shape[i];
            variables[v].size = mc_times(variables[v].size, dataset->shape[i]);
        }
    }
    struct mc_draw_stat *draw_stats = MC_NEW(in->arena, struct mc_draw_stat, stats->count);
    for (size_t s = 0; s < stats->count; s++)
        draw_stats[s] = mc_dataset_as_stat(&stats->datasets[s]);
    in->shape->variable_count = posterior->count;
    in->shape->variables = variables;
    in->shape->draw_stat_count = stats->count;
    in->shape->draw_stats = draw_stats;
    return MC_OK;
}

static uint64_t *draw_offsets(struct inspection *in, const struct mc_listing *posterior,
                              const struct mc_listing *stats, size_t draws)
{
    const struct mc_run_shape *shape = in->shape;
    uint64_t *offsets = MC_NEW(in->arena, uint64_t, shape->variable_count + shape->draw_stat_count);
    if (draws == 0)
        return offsets;
    in->as_written &=
        posterior->count == shape->variable_count && stats->count == shape->draw_stat_count;
    for (size_t v = 0; in->as_written && v < posterior->count; v++)
        offsets[v] = offset_of(in, &posterior->datasets[v], MC_VALUE_REAL,
                               mc_times(draws, shape->variables[v].size));
    for (size_t s = 0; in->as_written && s < stats->count; s++)
        offsets[posterior->count + s] = offset_of(
            in, &stats->datasets[s], mc_stat_value_type(shape->draw_stats[s].type), draws);
    return offsets;
}

static int inspect_draws(struct inspection *in, struct mc_run_offsets *offsets)
{
    MC_SCOPED_LISTING(posterior);
    MC_SCOPED_LISTING(stats);
    MC_SCOPED_LISTING(warmup);
    MC_SCOPED_LISTING(warmup_stats);
    MC_TRY(list(in, "posterior", &posterior));
    MC_TRY(list(in, "sample_stats", &stats));
    MC_TRY(list(in, "warmup_posterior", &warmup));
    MC_TRY(list(in, "warmup_sample_stats", &warmup_stats));
    MC_TRY(read_grid(in, &posterior));
    MC_TRY(read_fields(in, &posterior, &stats));
    in->shape->warmup_draws = warmup.count ? warmup.datasets->shape[chain_axes(in->shape)] : 0;
    offsets->draws = draw_offsets(in, &posterior, &stats, in->shape->draws);
    offsets->warmup_draws = draw_offsets(in, &warmup, &warmup_stats, in->shape->warmup_draws);
    return MC_OK;
}

static int inspect_chains(struct inspection *in, struct mc_run_offsets *offsets)
{
    MC_SCOPED_LISTING(chains);
    MC_SCOPED_LISTING(checkpoint);
    MC_TRY(list(in, "chain_stats", &chains));
    MC_TRY(list(in, "checkpoint", &checkpoint));
    struct mc_run_shape *shape = in->shape;
    struct mc_chain_stat *stats = MC_NEW(in->arena, struct mc_chain_stat, chains.count);
    shape->chain_stats = stats;
    offsets->chain_stats = MC_NEW(in->arena, uint64_t, chains.count);
    for (size_t i = 0; i < chains.count; i++) {
        const struct mc_dataset *dataset = &chains.datasets[i];
        if (dataset->type != MC_VALUE_REAL)
            continue;
        size_t length = dataset->shape[chain_axes(shape)], s = shape->chain_stat_count++;
        stats[s] = (struct mc_chain_stat){dataset->name, length};
        offsets->chain_stats[s] = offset_of(in, dataset, MC_VALUE_REAL, mc_larger(length, 1));
    }
    offsets->draws_done =
        offset_of(in, mc_find_dataset(&chains, "draws_done"), MC_VALUE_INTEGER, 1);
    const struct mc_dataset *records = mc_find_dataset(&checkpoint, "records");
    shape->record_words = records ? records->shape[chain_axes(shape) + 1] : 0;
    offsets->records = offset_of(in, records, MC_VALUE_UNSIGNED, mc_times(2, shape->record_words));
    return MC_OK;
}

static int inspect_checksums(struct inspection *in, struct mc_run_offsets *offsets)
{
    MC_SCOPED_LISTING(listing);
    MC_TRY(list(in, "checksums", &listing));
    const struct mc_dataset *sums = mc_find_dataset(&listing, "sums");
    const struct mc_axis *words = mc_checksum_axis(sums, in->shape->steps * in->shape->chains);
    offsets->checksums =
        sums ? offset_of(in, sums, MC_VALUE_UNSIGNED, 2 * mc_checksum_words(in->shape)) : 0;
    in->mislabelled |=
        sums && (!words || mc_checksum_names_from(words->labels, words->length).hash !=
                               mc_checksum_names_of(in->arena, in->shape).hash);
    return MC_OK;
}

bool mc_run_file_peek(struct mc_arena *arena, const char *path, struct mc_run_header *header)
{
    struct stat status;
    struct mc_run_offsets offsets;
    struct mc_error ignored;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           mc_run_file_inspect(arena, path, header, &offsets, &ignored) == MC_OK;
}

bool mc_run_file_is_intact(const char *path, const struct mc_run_offsets *offsets)
{
    static const char *const groups[] = {"exact", "pilot", "summary", "curve", "records"};
    for (size_t i = 0; i < MC_COUNT(groups); i++) {
        MC_SCOPED_ARENA(arena);
        struct mc_group group;
        struct mc_error ignored;
        if (mc_tables_read(&arena, path, groups[i], &group, &ignored) != MC_OK || group.damaged)
            return false;
    }
    return !offsets->mislabelled;
}

int mc_run_file_inspect(struct mc_arena *arena, const char *path, struct mc_run_header *header,
                        struct mc_run_offsets *offsets, struct mc_error *err)
{
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    MC_TRY(mc_h5_open(path, H5F_ACC_RDONLY, &file, err));
    bool own;
    MC_TRY(mc_read_attributes(arena, file, path, &own, header, err));
    if (!own)
        return mc_fail(err, MC_BAD_INPUT, "%s was not written by mcsweep", path);
    struct inspection in = {arena, file, path, &header->shape, true, false, err};
    MC_TRY(inspect_draws(&in, offsets));
    MC_TRY(inspect_chains(&in, offsets));
    MC_TRY(inspect_checksums(&in, offsets));
    offsets->mislabelled = in.mislabelled;
    if (!in.as_written)
        *offsets = (struct mc_run_offsets){0};
    return MC_OK;
}

static void unmask_zeros(hid_t file, const char *name)
{
    if (H5Lexists(file, name, H5P_DEFAULT) <= 0)
        return;
    MC_SCOPED_ARENA(arena);
    MC_SCOPED_ID(group) = H5Gopen2(file, name, H5P_DEFAULT);
    struct mc_members links = mc_h5_links(&arena, group);
    for (size_t i = 0; i < links.count; i++) {
        if (links.members[i].elsewhere)
            continue;
        MC_SCOPED_ID(dataset) = H5Oopen(group, links.members[i].name, H5P_DEFAULT);
        if (mc_h5_number(dataset, "_FillValue", NAN) != 0)
            continue;
        MC_SCOPED_ID(attribute) = H5Aopen(dataset, "_FillValue", H5P_DEFAULT);
        H5Awrite(attribute, H5T_NATIVE_DOUBLE, &(double){NAN});
    }
}

int mc_run_file_seal(const char *path, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    MC_TRY(mc_h5_open(path, H5F_ACC_RDWR, &file, err));
    for (size_t g = 0; g <= MC_VARIABLE_GROUPS; g++) {
        const char *name = g < MC_VARIABLE_GROUPS ? mc_variable_groups[g] : "sample_stats";
        unmask_zeros(file, name);
        unmask_zeros(file, mc_sprintf(&arena, "warmup_%s", name));
    }
    return mc_h5_sync(file, path, err);
}
