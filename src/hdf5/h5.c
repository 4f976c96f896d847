#include "hdf5/h5.h"

#include "base/guard.h"
#include "base/io.h"
#include "base/size.h"
#include "base/space.h"
#include "base/text.h"
#include "hdf5/heap.h"
#include "hdf5/library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIXED_TEXT = 1 << 16, ROOT_LINKS = 24, ROOT_LINK_LENGTH = 24, EMPTY_FILE_BYTES = 4096 };

static char failure[256];

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *unused)
{
    (void)unused;
    if (depth > 0 || *failure)
        return 0;
    const char *text = error->desc && *error->desc ? error->desc : "unknown cause";
    const char *code = strstr(text, "errno = ");
    if (code)
        text = strerror((int)strtol(code + strlen("errno = "), NULL, 10));
    snprintf(failure, sizeof failure, "%.*s", (int)strcspn(text, "\n"), text);
    return 0;
}

static herr_t remember_failure(hid_t stack, void *unused)
{
    return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_innermost, unused);
}

int mc_h5_check_read(const char *path, struct mc_error *err)
{
    if (!*failure)
        return MC_OK;
    if (strstr(failure, "bad version number"))
        return mc_fail(
            err, MC_BAD_INPUT,
            "%s seems to be written by a newer HDF5 than this mcsweep's %d.%d (%s); save it "
            "without libver='latest'",
            path, H5_VERS_MAJOR, H5_VERS_MINOR, failure);
    return mc_fail(err, MC_BAD_INPUT, "%s is damaged or cannot be read (%s)", path, failure);
}

int mc_h5_check_write(const char *path, struct mc_error *err)
{
    return *failure ? mc_fail(err, MC_FAILED, "cannot write %s: %s", path, failure) : MC_OK;
}

void mc_h5_close(hid_t *id)
{
    if (*id >= 0)
        H5Idec_ref(*id);
    *id = H5I_INVALID_HID;
}

void mc_h5_skip_cleanup(void)
{
    H5dont_atexit();
}

void mc_h5_start(void)
{
    H5open();
}

/* As the program had them. */
static struct {
    bool saved;
    H5E_auto2_t on_error;
    void *error_context;
    unsigned plugins;
} program;

void mc_h5_restore(void)
{
    if (!program.saved)
        return;
    mc_heap_forget_type();
    H5PLset_loading_state(program.plugins);
    H5Eset_auto2(H5E_DEFAULT, program.on_error, program.error_context);
    program.saved = false;
}

static hid_t access_properties(void)
{
    if (!program.saved) {
        H5Eget_auto2(H5E_DEFAULT, &program.on_error, &program.error_context);
        H5PLget_loading_state(&program.plugins);
        program.saved = true;
    }
    H5Eset_auto2(H5E_DEFAULT, remember_failure, NULL);
    H5PLset_loading_state(0);
    *failure = '\0';
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    H5Pset_sieve_buf_size(access, 0);
    /* With locks, a reader would shut out the writer. */
    H5Pset_file_locking(access, false, true);
    return access;
}

/* Later formats flag a file as open for writing, and a kill would leave that flag set. */
static hid_t writing_properties(void)
{
    hid_t access = access_properties();
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    H5Pset_alignment(access, 65536, 4096);
    return access;
}

/* The signature follows any user block, whose size is a power of two from 512. */
static off_t find_superblock(int fd)
{
    char start[8];
    for (off_t at = 0; mc_read_at(fd, start, sizeof start, (uint64_t)at); at = at ? 2 * at : 512)
        if (!memcmp(start, "\x89HDF\r\n\x1A\n", sizeof start))
            return at;
    return -1;
}

bool mc_is_hdf5(int fd)
{
    return find_superblock(fd) >= 0;
}

int mc_h5_open(const char *path, unsigned flags, hid_t *file, struct mc_error *err)
{
    bool writing = flags == H5F_ACC_RDWR;
    MC_SCOPED_ID(access) = writing ? writing_properties() : access_properties();
    *file = H5Fopen(path, flags, access);
    return writing ? mc_h5_check_write(path, err) : mc_h5_check_read(path, err);
}

hid_t mc_h5_properties(hid_t class)
{
    const unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    hid_t creation = H5Pcreate(class);
    H5Pset_obj_track_times(creation, false);
    H5Pset_attr_creation_order(creation, ordered);
    if (class != H5P_DATASET_CREATE)
        H5Pset_link_creation_order(creation, ordered);
    return creation;
}

/* HDF5 zeroes its buffers for each conversion, and their default is a megabyte. */
hid_t mc_h5_transfer(void)
{
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(transfer, 1 << 15, NULL, NULL);
    return transfer;
}

/* A file that HDF5 fails to close stays half open, and crashes the program when it exits. So the
 * room is tried first. */
