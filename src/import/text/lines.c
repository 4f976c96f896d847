#include "import/text/lines.h"

#include "base/limits.h"
#include "base/size.h"
#include "base/stop.h"

#include <errno.h>

enum { LONGEST_FIELD = 32, SNIFFED_BYTES = 512 };

static int refuse(const struct mc_lines *lines, int cause, struct mc_error *err)
{
    MC_TRY(mc_check_stop(err));
    return mc_fail(err, MC_BAD_INPUT, "cannot read %s: %s", lines->path, strerror(cause));
}

static int fill(struct mc_lines *lines, struct mc_error *err)
{
    int cause = mc_text_read(&lines->stream, lines->buffer, lines->capacity, &lines->size);
    if (cause)
        return refuse(lines, cause, err);
    lines->last = lines->stream.ended;
    const char *start = lines->buffer, *end = start + lines->size;
    if (!lines->last) {
        end -= end[-1] == '\r'; /* its LF may follow */
        while (end > start && !mc_ends_line(end[-1]))
            end--;
    }
    lines->text = (struct mc_span){start, end};
    return MC_OK;
}

int mc_lines_widen(struct mc_lines *lines, struct mc_error *err)
{
    if (lines->capacity > MC_MAX_COLUMNS * LONGEST_FIELD)
        return mc_fail(err, MC_BAD_INPUT, "%s has a line that is too long for a table of draws",
                       lines->path);
    lines->capacity *= 2;
    lines->buffer = memcpy(mc_alloc(lines->arena, lines->capacity, 1), lines->buffer, lines->size);
    return fill(lines, err);
}

int mc_lines_next(struct mc_lines *lines, struct mc_error *err)
{
    lines->size -= (size_t)(lines->text.end - lines->buffer);
    memmove(lines->buffer, lines->text.end, lines->size);
    MC_TRY(fill(lines, err));
    while (!lines->last && mc_span_length(lines->text) == 0)
        MC_TRY(mc_lines_widen(lines, err));
    return MC_OK;
}

static bool begins(const struct mc_lines *lines, const char *magic)
{
    return lines->size >= strlen(magic) && memcmp(lines->buffer, magic, strlen(magic)) == 0;
}

/* What the file is, if it is no table. */
static const char *other_format(const struct mc_lines *lines)
{
    static const char packed[] = "is compressed; unpack it (from R's .rds, save the draws as CSV)";
    static const char pickle[] = "is a Python pickle; save the draws as CSV or netCDF";
    static const char *const formats[][2] = {
        {"\x1F\x8B", packed},
        {"BZh9", packed},
        {"\xFD\x37zXZ", packed},
        {"\x28\xB5\x2F\xFD", packed},
        {"PK\3\4", "is a zip archive, a spreadsheet or NumPy's .npz; save the draws as CSV"},
        {"\x93NUMPY", "is a NumPy array; write each chain with numpy.savetxt"},
        {"\x80\2", pickle},
        {"\x80\3", pickle},
        {"\x80\4", pickle},
        {"\x80\5", pickle},
        {"RDX", "is R's own format; save the draws with write.csv"},
        {"PAR1", "is Parquet; save the draws as CSV"},
        {"ARROW1", "is Arrow or Feather; save the draws as CSV"},
        {"SIMPLE  =", "is FITS; save the draws as CSV"},
        {"MATLAB ", "is MATLAB's own format; save the draws as CSV"},
        {"#NEXUS", "is NEXUS, with trees or data; name the log of parameters, .log or .p"},
        {"<?xml", "is XML, and holds no draws; name the log that the run wrote"},
        {"{", "is JSON; save the draws as CSV"},
        {"CDF\1", "is netCDF-3; save it as netCDF-4, or convert it with 'nccopy -k nc4'"},
        {"CDF\2", "is netCDF-3; save it as netCDF-4, or convert it with 'nccopy -k nc4'"},
        {"\x89HDF", "is HDF5, which cannot be read from a pipe"},
    };
    for (size_t i = 0; i < MC_COUNT(formats); i++)
        if (begins(lines, formats[i][0]))
            return formats[i][1];
    if (memchr(lines->buffer, '\0', mc_smaller(lines->size, SNIFFED_BYTES)))
        return "is neither HDF5 nor text: it is damaged, or no file of chains";
    return NULL;
}

int mc_lines_open(struct mc_arena *arena, const char *path, int fd, size_t capacity,
                  struct mc_lines *lines, struct mc_error *err)
{
    *lines = (struct mc_lines){.arena = arena, .path = path, .capacity = capacity};
    lines->buffer = mc_buffer(arena, capacity, 1);
    int cause = mc_text_open(&lines->stream, fd);
    MC_TRY(cause ? refuse(lines, cause, err) : fill(lines, err));
    const char *format = other_format(lines);
    return format ? mc_fail(err, MC_BAD_INPUT, "%s %s", path, format) : MC_OK;
}
