#include "hdf5/listing.h"

#include "base/size.h"
#include "base/text.h"
#include "base/variable.h"
#include "hdf5/dates.h"

#include <hdf5_hl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Deflate never does better than 1032 to 1. */
enum { MAX_COMPRESSION = 2048 };

struct scale_reference {
    hobj_ref_t address;
    size_t axis;
};

struct walk {
    struct mc_arena *arena;
    struct mc_listing *listing;
    hsize_t file_size;
    struct scale_reference *scales;             /* [listing->axis_count] */
    hobj_ref_t (*attached)[MC_MAX_STORED_AXES]; /* [listing->count] */
    struct mc_error *err;
};

void mc_listing_close(struct mc_listing *listing)
{
    mc_h5_close(&listing->group);
}

static int refuse(const struct mc_listing *listing, const char *link, const char *reason,
                  struct mc_error *err)
{
    return mc_fail(err, MC_BAD_INPUT, "%s: /%s/%s %s", listing->path, listing->name, link, reason);
}

/* NC_FILL_SHORT and so on, from netcdf.h. Single bytes have none that readers heed. */
static double default_fill(H5T_class_t class, H5T_sign_t sign, size_t bytes)
{
    if (class == H5T_FLOAT)
        return 9.9692099683868690e+36;
    if (class != H5T_INTEGER || bytes < 2 || bytes > 8)
        return 0;
    return sign == H5T_SGN_NONE ? ldexp(1, 8 * (int)bytes) - 1 : 1 - ldexp(1, 8 * (int)bytes - 1);
}

static void describe_type(hid_t id, struct mc_dataset *dataset)
{
    MC_SCOPED_ID(stored) = H5Dget_type(id);
    H5T_class_t class = H5Tget_class(stored);
    size_t bytes = H5Tget_size(stored);
    if (class == H5T_STRING)
        dataset->type = MC_VALUE_TEXT;
    else if (class == H5T_FLOAT)
        dataset->type = MC_VALUE_REAL;
    else if (class != H5T_INTEGER && class != H5T_ENUM)
        return;
    else if (bytes == 1 && (class == H5T_ENUM || H5Aexists(id, "dtype") > 0))
        dataset->type = MC_VALUE_BOOL;
    else if (H5Tget_sign(stored) == H5T_SGN_NONE)
        dataset->type = MC_VALUE_UNSIGNED;
    else
        dataset->type = bytes <= 4 ? MC_VALUE_INT32 : MC_VALUE_INTEGER;
    if (H5Aexists(id, "_FillValue") == 0)
        dataset->default_fill =
            default_fill(class, class == H5T_INTEGER ? H5Tget_sign(stored) : H5T_SGN_2, bytes);
    MC_SCOPED_ID(native) = mc_h5_type(dataset->type);
    dataset->readable = class == H5T_STRING || bytes <= sizeof(long double);
    dataset->plain = class != H5T_STRING && H5Tequal(stored, native) > 0;
}

static int describe(const struct walk *walk, hid_t id, struct mc_dataset *dataset)
{
    MC_SCOPED_ID(creation) = H5Dget_create_plist(id);
    H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_VIRTUAL || H5Pget_external_count(creation) > 0)
        return refuse(
            walk->listing, dataset->link,
            "keeps its values in other files, which are never opened; copy them in with h5repack",
            walk->err);
    MC_SCOPED_ID(space) = H5Dget_space(id);
    hsize_t shape[H5S_MAX_RANK];
    int axes = H5Sget_simple_extent_dims(space, shape, NULL);
    MC_TRY(mc_h5_check_read(walk->listing->path, walk->err));
    if (axes > MC_MAX_STORED_AXES)
        return refuse(walk->listing, dataset->link, "has too many axes", walk->err);
    dataset->axes = (size_t)axes;
    dataset->count = H5Sget_simple_extent_type(space) != H5S_NULL;
    for (size_t i = 0; i < dataset->axes; i++) {
        dataset->shape[i] = shape[i];
        dataset->count = mc_times(dataset->count, shape[i]);
    }
    describe_type(id, dataset);
    size_t bytes = mc_times(dataset->count, mc_value_bytes(dataset->type));
    dataset->offset = layout == H5D_CONTIGUOUS && bytes > 0 ? H5Dget_offset(id) : 0;
    dataset->plain &=
        layout == H5D_CONTIGUOUS && mc_plus(dataset->offset, bytes) <= walk->file_size;
    return MC_OK;
}

