/* Chains in ArviZ's netCDF layout, of which mcsweep's own files are a case. */
#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "import/stat_names.h"
#include "import/unpack.h"
#include "store/attributes.h"
#include "store/checksums.h"
#include "store/exact_group.h"
#include "store/paths.h"
#include "store/variable_groups.h"
#include "store/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HASHED_VALUES = 1 << 20 };

struct reader {
    const struct mc_opener *opener;
    struct mc_arena *arena;
    struct mc_source *source;
    hid_t file;
    bool own;                                     /* mcsweep wrote it */
    const struct mc_axis *step_axis, *chain_axis; /* the first is NULL if there is none */
    size_t steps, chains, draws;
    size_t all_columns, *kept;
    size_t *dataset_of, *element_of; /* [kept column] */
    struct mc_located *located;
};

static void heed_packing(struct mc_dataset *dataset, bool own)
{
    struct mc_packing *p = &dataset->packing;
    /* In an unfinished run zero may also be a draw, and draws_done tells which. */
    if (own && p->fill == 0)
        p->fill = NAN;
    bool changes = p->scale != 1 || p->offset != 0 || !isnan(p->fill) || !isnan(p->missing);
    if (own)
        dataset->default_fill = 0;
    else if (changes && dataset->default_fill != 0)
        p->fill = dataset->default_fill;
    if (!changes || dataset->type == MC_VALUE_TEXT || dataset->type == MC_VALUE_BOOL)
        return;
    dataset->packed = true;
    dataset->type = MC_VALUE_REAL;
    dataset->plain = false;
}

static int list(const struct reader *reader, const char *name, struct mc_listing *listing)
{
    MC_TRY(mc_list_group(reader->arena, reader->file, reader->source->path, name, listing,
                         reader->opener->err));
    if (reader->own && mc_ends_with(name, "posterior"))
        MC_TRY(mc_list_generated(reader->arena, reader->file, listing, reader->opener->err));
    for (struct mc_dataset *d = listing->datasets; d < listing->datasets + listing->count; d++) {
        if (reader->own && mc_has_lost_scale(d))
            return mc_fail(reader->opener->err, MC_BAD_INPUT,
                           "%s is damaged: %.200s in /%s has lost a dimension; %s", listing->path,
                           d->name, name, mc_how_to_mend(&reader->source->header));
        heed_packing(d, reader->own);
    }
    return MC_OK;
}

/* Where the three leading axes of this program are in a dataset; -1 for none. */
struct axes {
    int step, chain, draw;
};

static struct axes axes_of(const struct mc_dataset *dataset)
{
    return (struct axes){mc_find_axis(dataset, "step_size"), mc_find_axis(dataset, "chain"),
                         mc_find_axis(dataset, "draw")};
}

static bool is_own_axis(struct axes axes, size_t axis)
{
    return (int)axis != axes.step && (int)axis != axes.chain && (int)axis != axes.draw;
}

static bool holds_draws(const struct mc_dataset *dataset)
{
    struct axes axes = axes_of(dataset);
    return axes.chain >= 0 && axes.draw >= 0 && dataset->readable && dataset->type != MC_VALUE_TEXT;
}

/* How many values the dataset has for each draw, or with 0 `draws` for each chain. Zero if it does
 * not match the file's step sizes and chains. */
static size_t width_of(const struct reader *reader, const struct mc_dataset *dataset, size_t draws)
{
    struct axes axes = axes_of(dataset);
    bool fits = dataset->readable && dataset->type != MC_VALUE_TEXT && axes.chain >= 0 &&
                dataset->shape[axes.chain] == reader->chains &&
                (axes.step < 0 ? !reader->step_axis : dataset->shape[axes.step] == reader->steps) &&
                (axes.draw < 0 ? 0 : dataset->shape[axes.draw]) == draws;
    return fits ? dataset->count / (reader->steps * reader->chains) / mc_larger(draws, 1) : 0;
}

static size_t stride_of(const struct mc_dataset *dataset, int axis)
{
    size_t stride = axis >= 0;
    for (size_t i = dataset->axes; axis >= 0 && --i > (size_t)axis;)
        stride *= dataset->shape[i];
    return stride;
}