static int try_room(const char *path, size_t bytes, struct mc_error *err)
{
    MC_SCOPED_FD(fd) = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return mc_fail(err, MC_FAILED, "cannot write %s: %s", path, strerror(errno));
    MC_TRY(mc_space_check(path, bytes, err));
    return mc_space_reserve(fd, path, 0, bytes, err);
}

int mc_h5_create(const char *path, size_t bytes, hid_t *file, struct mc_error *err)
{
    MC_TRY(try_room(path, mc_larger(bytes, EMPTY_FILE_BYTES), err));
    MC_SCOPED_ID(access) = writing_properties();
    MC_SCOPED_ID(creation) = mc_h5_properties(H5P_FILE_CREATE);
    /* The root's header holds only links, with room to spare: adding one later is one write. */
    H5Pset_attr_phase_change(creation, 0, 0);
    H5Pset_link_phase_change(creation, ROOT_LINKS, ROOT_LINKS);
    H5Pset_est_link_info(creation, ROOT_LINKS, ROOT_LINK_LENGTH);
    *file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    return mc_h5_check_write(path, err);
}

int mc_h5_descriptor(hid_t file)
{
    void *handle = NULL;
    return H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) < 0 ? -1 : *(int *)handle;
}

int mc_h5_sync(hid_t file, const char *path, struct mc_error *err)
{
    MC_TRY(mc_h5_check_write(path, err));
    H5Fflush(file, H5F_SCOPE_LOCAL);
    MC_TRY(mc_h5_check_write(path, err));
    return mc_space_sync(mc_h5_descriptor(file), path, err);
}

hid_t mc_h5_type(enum mc_value_type type)
{
    const hid_t native[] = {
        [MC_VALUE_REAL] = H5T_NATIVE_DOUBLE, [MC_VALUE_INTEGER] = H5T_NATIVE_INT64,
        [MC_VALUE_TEXT] = H5T_C_S1,          [MC_VALUE_UNSIGNED] = H5T_NATIVE_UINT64,
        [MC_VALUE_INT32] = H5T_NATIVE_INT32, [MC_VALUE_BOOL] = H5T_NATIVE_INT8,
    };
    hid_t copy = H5Tcopy(native[type]);
    if (type == MC_VALUE_TEXT) {
        H5Tset_size(copy, H5T_VARIABLE);
        H5Tset_cset(copy, H5T_CSET_UTF8);
    }
    return copy;
}

size_t mc_value_bytes(enum mc_value_type type)
{
    return type == MC_VALUE_BOOL ? 1 : type == MC_VALUE_INT32 ? 4 : 8;
}

void mc_h5_set_values(hid_t object, const char *name, hid_t type, size_t count, const void *values)
{
    hsize_t length = count;
    MC_SCOPED_ID(space) = H5Screate_simple(count > 0, &length, NULL);
    MC_SCOPED_ID(attribute) = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, values);
}

void mc_h5_set(hid_t object, const char *name, enum mc_value_type type, const void *value)
{
    MC_SCOPED_ID(stored) = mc_h5_type(type);
    mc_h5_set_values(object, name, stored, 0, value);
}

void mc_h5_set_attribute(hid_t object, const struct mc_attribute *attribute)
{
    if (attribute->type == MC_ATTRIBUTE_COUNT) {
        uint64_t count = strtoull(attribute->text, NULL, 10);
        mc_h5_set(object, attribute->name, MC_VALUE_UNSIGNED, &count);
    } else if (attribute->type == MC_ATTRIBUTE_REAL) {
        double real = strtod(attribute->text, NULL);
        mc_h5_set(object, attribute->name, MC_VALUE_REAL, &real);
    } else {
        mc_h5_set(object, attribute->name, MC_VALUE_TEXT, &attribute->text);
    }
}

struct collector {
    struct mc_arena *arena;
    struct mc_members found;
    struct mc_member next;
    int status;
    struct mc_error err;
};

static int keep_member(void *collector, struct mc_error *unused)
{
    (void)unused;
    struct collector *all = collector;
    struct mc_members *found = &all->found;
    found->members = mc_grow(all->arena, found->members, found->count, sizeof *found->members);
    all->next.name = mc_strdup(all->arena, all->next.name);
    found->members[found->count++] = all->next;
    return MC_OK;
}

/* Guarded, since HDF5 could not clean up if the stack were unwound through it. */
static herr_t collect(struct collector *all, const char *name, int64_t order, bool elsewhere)
{
    all->next = (struct mc_member){name, order, elsewhere};
    return all->status = mc_guarded(keep_member, all, &all->err);
}

static herr_t collect_link(hid_t group, const char *name, const H5L_info_t *info, void *all)
{
    (void)group;
    return collect(all, name, info->corder_valid ? info->corder : 0, info->type != H5L_TYPE_HARD);
}

static herr_t collect_attribute(hid_t object, const char *name, const H5A_info_t *info, void *all)
{
    (void)object;
    return collect(all, name, info->corder_valid ? info->corder : 0, false);
}

