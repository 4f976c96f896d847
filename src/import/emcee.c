/* emcee's HDFBackend: a group with chain[step][walker][parameter] and log_prob[step][walker], of
 * which the first `iteration` steps are written, and accepted[walker]. Walkers become chains. */
#include "base/size.h"
#include "base/stop.h"
#include "hdf5/listing.h"
#include "import/format.h"

enum { BLOCK_BYTES = 2 << 20, AMPLE_STEPS = 256 };

/* The groups that have emcee's attributes. Its own default comes first. */
static size_t find_ensembles(const struct mc_input *input, const char **name)
{
    struct mc_members links = mc_h5_links(input->scratch, input->hdf5);
    size_t count = 0;
    for (const struct mc_member *m = links.members; m && m < links.members + links.count; m++)
        if (!m->elsewhere && H5Aexists_by_name(input->hdf5, m->name, "nwalkers", H5P_DEFAULT) > 0 &&
            (count++ == 0 || strcmp(m->name, "mcmc") == 0))
            *name = m->name;
    return count;
}

static bool recognises(const struct mc_input *input)
{
    const char *name;
    return H5Lexists(input->hdf5, "posterior", H5P_DEFAULT) == 0 && find_ensembles(input, &name);
}

/* Copies these elements of the dataset's first steps to the spool, as [walker][step][element]. */
static int transpose(const struct mc_input *input, const struct mc_listing *listing,
                     struct mc_dataset dataset, size_t steps, const size_t *elements, size_t count,
                     struct mc_column **columns)
{
    MC_SCOPED_ARENA(arena);
    MC_SCOPED_ID(id) = H5I_INVALID_HID;
    const struct mc_opener *opener = input->opener;
    size_t walkers = dataset.shape[1], width = dataset.axes > 2 ? dataset.shape[2] : 1;
    dataset.count = mc_times(mc_times(steps, walkers), width);
    MC_TRY(mc_dataset_open(listing, &dataset, &id, opener->err));
    struct mc_strided *array = MC_NEW(opener->arena, struct mc_strided, 1);
    *array = (struct mc_strided){.bytes = opener->spool,
                                 .type = MC_VALUE_REAL,
                                 .chain_stride = steps * count,
                                 .draw_stride = count};
    *columns = MC_NEW(opener->arena, struct mc_column, count);
    for (size_t i = 0; i < count; i++)
        (*columns)[i] = (struct mc_column){array, i};
    size_t row_bytes = count * sizeof(double);
    MC_TRY(
        mc_spill_extend(opener->spool, walkers * steps * row_bytes, &array->offset, opener->err));

    size_t room = BLOCK_BYTES / sizeof(double);
    size_t at_once =
        mc_smaller(mc_larger(room / (walkers * width), 1), mc_smaller(steps, AMPLE_STEPS));
    double *block = mc_buffer(&arena, at_once * walkers * width, sizeof *block);
    double *rows = mc_buffer(&arena, at_once, row_bytes);
    MC_SCOPED_ID(stored) = H5Dget_space(id);
    for (size_t first = 0; first < steps; first += at_once) {
        MC_TRY(mc_check_stop(opener->err));
        hsize_t start[] = {first, 0, 0};
        hsize_t shape[] = {mc_smaller(at_once, steps - first), walkers, width};
        MC_SCOPED_ID(held) = H5Screate_simple((int)dataset.axes, shape, NULL);
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, shape, NULL);
        H5Dread(id, H5T_NATIVE_DOUBLE, held, stored, H5P_DEFAULT, block);
        MC_TRY(mc_h5_check_read(listing->path, opener->err));
        for (size_t walker = 0; walker < walkers; walker++) {
            for (size_t step = 0; step < shape[0]; step++)
                for (size_t i = 0; i < count; i++)
                    rows[step * count + i] = block[(step * walkers + walker) * width + elements[i]];
            MC_TRY(mc_spill_write(opener->spool,
                                  array->offset + (walker * steps + first) * row_bytes, rows,
                                  shape[0] * row_bytes, opener->err));
        }
    }
    return MC_OK;
}