static size_t place_of(const struct mc_dataset *dataset, struct axes axes, size_t element)
{
    size_t place = 0, stride = 1;
    for (size_t i = dataset->axes; i-- > 0; stride *= dataset->shape[i])
        if (is_own_axis(axes, i)) {
            place += element % dataset->shape[i] * stride;
            element /= dataset->shape[i];
        }
    return place;
}

/* `elements` may be NULL for the first `count`. */
static int locate(const struct reader *reader, const struct mc_listing *listing,
                  const struct mc_dataset *dataset, const size_t *elements, size_t count,
                  struct mc_column *columns)
{
    struct mc_strided *array = MC_NEW(reader->arena, struct mc_strided, 1);
    MC_TRY(mc_unpack(reader->opener, &reader->source->file, listing, dataset, array));
    struct axes axes = axes_of(dataset);
    array->step_stride = stride_of(dataset, axes.step);
    array->chain_stride = stride_of(dataset, axes.chain);
    array->draw_stride = axes.draw < 0 ? array->chain_stride : stride_of(dataset, axes.draw);
    for (size_t i = 0; i < count; i++)
        columns[i] = (struct mc_column){array, place_of(dataset, axes, elements ? elements[i] : i)};
    struct mc_located *all = reader->located;
    size_t draws = axes.draw < 0 ? 0 : dataset->shape[axes.draw];
    all->arrays = mc_grow(reader->arena, all->arrays, all->count, sizeof *all->arrays);
    all->arrays[all->count++] = (struct mc_located_array){
        array, listing->name, dataset->name, draws, width_of(reader, dataset, draws), count};
    return MC_OK;
}

static int refuse(const struct reader *reader, const char *reason)
{
    return mc_fail(reader->opener->err, MC_BAD_INPUT, "%s %s", reader->source->path, reason);
}

static int read_grid(struct reader *reader, const struct mc_listing *posterior)
{
    size_t d = 0;
    while (d < posterior->count && !holds_draws(&posterior->datasets[d]))
        d++;
    if (d == posterior->count)
        return refuse(reader, "is an HDF5 file without chains: nothing in a /posterior group has "
                              "the dimensions chain and draw, as mcsweep and ArviZ write them, and "
                              "no group is emcee's");
    const struct mc_dataset *first = &posterior->datasets[d];
    struct axes axes = axes_of(first);
    reader->step_axis = axes.step < 0 ? NULL : first->axis[axes.step];
    reader->chain_axis = first->axis[axes.chain];
    reader->steps = axes.step < 0 ? 1 : first->shape[axes.step];
    reader->chains = first->shape[axes.chain];
    reader->draws = first->shape[axes.draw];
    size_t chains = mc_times(reader->steps, reader->chains);
    if (chains == 0 || reader->draws == 0)
        return refuse(reader, "holds no draws");
    if (chains > MC_MAX_CHAINS || reader->steps > MC_MAX_STEP_SIZES)
        return refuse(reader, "has more chains or step sizes than mcsweep takes");
    const struct mc_axis *grid = reader->step_axis;
    bool sound = !grid || (grid->labels && grid->length == reader->steps);
    for (size_t i = 0; grid && sound && i < reader->steps; i++)
        sound = mc_axis_number(grid, i) > 0 && isfinite(mc_axis_number(grid, i));
    return sound ? MC_OK : refuse(reader, "has a step_size dimension without positive labels");
}

static int add_variable(struct reader *reader, const struct mc_listing *posterior,
                        const struct mc_dataset *dataset)
{
    struct axes axes = axes_of(dataset);
    struct mc_variable variable = mc_variable_of(dataset);
    variable.size = width_of(reader, dataset, reader->draws);
    if (variable.size == 0)
        return refuse(reader, mc_sprintf(reader->arena,
                                         "has other chains or draws in %.200s than "
                                         "in the variables before it",
                                         dataset->name));
    if (variable.size > MC_MAX_COLUMNS - reader->source->schema.columns ||
        dataset->axes - 2 - (axes.step >= 0) > MC_MAX_AXES)
        return refuse(reader, "has more values or axes in one draw than mcsweep takes");
    if (!dataset->plain) { /* before its shape is believed */
        MC_SCOPED_ID(id) = H5I_INVALID_HID;
        MC_TRY(mc_dataset_open(posterior, dataset, &id, reader->opener->err));
    }
    struct mc_axis *own = MC_NEW(reader->arena, struct mc_axis, dataset->axes - 2);
    for (size_t i = 0; i < dataset->axes; i++) {
        if (!is_own_axis(axes, i))
            continue;
        const struct mc_axis *axis = dataset->axis[i];
        const char *name = mc_sprintf(reader->arena, "%s_dim_%zu", variable.name, variable.axes);
        own[variable.axes] = axis && axis->length == dataset->shape[i]
                                 ? *axis
                                 : (struct mc_axis){.name = name, .length = dataset->shape[i]};
        variable.shape[variable.axes++] = dataset->shape[i];
    }
    mc_schema_add(reader->arena, &reader->source->schema, &variable, own);
    return MC_OK;
}