static int by_order(const void *first, const void *second)
{
    const struct mc_member *a = first, *b = second;
    return a->order != b->order ? (a->order > b->order) - (a->order < b->order)
                                : strcmp(a->name, b->name);
}

/* HDF5 1.10 can sort them itself, but then crashes where it meets damage. */
static struct mc_members sorted(const struct collector *all)
{
    if (all->status != MC_OK)
        mc_abandon(all->status, all->err.message);
    struct mc_members found = all->found;
    if (found.count > 0)
        qsort(found.members, found.count, sizeof *found.members, by_order);
    return found;
}

struct mc_members mc_h5_links(struct mc_arena *arena, hid_t group)
{
    struct collector all = {.arena = arena};
    H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, collect_link, &all);
    return sorted(&all);
}

struct mc_members mc_h5_attributes(struct mc_arena *arena, hid_t object)
{
    struct collector all = {.arena = arena};
    /* HDF5 does not call the error handler for this one. */
    if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, collect_attribute, &all) < 0)
        remember_failure(H5E_DEFAULT, NULL);
    return sorted(&all);
}

static bool read_all(hid_t object, hid_t type, hid_t transfer, void *values)
{
    if (H5Iget_type(object) == H5I_ATTR)
        return H5Aread(object, type, values) >= 0;
    return H5Dread(object, type, H5S_ALL, H5S_ALL, transfer, values) >= 0;
}

const struct mc_span *mc_h5_lists(struct mc_arena *arena, hid_t object, size_t count)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_heap_id *ids = MC_NEW(&scratch, struct mc_heap_id, count);
    MC_SCOPED_ID(transfer) = mc_h5_transfer();
    if (!read_all(object, mc_heap_id_type(), transfer, ids))
        return NULL;
    MC_SCOPED_ID(file) = H5Iget_file_id(object);
    int fd = mc_h5_descriptor(file);
    const struct mc_span *lists =
        mc_heap_read(arena, fd, (uint64_t)find_superblock(fd), ids, count);
    if (!lists && !*failure)
        strcpy(failure, "bad heap of strings");
    return lists;
}

const char **mc_h5_texts(struct mc_arena *arena, hid_t object, size_t count)
{
    MC_SCOPED_ARENA(scratch);
    MC_SCOPED_ID(type) =
        H5Iget_type(object) == H5I_ATTR ? H5Aget_type(object) : H5Dget_type(object);
    const char **texts = MC_NEW(arena, const char *, count);
    if (H5Tis_variable_str(type) > 0) {
        const struct mc_span *lists = mc_h5_lists(arena, object, count);
        for (size_t i = 0; lists && i < count; i++)
            texts[i] = lists[i].start;
        return lists ? texts : NULL;
    }
    size_t width = H5Tget_size(type);
    char *stored = width <= MAX_FIXED_TEXT ? mc_alloc(&scratch, count, width) : NULL;
    if (!stored || !read_all(object, type, H5P_DEFAULT, stored))
        return NULL;
    for (size_t i = 0; i < count; i++)
        texts[i] =
            mc_span_copy(arena, (struct mc_span){stored + i * width, stored + (i + 1) * width});
    return texts;
}

struct mc_attribute mc_h5_attribute(struct mc_arena *arena, hid_t object, const char *name)
{
    struct mc_attribute found = {.name = name};
    if (H5Aexists(object, name) <= 0)
        return found;
    MC_SCOPED_ID(attribute) = H5Aopen(object, name, H5P_DEFAULT);
    MC_SCOPED_ID(space) = H5Aget_space(attribute);
    MC_SCOPED_ID(type) = H5Aget_type(attribute);
    if (H5Sget_simple_extent_npoints(space) != 1)
        return found;
    H5T_class_t class = H5Tget_class(type);
    uint64_t count;
    double real;
    if (class == H5T_STRING) {
        const char **texts = mc_h5_texts(arena, attribute, 1);
        found.text = texts ? texts[0] : NULL;
    } else if (class == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE) {
        found.type = MC_ATTRIBUTE_COUNT;
        if (read_all(attribute, H5T_NATIVE_UINT64, H5P_DEFAULT, &count))
            found.text = mc_sprintf(arena, "%" PRIu64, count);
    } else if (class == H5T_INTEGER || class == H5T_FLOAT) {
        found.type = MC_ATTRIBUTE_REAL;
        if (read_all(attribute, H5T_NATIVE_DOUBLE, H5P_DEFAULT, &real))
            found.text = mc_strdup(arena, mc_text_of_number(real).text);
    }
    return found;
}

double mc_h5_number(hid_t object, const char *name, double otherwise)
{
    MC_SCOPED_ARENA(arena);
    struct mc_attribute found = mc_h5_attribute(&arena, object, name);
    return found.text && found.type != MC_ATTRIBUTE_TEXT ? strtod(found.text, NULL) : otherwise;
}
