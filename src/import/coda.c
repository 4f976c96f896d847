/* CODA, from JAGS and BUGS. A chain's file has an iteration and a value in each line, one variable
 * after another. The index file has each variable's name, and its first and last line. */
#include "base/io.h"
#include "base/path.h"
#include "base/size.h"
#include "import/text/columns.h"
#include "input/file.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { SNIFFED_BYTES = 1024 };

struct index {
    const char *path;
    size_t count;
    const char **names;
    size_t *first_rows; /* from 0; then the number of all rows */
};

static bool read_entry(struct mc_csv *csv, struct mc_span *name, double *first, double *last)
{
    struct mc_span unused;
    *name = mc_csv_field(csv);
    return !mc_parse_draw(*name, '.', first) && mc_csv_number(csv, first, &unused) &&
           mc_csv_number(csv, last, &unused) && !csv->more && *last >= *first && *last < 0x1p53 &&
           *last == floor(*last);
}

/* Spares reading a file of draws whole: an index's first line ends in 1 and another number. */
static bool may_be_index(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    MC_SCOPED_FD(fd) = open(path, O_RDONLY | O_CLOEXEC);
    struct mc_text_stream stream;
    char start[SNIFFED_BYTES];
    size_t size = 0;
    if (mc_text_open(&stream, fd) || mc_text_read(&stream, start, sizeof start, &size))
        return false;
    struct mc_csv csv = mc_csv_over((struct mc_span){start, start + size}, ' ');
    struct mc_span name;
    double first, last;
    return mc_csv_next_row(&csv) && read_entry(&csv, &name, &first, &last) && first == 1;
}

/* False unless the file is an index, whose variables follow each other from line 1. */
static bool read_index(struct mc_arena *arena, const char *path, struct index *index)
{
    struct mc_error ignored;
    struct mc_span text, name;
    if (!may_be_index(path) ||
        mc_read_text(arena, path, "index", MC_MAX_DATA_BYTES, &text, &ignored) != MC_OK)
        return false;
    *index = (struct index){.path = path};
    double first, last = 0, next = 1;
    for (struct mc_csv csv = mc_csv_over(text, ' '); mc_csv_next_row(&csv); next = last + 1) {
        if (!read_entry(&csv, &name, &first, &last) || first != next)
            return false;
        index->names = mc_grow(arena, index->names, index->count, sizeof *index->names);
        index->first_rows = mc_grow(arena, index->first_rows, index->count, sizeof(size_t));
        index->names[index->count] = mc_csv_text(arena, name);
        index->first_rows[index->count++] = (size_t)first - 1;
    }
    index->first_rows = mc_grow(arena, index->first_rows, index->count, sizeof(size_t));
    index->first_rows[index->count] = (size_t)last;
    return index->count > 0;
}

/* Beside the chain, under the name that JAGS or BUGS gives it; or else the first or last file. */
static bool find_index(const struct mc_input *input, struct index *index)
{
    struct mc_arena *arena = input->scratch;
    const char *path = input->source->path, *extension = mc_extension_of(path);
    int stem = (int)(strlen(path) - strlen(extension)), root = stem;
    while (root > 0 && strchr("0123456789", path[root - 1]))
        root--;
    root -= root >= 5 && strncasecmp(path + root - 5, "chain", 5) == 0 ? 5 : 0;
    const char *candidates[] = {
        mc_sprintf(arena, "%.*s.ind", stem, path),
        mc_sprintf(arena, "%.*sindex%s", root, path, extension),
        mc_sprintf(arena, "%.*sIndex%s", root, path, extension),
        mc_sprintf(arena, "%.*s.ind", root, path),
        input->opener->paths[0],
        input->opener->paths[input->opener->path_count - 1],
    };
    for (size_t i = 0; i < MC_COUNT(candidates); i++)
        if (read_index(arena, candidates[i], index))
            return true;
    return false;
}

static bool recognises(const struct mc_input *input)
{
    const struct mc_table *table = &input->text->table;
    struct index index;
    return !table->names && table->columns == 2 && find_index(input, &index);
}

/* The iterations of a variable's first and last line. */
static int read_span(const struct mc_input *input, const struct mc_text_rows *rows,
                     const size_t *first_row, double *iterations)
{
    for (size_t i = 0; i < 2; i++)
        MC_TRY(mc_spill_read(input->opener->spool,
                             rows->offset + (first_row[i] - i) * rows->width * sizeof(double),
                             &iterations[i], sizeof(double), input->opener->err));
    return MC_OK;
}

/* JAGS lets each monitor have its own start and thinning. */
static int find_draws(const struct mc_input *input, const struct mc_text_rows *rows,
                      const struct index *index, const size_t *slots)
{
    size_t model = MC_NO_SLOT, *draws = &input->source->chains->draws;
    double wanted[2], found[2];
    for (size_t i = 0; i < index->count; i++) {
        if (slots[i] == MC_NO_SLOT)
            continue;
        size_t count = index->first_rows[i + 1] - index->first_rows[i];
        MC_TRY(read_span(input, rows, &index->first_rows[i], found));
        if (model == MC_NO_SLOT) {
            model = i;
            *draws = count;
            memcpy(wanted, found, sizeof found);
        } else if (count != *draws || found[0] != wanted[0] || found[1] != wanted[1]) {
            return mc_fail(input->opener->err, MC_BAD_INPUT,
                           "%s has other iterations of %.100s than of %.100s; choose those that "
                           "were monitored alike with --variables",
                           input->source->path, index->names[i], index->names[model]);
        }
    }
    return MC_OK;
}

static int read_coda(const struct mc_input *input)
{
    struct index index = {0};
    if (!find_index(input, &index))
        return mc_fail(input->opener->err, MC_BAD_INPUT, "%s has lost its index",
                       input->source->path);
    input->text->table.names = (const char *[]){"iteration", "value"};
    struct mc_text_rows rows = {.width = 2, .slots = (size_t[]){0, 1}};
    struct mc_text_rows values = mc_empty_rows(input->scratch, index.count);
    MC_TRY(mc_place_values(input, index.names, NULL, index.count, &values));
    MC_TRY(mc_parse_rows(input, &rows));
    if (rows.count != index.first_rows[index.count])
        return mc_fail(input->opener->err, MC_BAD_INPUT,
                       "%s has %zu lines, but its CODA index %s lists %zu", input->source->path,
                       rows.count, index.path, index.first_rows[index.count]);
    MC_TRY(mc_find_chains(input, &rows));
    mc_locate_long(input, &rows, values.slots, index.first_rows, index.count);
    return find_draws(input, &rows, &index, values.slots);
}

static const char *companion(const char *path)
{
    MC_SCOPED_ARENA(arena);
    struct index index;
    return read_index(&arena, path, &index) ? "a CODA index" : NULL;
}

const struct mc_file_format mc_coda_format = {
    .recognises = recognises, .read = read_coda, .companion = companion};