static int select_variables(struct reader *reader, const struct mc_listing *posterior)
{
    struct mc_schema *schema = &reader->source->schema;
    size_t *ends = MC_NEW(reader->arena, size_t, posterior->count);
    for (size_t d = 0; d < posterior->count; d++) {
        const struct mc_dataset *dataset = &posterior->datasets[d];
        if (holds_draws(dataset) && dataset->count > 0)
            MC_TRY(add_variable(reader, posterior, dataset));
        else if (dataset->count > 0 && axes_of(dataset).draw >= 0 && axes_of(dataset).chain >= 0)
            mc_note("%s: %s holds no numbers, and is left out", posterior->path, dataset->name);
        ends[d] = schema->columns;
    }
    reader->all_columns = schema->columns;
    if (schema->columns == 0)
        return refuse(reader, "holds no draws");
    reader->kept = mc_schema_select(reader->arena, schema, &reader->opener->filter);
    reader->dataset_of = MC_NEW(reader->arena, size_t, schema->columns);
    reader->element_of = MC_NEW(reader->arena, size_t, schema->columns);
    for (size_t column = 0, d = 0; column < schema->columns; column++) {
        while (reader->kept[column] >= ends[d])
            d++;
        reader->dataset_of[column] = d;
        reader->element_of[column] = reader->kept[column] - (d ? ends[d - 1] : 0);
    }
    return MC_OK;
}

/* Finds the selected columns in the posterior itself or in its warm-up. Leaves NULL if that lacks
 * some. */
static int locate_variables(const struct reader *reader, const struct mc_listing *posterior,
                            const struct mc_listing *listing, size_t draws,
                            struct mc_column **located)
{
    size_t count = reader->source->schema.columns;
    struct mc_column *columns = MC_NEW(reader->arena, struct mc_column, count);
    for (size_t first = 0, end; first < count; first = end) {
        size_t d = reader->dataset_of[first];
        for (end = first; end < count && reader->dataset_of[end] == d;)
            end++;
        const struct mc_dataset *model = &posterior->datasets[d];
        const struct mc_dataset *dataset =
            d < listing->count && strcmp(listing->datasets[d].name, model->name) == 0
                ? &listing->datasets[d]
                : mc_find_dataset(listing, model->name);
        if (!dataset || width_of(reader, dataset, draws) != width_of(reader, model, reader->draws))
            return MC_OK;
        MC_TRY(locate(reader, listing, dataset, reader->element_of + first, end - first,
                      columns + first));
    }
    *located = columns;
    return MC_OK;
}

static int read_stats(const struct reader *reader, const struct mc_listing *stats)
{
    struct mc_source *source = reader->source;
    source->stats = MC_NEW(reader->arena, struct mc_draw_stat, stats->count);
    struct mc_column *columns = MC_NEW(reader->arena, struct mc_column, stats->count);
    source->columns[MC_SAMPLE_STATS] = columns;
    for (const struct mc_dataset *d = stats->datasets; d < stats->datasets + stats->count; d++) {
        if (width_of(reader, d, reader->draws) != 1)
            continue;
        struct mc_draw_stat stat = mc_dataset_as_stat(d);
        const char *usual = mc_usual_stat_name(stat.name);
        stat.name = mc_find_dataset(stats, usual) ? stat.name : usual;
        source->stats[source->stat_count] = stat;
        MC_TRY(locate(reader, stats, d, NULL, 1, &columns[source->stat_count++]));
    }
    return MC_OK;
}

