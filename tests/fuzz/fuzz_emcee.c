/* emcee's back end. HDF5 parses the bytes of a file, so the input is the contents of a sound one: a
 * line "@NAME NUMBER" is an attribute, "/NAME" begins a group, and "NAME TYPE CHUNK LENGTHS..." is
 * a dataset, which is left unwritten if its chunks have a negative length. */
#include "chains.h"
#include "fuzz.h"

#include "base/size.h"
#include "hdf5/h5.h"
#include "input/span.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINES = 16, MOST_AXES = 4, MOST_VALUES = 4096 };

static hid_t type_named(char letter)
{
    return letter == 'd'   ? H5T_NATIVE_DOUBLE
           : letter == 'f' ? H5T_NATIVE_FLOAT
           : letter == 'i' ? H5T_NATIVE_INT64
           : letter == 'b' ? H5T_NATIVE_INT8
                           : H5T_C_S1;
}

static void add_attribute(hid_t group, const char *name, double number)
{
    MC_SCOPED_ID(space) = H5Screate(H5S_SCALAR);
    MC_SCOPED_ID(id) = H5Acreate2(group, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(id, H5T_NATIVE_DOUBLE, &number);
}

static void add_dataset(hid_t group, const char *name, char *words)
{
    static double values[MOST_VALUES];
    hid_t type = type_named(*words);
    long chunk = strtol(words + (*words != '\0'), &words, 10) % 64;
    hsize_t shape[MOST_AXES], chunks[MOST_AXES];
    size_t axes = 0, count = 1;
    for (char *end; axes < MOST_AXES; words = end, axes++) {
        shape[axes] = strtoull(words, &end, 10);
        if (end == words)
            break;
        chunks[axes] = mc_larger(1, mc_smaller((size_t)labs(chunk), shape[axes]));
        count = mc_times(count, shape[axes]);
    }
    if (count > MOST_VALUES)
        return;
    MC_SCOPED_ID(space) = H5Screate_simple((int)axes, shape, NULL);
    MC_SCOPED_ID(creation) = H5Pcreate(H5P_DATASET_CREATE);
    if (chunk && axes)
        H5Pset_chunk(creation, (int)axes, chunks);
    MC_SCOPED_ID(id) = H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(i * i % 101);
    if (chunk >= 0)
        H5Dwrite(id, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
}

static void write_file(const char *path, char *text)
{
    MC_SCOPED_ID(file) = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const char *group_name = "/";
    for (size_t line = 0; text && line < MOST_LINES; line++) {
        char *words = strsep(&text, "\n"), *name = strsep(&words, " ");
        if (*name == '/') {
            group_name = name;
            H5Gclose(H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        }
        MC_SCOPED_ID(group) = H5Gopen2(file, group_name, H5P_DEFAULT);
        if (words && *name == '@')
            add_attribute(group, name + 1, strtod(words, NULL));
        else if (words)
            add_dataset(group, name, words);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    MC_SCOPED_ARENA(arena);
    const char *path = mc_sprintf(&arena, "/dev/shm/mcsweep-fuzz-%d.h5", (int)getpid());
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    write_file(path, mc_span_copy(&arena, (struct mc_span){(const char *)bytes,
                                                           (const char *)bytes + size}));
    struct mc_selection selection = {.variables = (const char *[]){"x[2]"},
                                     .variable_count = size % 4 == 0,
                                     .discard_share = size % 4 == 1 ? 0.3 : 0,
                                     .thin = 1 + size % 3,
                                     .memory = size % 2 ? 1 << 10 : 1 << 20};
    MC_SCOPED_RUNS(runs);
    fuzz_open_chains(path, &selection, &runs);
    unlink(path);
    return 0;
}