static void read_attached_scales(hid_t id, size_t axes, hobj_ref_t *attached)
{
    if (axes == 0 || H5Aexists(id, DIMENSION_LIST) <= 0)
        return;
    MC_SCOPED_ID(attribute) = H5Aopen(id, DIMENSION_LIST, H5P_DEFAULT);
    MC_SCOPED_ID(space) = H5Aget_space(attribute);
    MC_SCOPED_ARENA(arena);
    const struct mc_span *lists = H5Sget_simple_extent_npoints(space) == (hssize_t)axes
                                      ? mc_h5_lists(&arena, attribute, axes)
                                      : NULL;
    for (size_t i = 0; lists && i < axes; i++)
        if (mc_span_length(lists[i]) >= sizeof *attached)
            memcpy(&attached[i], lists[i].start, sizeof *attached);
}

static int read_values(struct mc_arena *arena, const struct mc_listing *listing, hid_t id,
                       const struct mc_dataset *dataset, const void **values, struct mc_error *err)
{
    if (dataset->type == MC_VALUE_TEXT) {
        *values = mc_h5_texts(arena, id, dataset->count);
    } else {
        MC_SCOPED_ID(type) = mc_h5_type(dataset->type);
        void *numbers = mc_alloc(arena, dataset->count, mc_value_bytes(dataset->type));
        H5Dread(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers);
        *values = numbers;
    }
    MC_TRY(mc_h5_check_read(listing->path, err));
    return *values ? MC_OK : refuse(listing, dataset->link, "holds text that is too long", err);
}

static int check_readable(const struct mc_listing *listing, hid_t id,
                          const struct mc_dataset *dataset, struct mc_error *err)
{
    if (!dataset->readable)
        return refuse(listing, dataset->link, "holds neither numbers nor text", err);
    MC_SCOPED_ID(creation) = H5Dget_create_plist(id);
    MC_SCOPED_ID(type) = H5Dget_type(id);
    MC_SCOPED_ID(file) = H5Iget_file_id(id);
    int filters = H5Pget_nfilters(creation);
    for (int i = 0; i < filters; i++) {
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL);
        if (filter >= H5Z_FILTER_RESERVED)
            return refuse(listing, dataset->link,
                          "needs a compression plug-in, and none is ever loaded; save it with zlib",
                          err);
    }
    hsize_t file_size = 0;
    H5Fget_filesize(file, &file_size);
    size_t stored = mc_smaller(H5Dget_storage_size(id), file_size);
    MC_TRY(mc_h5_check_read(listing->path, err));
    if (mc_times(dataset->count, H5Tget_size(type)) >
        mc_times(stored, filters ? MAX_COMPRESSION : 1))
        return refuse(listing, dataset->link, "was never fully written", err);
    return MC_OK;
}

int mc_dataset_open(const struct mc_listing *listing, const struct mc_dataset *dataset, hid_t *id,
                    struct mc_error *err)
{
    *id = H5Dopen2(listing->group, dataset->link, H5P_DEFAULT);
    return check_readable(listing, *id, dataset, err);
}

int mc_dataset_read(struct mc_arena *arena, const struct mc_listing *listing,
                    const struct mc_dataset *dataset, const void **values, struct mc_error *err)
{
    MC_SCOPED_ID(id) = H5I_INVALID_HID;
    MC_TRY(mc_dataset_open(listing, dataset, &id, err));
    return read_values(arena, listing, id, dataset, values, err);
}

static int add_scale(struct walk *walk, hid_t group, hid_t id, const struct mc_dataset *dataset)
{
    struct mc_listing *listing = walk->listing;
    struct mc_axis axis = {dataset->link, dataset->count, dataset->type, NULL};
    const char *title = mc_h5_attribute(walk->arena, id, "NAME").text;
    bool bare = title && mc_starts_with(title, MC_BARE_DIMENSION);
    if (!bare && dataset->readable && strcmp(axis.name, "draw") != 0) {
        MC_TRY(check_readable(listing, id, dataset, walk->err));
        MC_TRY(read_values(walk->arena, listing, id, dataset, &axis.labels, walk->err));
        mc_label_dates(walk->arena, mc_h5_attribute(walk->arena, id, "units").text,
                       mc_h5_attribute(walk->arena, id, "calendar").text, &axis);
    }
    size_t index = listing->axis_count++;
    listing->axes = mc_grow(walk->arena, listing->axes, index, sizeof axis);
    listing->axes[index] = axis;
    walk->scales = mc_grow(walk->arena, walk->scales, index, sizeof *walk->scales);
    walk->scales[index].axis = index;
    H5Rcreate(&walk->scales[index].address, group, axis.name, H5R_OBJECT, H5I_INVALID_HID);
    return MC_OK;
}