static int read_warmup(const struct reader *reader, const struct mc_listing *posterior,
                       const struct mc_listing *stats)
{
    struct mc_source *source = reader->source;
    MC_SCOPED_LISTING(warmup);
    MC_SCOPED_LISTING(warmup_stats);
    MC_TRY(list(reader, "warmup_posterior", &warmup));
    MC_TRY(list(reader, "warmup_sample_stats", &warmup_stats));
    size_t draws = 0;
    for (size_t d = 0; d < warmup.count && draws == 0; d++)
        if (holds_draws(&warmup.datasets[d]))
            draws = warmup.datasets[d].shape[axes_of(&warmup.datasets[d]).draw];
    if (draws == 0)
        return MC_OK;
    MC_TRY(
        locate_variables(reader, posterior, &warmup, draws, &source->columns[MC_WARMUP_POSTERIOR]));
    source->warmup_draws = source->columns[MC_WARMUP_POSTERIOR] ? draws : 0;

    struct mc_column *next = MC_NEW(reader->arena, struct mc_column, source->stat_count);
    source->columns[MC_WARMUP_STATS] = next;
    for (const struct mc_dataset *d = stats->datasets; d < stats->datasets + stats->count; d++) {
        if (width_of(reader, d, reader->draws) != 1)
            continue;
        const struct mc_dataset *twin = mc_find_dataset(&warmup_stats, d->name);
        if (twin && width_of(reader, twin, draws) == 1)
            MC_TRY(locate(reader, &warmup_stats, twin, NULL, 1, next));
        next++;
    }
    return MC_OK;
}

static int read_chain_stats(const struct reader *reader, const struct mc_listing *listing)
{
    struct mc_source *source = reader->source;
    source->chain_stats = MC_NEW(reader->arena, struct mc_chain_stat, listing->count);
    source->chain_columns = MC_NEW(reader->arena, struct mc_column *, listing->count);
    for (size_t d = 0; d < listing->count; d++) {
        const struct mc_dataset *dataset = &listing->datasets[d];
        size_t width = width_of(reader, dataset, 0), count;
        bool start = strcmp(dataset->name, "start") == 0;
        for (count = start ? 0 : width;
             start && count < source->schema.columns && reader->kept[count] < width;)
            count++;
        if (count == 0 || dataset->type != MC_VALUE_REAL)
            continue;
        if (!dataset->plain) {
            MC_SCOPED_ID(id) = H5I_INVALID_HID;
            MC_TRY(mc_dataset_open(listing, dataset, &id, reader->opener->err));
        }
        bool single = dataset->axes == 1 + (size_t)(reader->step_axis != NULL);
        size_t s = source->chain_stat_count++;
        source->chain_stats[s] = (struct mc_chain_stat){dataset->name, single ? 0 : count};
        source->chain_columns[s] = MC_NEW(reader->arena, struct mc_column, count);
        MC_TRY(locate(reader, listing, dataset, start ? reader->kept : NULL, count,
                      source->chain_columns[s]));
    }
    return MC_OK;
}

/* A whole number for each chain of the file, or NULL. */
static int read_integers(const struct reader *reader, const struct mc_listing *listing,
                         const char *name, const int64_t **values)
{
    const struct mc_dataset *found = mc_find_dataset(listing, name);
    *values = NULL;
    if (!found || width_of(reader, found, 0) != 1 || axes_of(found).step > 0)
        return MC_OK;
    struct mc_dataset wide = *found;
    wide.type = wide.type == MC_VALUE_UNSIGNED ? wide.type : MC_VALUE_INTEGER;
    return mc_dataset_read(reader->arena, listing, &wide, (const void **)values,
                           reader->opener->err);
}

static int64_t chain_label(const struct reader *reader, size_t position)
{
    const struct mc_axis *axis = reader->chain_axis;
    double label = axis->length == reader->chains ? mc_axis_number(axis, position) : NAN;
    return fabs(label) < 0x1p53 ? (int64_t)label : (int64_t)position;
}

/* Another tool may have cut the draws or picked a step size, and left the attributes as they were.
 */
static bool was_edited(const struct reader *reader, double only_step_size)
{
    const struct mc_source *source = reader->source;
    const char *grid = mc_run_attribute(&source->header, "step_size");
    bool lost_grid =
        grid && strcmp(grid, "auto") != 0 && !reader->step_axis && isnan(only_step_size);
    return lost_grid || mc_run_count(&source->header, "draws") != reader->draws;
}