static bool has_shape(const struct mc_dataset *dataset, size_t axes, double steps, size_t walkers)
{
    return dataset && dataset->type == MC_VALUE_REAL && dataset->axes == axes &&
           (double)dataset->shape[0] >= steps && dataset->shape[1] == walkers;
}

static int describe_walkers(const struct mc_input *input, const struct mc_listing *listing,
                            size_t walkers, size_t steps)
{
    struct mc_arena *arena = input->opener->arena;
    struct mc_source *source = input->source;
    const struct mc_dataset *accepted = mc_find_dataset(listing, "accepted");
    double *moves = NULL;
    if (accepted && accepted->type == MC_VALUE_REAL && accepted->count == walkers)
        MC_TRY(
            mc_dataset_read(arena, listing, accepted, (const void **)&moves, input->opener->err));
    source->chains = MC_NEW(arena, struct mc_source_chain, source->chain_count = walkers);
    for (size_t i = 0; i < walkers; i++) {
        source->chains[i] =
            (struct mc_source_chain){NAN, .number = (int64_t)i, .position = i, .draws = steps};
        if (moves)
            moves[i] /= (double)steps;
    }
    source->acceptances = moves;
    source->ensemble = true;
    mc_add_attribute(input, "sampler", "emcee", MC_ATTRIBUTE_TEXT);
    return MC_OK;
}

static int read_emcee(const struct mc_input *input)
{
    const struct mc_opener *opener = input->opener;
    struct mc_source *source = input->source;
    const char *name = "mcmc";
    if (find_ensembles(input, &name) > 1)
        mc_note("%s holds several ensembles; only %.100s is read", source->path, name);
    MC_SCOPED_LISTING(listing);
    MC_TRY(mc_list_group(input->scratch, input->hdf5, source->path, name, &listing, opener->err));
    const struct mc_dataset *chain = mc_find_dataset(&listing, "chain");
    const struct mc_dataset *lp = mc_find_dataset(&listing, "log_prob");
    double iteration = mc_h5_number(listing.group, "iteration", NAN);
    size_t walkers = chain ? chain->shape[1] : 0;
    if (!has_shape(chain, 3, iteration, walkers) || !has_shape(lp, 2, iteration, walkers) ||
        walkers - 1 >= MC_MAX_CHAINS || chain->shape[2] - 1 >= MC_MAX_COLUMNS ||
        !(iteration >= 0 && iteration < MC_MAX_TRANSITIONS))
        return mc_fail(opener->err, MC_BAD_INPUT,
                       "%s is emcee's, but its chain and log_prob lack the steps that it counts",
                       source->path);
    size_t steps = (size_t)iteration;
    if (steps == 0)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s is emcee's, and has no steps yet",
                       source->path);
    MC_TRY(
        transpose(input, &listing, *lp, steps, &(size_t){0}, 1, &source->columns[MC_SAMPLE_STATS]));
    source->stats = MC_NEW(opener->arena, struct mc_draw_stat, source->stat_count = 1);
    source->stats->name = "lp";
    struct mc_variable x = {"x", .axes = 1, .shape = {chain->shape[2]}, .size = chain->shape[2]};
    mc_schema_add(opener->arena, &source->schema, &x, mc_counted_axes(opener->arena, &x, 1));
    const size_t *kept = mc_schema_select(opener->arena, &source->schema, &opener->filter);
    MC_TRY(transpose(input, &listing, *chain, steps, kept, source->schema.columns,
                     &source->columns[MC_POSTERIOR]));
    return describe_walkers(input, &listing, walkers, steps);
}

const struct mc_file_format mc_emcee_format = {
    .hdf5 = true, .recognises = recognises, .read = read_emcee};