static int add_link(struct walk *walk, hid_t group, const struct mc_member *member, bool in_root)
{
    const char *link = member->name;
    struct mc_listing *listing = walk->listing;
    if (member->elsewhere)
        return in_root
                   ? MC_OK
                   : refuse(listing, link, "is a link, and links are never followed", walk->err);
    MC_SCOPED_ID(id) = H5Oopen(group, link, H5P_DEFAULT);
    if (H5Iget_type(id) != H5I_DATASET)
        return mc_h5_check_read(listing->path, walk->err);
    const char *class = mc_h5_attribute(walk->arena, id, "CLASS").text;
    bool scale = class && strcmp(class, DIMENSION_SCALE_CLASS) == 0;
    if (in_root && !scale)
        return MC_OK;
    struct mc_dataset dataset = {.link = link};
    MC_TRY(describe(walk, id, &dataset));
    if (scale)
        return add_scale(walk, group, id, &dataset);
    const char *original = mc_h5_attribute(walk->arena, id, "original_name").text;
    static const char not_a_coordinate[] = "_nc4_non_coord_"; /* it shares a dimension's name */
    size_t prefix = mc_starts_with(link, not_a_coordinate) ? strlen(not_a_coordinate) : 0;
    dataset.name = original ? original : link + prefix;
    if (H5Aexists(id, "_Unsigned") > 0 || (H5Aexists(id, "missing_value") > 0 &&
                                           !mc_h5_attribute(walk->arena, id, "missing_value").text))
        return refuse(
            listing, link,
            "is encoded with _Unsigned or several missing values; save it as plain numbers",
            walk->err);
    dataset.packing = (struct mc_packing){.scale = mc_h5_number(id, "scale_factor", 1),
                                          .offset = mc_h5_number(id, "add_offset", 0),
                                          .fill = mc_h5_number(id, "_FillValue", NAN),
                                          .missing = mc_h5_number(id, "missing_value", NAN)};
    dataset.derived = H5Aexists(id, "derived") > 0;
    dataset.generated = (uint32_t)fmin(fmax(mc_h5_number(id, "generated", 0), 0), INT32_MAX);
    dataset.bounds = (struct mc_bounds){mc_h5_number(id, "lower", -INFINITY),
                                        mc_h5_number(id, "upper", INFINITY)};
    /* Other tools may use these names for something else. */
    double span = dataset.bounds.upper - dataset.bounds.lower;
    bool bounded = span > 0 && isfinite(span);
    dataset.integer = bounded && H5Aexists(id, "integer") > 0;
    dataset.periodic = bounded && H5Aexists(id, "periodic") > 0;
    struct mc_attribute count = mc_h5_attribute(walk->arena, id, "count");
    dataset.counted_by = count.type == MC_ATTRIBUTE_TEXT ? count.text : NULL;
    dataset.ordered = H5Aexists(id, "ordered") > 0;
    dataset.fixed = (unsigned)fmin(fmax(mc_h5_number(id, "fixed_elements", 0), 0), MC_FIXED_ALL);
    if (H5Aexists(id, "correlation_factor") > 0)
        dataset.fixed = MC_CORRELATION_FACTOR;
    dataset.has_scales = H5Aexists(id, DIMENSION_LIST) > 0;
    size_t index = listing->count++;
    listing->datasets = mc_grow(walk->arena, listing->datasets, index, sizeof dataset);
    listing->datasets[index] = dataset;
    walk->attached = mc_grow(walk->arena, walk->attached, index, sizeof *walk->attached);
    read_attached_scales(id, dataset.axes, walk->attached[index]);
    return mc_h5_check_read(listing->path, walk->err);
}

