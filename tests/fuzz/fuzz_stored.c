/* What a run file says about itself. HDF5's checksums would refuse changed bytes, so the input is
 * the contents of a sound file: lines NAME=TEXT become attributes, and the bytes after an empty
 * line become draws_done, the chains' statistics and the draws. */
#include "chains.h"
#include "fuzz.h"

#include "base/io.h"
#include "base/size.h"
#include "hdf5/h5.h"
#include "input/span.h"
#include "reduce/reduce.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEPS = 2, CHAINS = 4, DRAWS = 14, MOST_ATTRIBUTES = 12, LONGEST_NAME = 40 };

static const struct mc_run_shape shape = {
    .steps = STEPS,
    .step_sizes = (const double[]){1, 2},
    .chains = CHAINS,
    .draws = DRAWS,
    .variable_count = 1,
    .variables = &(const struct mc_variable){.name = "m", .size = 1},
    .draw_stat_count = 2,
    .draw_stats = (const struct mc_draw_stat[]){{"lp", MC_STAT_REAL}, {"accepted", MC_STAT_BOOL}},
    .chain_stat_count = 3,
    .chain_stats =
        (const struct mc_chain_stat[]){{"transitions", 0}, {"evaluations", 0}, {"start", 1}},
    .record_words = 4,
};

/* Returns where the lines end. */
static const char *take_attributes(struct mc_arena *arena, struct mc_span text,
                                   struct mc_run_header *header)
{
    struct mc_attribute *attributes = MC_NEW(arena, struct mc_attribute, MOST_ATTRIBUTES);
    header->attributes = attributes;
    for (const char *end; (end = memchr(text.start, '\n', mc_span_length(text)));) {
        char *name = mc_span_copy(arena, (struct mc_span){text.start, end});
        char *equals = strchr(name, '=');
        text.start = end + 1;
        if (!equals || equals == name || equals > name + LONGEST_NAME ||
            header->attribute_count == MOST_ATTRIBUTES)
            break;
        *equals = '\0';
        attributes[header->attribute_count++] =
            (struct mc_attribute){name, equals + 1, MC_ATTRIBUTE_TEXT};
    }
    return text.start;
}

/* Each byte is one value, of any size. */
static void fill(int fd, uint64_t offset, size_t count, struct mc_span *rest)
{
    for (size_t i = 0; i < count && rest->start < rest->end; i++) {
        uint64_t bits = (uint64_t)*rest->start++ << 56 | (uint64_t)(i % 16) << 52;
        mc_write_at(fd, &bits, sizeof bits, offset + i * sizeof bits);
    }
}

/* As in a file of release 0.1.0, since no made-up draws would match them. */
static bool drop_checksums(const char *path)
{
    struct mc_error err;
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    return mc_h5_open(path, H5F_ACC_RDWR, &file, &err) == MC_OK &&
           H5Ldelete(file, "checksums", H5P_DEFAULT) >= 0;
}

static void write_file(struct mc_arena *arena, const char *path, struct mc_span text)
{
    struct mc_error err;
    struct mc_run_header header = {.shape = shape};
    struct mc_run_offsets offsets;
    text.start = take_attributes(arena, text, &header);
    if (mc_run_file_create(path, &header, NULL, &err) != MC_OK || !drop_checksums(path) ||
        mc_run_file_inspect(arena, path, &header, &offsets, &err) != MC_OK)
        abort();
    MC_SCOPED_FD(fd) = open(path, O_WRONLY | O_CLOEXEC);
    size_t chains = (size_t)STEPS * CHAINS;
    for (size_t i = 0; i < chains; i++) {
        int64_t done = text.start < text.end ? (signed char)*text.start++ - 'a' : DRAWS;
        mc_write_at(fd, &done, sizeof done, offsets.draws_done + i * sizeof done);
    }
    for (size_t stat = 0; stat < shape.chain_stat_count; stat++)
        fill(fd, offsets.chain_stats[stat], chains, &text);
    for (size_t array = 0; array < 2; array++)
        fill(fd, offsets.draws[array], chains * DRAWS, &text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    MC_SCOPED_ARENA(arena);
    const char *path = mc_sprintf(&arena, "/dev/shm/mcsweep-fuzz-%d.h5", (int)getpid());
    write_file(&arena, path, (struct mc_span){(const char *)bytes, (const char *)bytes + size});
    struct mc_error err = {0};
    struct mc_runs runs;
    struct mc_request request = {0};
    struct mc_results results;
    if (fuzz_open_chains(path, &(struct mc_selection){.thin = 1 + size % 2}, &runs) &&
        mc_resources_choose(1, 0, NULL, &request.resources, &err) == MC_OK)
        fuzz_accepted(mc_reduce(&arena, &runs, &request, &results, &err), &err);
    mc_runs_close(&runs);
    unlink(path);
    return 0;
}