static int read_chains(const struct reader *reader, const struct mc_listing *listing)
{
    struct mc_source *source = reader->source;
    const int64_t *done, *seeds, *numbers;
    MC_TRY(read_integers(reader, listing, "draws_done", &done));
    MC_TRY(read_integers(reader, listing, "seed", &seeds));
    MC_TRY(read_integers(reader, listing, "chain_number", &numbers));
    size_t count = reader->steps * reader->chains;
    double only = mc_h5_number(reader->file, "only_step_size", NAN);
    bool edited = !done || (!source->foreign && was_edited(reader, only));
    source->foreign |= edited;
    if (!done && source->unfinished)
        return refuse(reader, "is unfinished, and has lost the count of its draws in /chain_stats");
    uint64_t seed = mc_run_count(&source->header, "seed");
    source->chains = MC_NEW(reader->arena, struct mc_source_chain, count);
    source->unfinished = false;
    for (size_t i = 0; i < count; i++) {
        if (numbers && numbers[i] < 0 && done && done[i] == 0)
            continue;
        if (done && (done[i] < 0 || (!edited && (size_t)done[i] > reader->draws)))
            return refuse(reader, "is damaged: /chain_stats/draws_done counts draws that it lacks");
        size_t step = i / reader->chains, position = i % reader->chains;
        struct mc_source_chain *chain = &source->chains[source->chain_count++];
        *chain = (struct mc_source_chain){
            .step_size = reader->step_axis            ? mc_axis_number(reader->step_axis, step)
                         : only > 0 && isfinite(only) ? only
                                                      : NAN,
            .seed = seeds ? (uint64_t)seeds[i] : seed,
            .number = numbers ? numbers[i] : chain_label(reader, position),
            .step = step,
            .position = position,
            .draws = done ? mc_smaller((size_t)done[i], reader->draws) : reader->draws,
        };
        source->unfinished |= !numbers && chain->draws < reader->draws;
    }
    return edited ? MC_OK : read_chain_stats(reader, listing);
}

/* They say nothing of a file in which another tool has cut the draws or put chains together. */
static int read_checksums(const struct reader *reader, bool sealed)
{
    const struct mc_opener *opener = reader->opener;
    struct mc_source *source = reader->source;
    if (was_edited(reader, mc_h5_number(reader->file, "only_step_size", NAN)) ||
        mc_run_count(&source->header, "chains") < reader->chains)
        return MC_OK;
    MC_SCOPED_LISTING(listing);
    MC_TRY(list(reader, "checksums", &listing));
    const struct mc_dataset *dataset = mc_find_dataset(&listing, "sums");
    const struct mc_axis *words = mc_checksum_axis(dataset, reader->steps * reader->chains);
    if (!words)
        return MC_OK;
    struct mc_strided sums;
    MC_TRY(mc_unpack(opener, &source->file, &listing, dataset, &sums));
    struct mc_located located = {reader->steps, reader->chains,         reader->draws,
                                 sealed,        reader->located->count, reader->located->arrays};
    return mc_attach_checksums(reader->arena, source, &located, &sums, words, opener->err);
}

static int read_exact(const struct reader *reader)
{
    MC_SCOPED_LISTING(listing);
    struct mc_group group;
    MC_TRY(list(reader, "exact", &listing));
    MC_TRY(mc_group_read(reader->arena, &listing, &group, reader->opener->err));
    if (group.damaged)
        return mc_fail_as_damaged(listing.path, &reader->source->header, "/exact",
                                  reader->opener->err);
    reader->source->exact = mc_exact_of_group(reader->arena, &group, reader->all_columns,
                                              reader->kept, reader->source->schema.columns);
    return MC_OK;
}

static void read_settings(struct mc_source *source)
{
    source->foreign = !mc_run_attribute(&source->header, "identity");
    source->ensemble = mc_run_count(&source->header, "ensemble");
    source->thin =
        mc_smaller(mc_larger(mc_run_count(&source->header, "thin"), 1), MC_MAX_TRANSITIONS);
    source->discarded = mc_smaller(mc_run_count(&source->header, "discarded"), MC_MAX_TRANSITIONS);
    uint64_t superchains = mc_run_count(&source->header, "superchains");
    source->superchain_size =
        superchains ? mc_run_count(&source->header, "chains") / superchains : 0;
}