static int add_links(struct walk *walk, hid_t group, bool in_root)
{
    struct mc_members links = mc_h5_links(walk->arena, group);
    MC_TRY(mc_h5_check_read(walk->listing->path, walk->err));
    for (size_t i = 0; i < links.count; i++)
        MC_TRY(add_link(walk, group, &links.members[i], in_root));
    return MC_OK;
}

static int by_address(const void *a, const void *b)
{
    hobj_ref_t first = ((const struct scale_reference *)a)->address;
    hobj_ref_t second = ((const struct scale_reference *)b)->address;
    return (first > second) - (first < second);
}

/* True if every attached scale is known. */
static bool resolve_scales(struct walk *walk)
{
    struct mc_listing *listing = walk->listing;
    if (listing->axis_count == 0)
        return false;
    bool all = true;
    qsort(walk->scales, listing->axis_count, sizeof *walk->scales, by_address);
    for (size_t d = 0; d < listing->count; d++)
        for (size_t i = 0; i < listing->datasets[d].axes; i++) {
            struct scale_reference key = {.address = walk->attached[d][i]};
            const struct scale_reference *found =
                bsearch(&key, walk->scales, listing->axis_count, sizeof key, by_address);
            listing->datasets[d].axis[i] = found ? &listing->axes[found->axis] : NULL;
            all &= found != NULL;
        }
    return all;
}

int mc_list_group(struct mc_arena *arena, hid_t file, const char *path, const char *name,
                  struct mc_listing *listing, struct mc_error *err)
{
    *listing = (struct mc_listing){.path = path, .name = name, .group = H5I_INVALID_HID};
    listing->datasets = MC_NEW(arena, struct mc_dataset, 0);
    H5L_info_t link = {.type = H5L_TYPE_HARD};
    bool root = strcmp(name, "/") == 0;
    listing->name = root ? "." : name;
    if (!root && (H5Lexists(file, name, H5P_DEFAULT) <= 0 ||
                  H5Lget_info(file, name, &link, H5P_DEFAULT) < 0))
        return mc_h5_check_read(path, err);
    if (link.type != H5L_TYPE_HARD)
        return refuse(listing, "", "is a link, and links are never followed", err);
    listing->group = H5Gopen2(file, name, H5P_DEFAULT);
    struct walk walk = {.arena = arena, .listing = listing, .err = err};
    H5Fget_filesize(file, &walk.file_size);
    MC_TRY(add_links(&walk, listing->group, false));
    if (!resolve_scales(&walk) && !root) { /* a netCDF group may use its parent's dimensions */
        MC_TRY(add_links(&walk, file, true));
        resolve_scales(&walk);
    }
    return mc_h5_check_read(path, err);
}

const struct mc_dataset *mc_find_dataset(const struct mc_listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (strcmp(listing->datasets[i].name, name) == 0)
            return &listing->datasets[i];
    return NULL;
}

bool mc_has_lost_scale(const struct mc_dataset *dataset)
{
    for (size_t i = 0; dataset->has_scales && i < dataset->axes; i++)
        if (!dataset->axis[i] || dataset->axis[i]->length != dataset->shape[i])
            return true;
    return false;
}

int mc_find_axis(const struct mc_dataset *dataset, const char *name)
{
    for (size_t i = 0; i < dataset->axes; i++)
        if (dataset->axis[i] && strcmp(dataset->axis[i]->name, name) == 0)
            return (int)i;
    return -1;
}

struct mc_draw_stat mc_dataset_as_stat(const struct mc_dataset *dataset)
{
    struct mc_draw_stat stat = {dataset->name, MC_STAT_INTEGER};
    if (dataset->type == MC_VALUE_REAL)
        stat.type = MC_STAT_REAL;
    else if (dataset->type == MC_VALUE_BOOL)
        stat.type = MC_STAT_BOOL;
    return stat;
}

struct mc_variable mc_variable_of(const struct mc_dataset *dataset)
{
    return (struct mc_variable){.name = dataset->name,
                                .size = 1,
                                .derived = dataset->derived,
                                .generated = dataset->generated,
                                .ordered = dataset->ordered,
                                .integer = dataset->integer,
                                .periodic = dataset->periodic,
                                .count = dataset->counted_by,
                                .bounds = dataset->bounds,
                                .fixed = dataset->fixed};
}