/* Zeros stand for missing draws until a file is sealed. */
static bool is_unsealed(const struct mc_listing *posterior)
{
    MC_SCOPED_ID(first) = H5Dopen2(posterior->group, posterior->datasets->link, H5P_DEFAULT);
    return mc_h5_number(first, "_FillValue", NAN) == 0;
}

/* Of the values alone, in any order of the arrays. Those too large to hold count by their size. */
static int hash_group(const struct reader *reader, const char *name, uint64_t *hash)
{
    MC_SCOPED_LISTING(listing);
    MC_TRY(list(reader, name, &listing));
    for (struct mc_dataset *d = listing.datasets; d < listing.datasets + listing.count; d++) {
        MC_SCOPED_ARENA(arena);
        const void *values = &d->count;
        size_t bytes = sizeof d->count;
        if (d->readable && d->type != MC_VALUE_TEXT && d->count <= MOST_HASHED_VALUES) {
            d->type = MC_VALUE_REAL;
            bytes = d->count * sizeof(double);
            MC_TRY(mc_dataset_read(&arena, &listing, d, &values, reader->opener->err));
        }
        *hash += mc_hash(mc_hash_text(0, d->name), values, bytes);
    }
    return MC_OK;
}

/* What ArviZ records of the sampler and the target. */
static int read_provenance(const struct mc_input *input, const struct reader *reader,
                           const struct mc_listing *posterior)
{
    static const char *const groups[] = {"observed_data", "constant_data"};
    static const char library[] = "inference_library";
    mc_add_attribute(input, library,
                     mc_h5_attribute(input->scratch, posterior->group, library).text,
                     MC_ATTRIBUTE_TEXT);
    for (size_t i = 0; i < MC_COUNT(groups) && input->opener->path_count > 1; i++) {
        uint64_t hash = 0;
        MC_TRY(hash_group(reader, groups[i], &hash));
        mc_add_attribute(input, groups[i],
                         hash ? mc_sprintf(input->scratch, "%016" PRIx64, hash) : NULL,
                         MC_ATTRIBUTE_TEXT);
    }
    if (mc_find_dataset(posterior, MC_LOG_WEIGHT))
        return refuse(reader, "has weights among its variables; save it as a table");
    return MC_OK;
}

static int read_netcdf(const struct mc_input *input)
{
    const struct mc_opener *opener = input->opener;
    struct mc_source *source = input->source;
    hid_t file = input->hdf5;
    struct reader reader = {.opener = opener,
                            .arena = opener->arena,
                            .source = source,
                            .file = file,
                            .located = &(struct mc_located){0}};
    MC_TRY(mc_read_attributes(opener->arena, file, source->path, &reader.own, &source->header,
                              opener->err));
    read_settings(source);

    MC_SCOPED_LISTING(posterior);
    MC_SCOPED_LISTING(stats);
    MC_SCOPED_LISTING(chain_stats);
    MC_TRY(list(&reader, "posterior", &posterior));
    if (posterior.group < 0) /* a lone xarray Dataset */
        MC_TRY(list(&reader, "/", &posterior));
    MC_TRY(read_grid(&reader, &posterior));
    if (!reader.own)
        MC_TRY(read_provenance(input, &reader, &posterior));
    MC_TRY(select_variables(&reader, &posterior));
    MC_TRY(locate_variables(&reader, &posterior, &posterior, reader.draws,
                            &source->columns[MC_POSTERIOR]));
    MC_TRY(list(&reader, "sample_stats", &stats));
    MC_TRY(read_stats(&reader, &stats));
    if (opener->warmup)
        MC_TRY(read_warmup(&reader, &posterior, &stats));
    if (reader.own) {
        source->unfinished = is_unsealed(&posterior);
        MC_TRY(list(&reader, "chain_stats", &chain_stats));
        MC_TRY(read_exact(&reader));
        MC_TRY(mc_read_observed(opener->arena, file, source->path, source->schema.variables,
                                source->schema.variable_count, opener->err));
    }
    bool sealed =
        !source->unfinished && mc_finished_name(opener->arena, source->path) == source->path;
    MC_TRY(read_chains(&reader, &chain_stats));
    if (reader.own)
        MC_TRY(read_checksums(&reader, sealed));
    return mc_h5_check_read(source->path, opener->err);
}

const struct mc_file_format mc_netcdf_format = {.hdf5 = true, .read = read_netcdf};
