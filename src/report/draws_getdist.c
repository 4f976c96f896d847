#include "report/draws_getdist.h"

#include "base/io.h"
#include "base/path.h"
#include "base/size.h"
#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_VALUES = 16 << 10 };

static int root_length(const char *output)
{
    return (int)(strlen(output) - strlen(mc_extension_of(output)));
}

const char *mc_getdist_path(struct mc_arena *arena, const char *output, size_t file)
{
    if (file < MC_GETDIST_LISTS)
        return mc_sprintf(arena, "%.*s.%s", root_length(output), output,
                          file ? "ranges" : "paramnames");
    return mc_sprintf(arena, "%.*s_%zu.txt", root_length(output), output,
                      file + 1 - MC_GETDIST_LISTS);
}

size_t mc_getdist_existing(struct mc_arena *arena, const char *output, const char ***paths)
{
    const char *slash = strrchr(output, '/'), *name = slash ? slash + 1 : output;
    size_t count = 0, root = (size_t)root_length(name);
    DIR *folder = opendir(mc_folder_of(arena, output));
    *paths = NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, root) != 0)
            continue;
        const char *rest = entry->d_name + root;
        size_t digits = *rest == '_' ? strspn(rest + 1, "0123456789") : 0;
        if (digits ? strcmp(rest + 1 + digits, ".txt") != 0
                   : !mc_has_word(".txt .paramnames .ranges", rest))
            continue;
        *paths = mc_grow(arena, *paths, count, sizeof **paths);
        (*paths)[count++] = mc_sprintf(arena, "%.*s%s", root_length(output), output, rest);
    }
    if (folder)
        closedir(folder);
    return count;
}

/* GetDist forbids blanks, stars and question marks. */
static void put_name(FILE *out, const char *name)
{
    for (; *name; name++)
        putc((unsigned char)*name <= ' ' || strchr("*?#", *name) ? '_' : *name, out);
}

/* A label is LaTeX, so it gets only what cannot be a command. */
static void put_label(FILE *out, const char *name)
{
    fputs("\\mathrm{", out);
    for (; *name; name++)
        if (isalnum((unsigned char)*name) || strchr("[],.:-", *name))
            putc(*name, out);
        else
            fputs("\\_", out);
    putc('}', out);
}

static void put_bound(FILE *out, double bound, bool known)
{
    fprintf(out, " %s", known && isfinite(bound) ? mc_text_of_number(bound).text : "N");
}

static void write_list(FILE *out, const struct mc_run *run, bool ranges)
{
    const char *const *name = run->column_names;
    for (const struct mc_variable *v = run->variables; v < run->variables + run->variable_count;
         v++)
        for (size_t i = 0; i < v->size; i++, name++) {
            put_name(out, *name);
            if (ranges) {
                put_bound(out, v->bounds.lower, mc_are_known(v->bounds));
                put_bound(out, v->bounds.upper, mc_are_known(v->bounds));
                fputs(v->periodic ? " periodic" : "", out);
            } else {
                fputs(v->derived || mc_element_is_fixed(v, i) ? "*\t" : "\t", out);
                put_label(out, *name);
            }
            putc('\n', out);
        }
}

static void put_row(FILE *out, size_t weight, const double *row, size_t width)
{
    fprintf(out, "%zu", weight);
    for (size_t i = 0; i < width; i++) {
        putc_unlocked(' ', out);
        fputs_unlocked(mc_text_of_number(i ? row[i] : 0 - row[i]).text, out);
    }
    putc_unlocked('\n', out);
}

/* An element that does not exist is NaN. */
static bool is_repeat(double before, double now)
{
    return before == now || (isnan(before) && isnan(now));
}

/* A row is lp, or 0 without one, and the variables. */
static int write_chain(FILE *out, const struct mc_step *step, size_t chain, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    size_t width = 1 + step->run->columns, most = mc_divide_up(BLOCK_VALUES, width), weight = 0;
    size_t draws = step->whole ? step->chain[chain].draws : step->draws;
    double *values = MC_NEW(&arena, double, most *width), *row = MC_NEW(&arena, double, width);
    int lp = mc_find_stat(step->run, "lp");
    for (size_t first = 0, count; first < draws && !ferror(out); first += count) {
        count = mc_smaller(most, draws - first);
        struct mc_block_request block = {MC_POSTERIOR, {0, width - 1}, {chain, 1}, {first, count}};
        MC_TRY(mc_read_block(step, &block, values + count, err));
        block.section = MC_SAMPLE_STATS;
        block.columns = (struct mc_range){(size_t)lp, 1};
        if (lp >= 0)
            MC_TRY(mc_read_block(step, &block, values, err));
        for (size_t draw = 0; draw < count; draw++, weight++) {
            size_t same = 0;
            while (same < width && is_repeat(row[same], values[same * count + draw]))
                same++;
            if (same < width && weight > 0) {
                put_row(out, weight, row, width);
                weight = 0;
            }
            for (size_t i = same; i < width; i++)
                row[i] = values[i * count + draw];
        }
    }
    put_row(out, weight, row, width);
    return MC_OK;
}

int mc_extract_getdist(const char *path, const struct mc_step *step, size_t file,
                       struct mc_error *err)
{
    FILE *out = fopen(path, "we");
    if (!out)
        return mc_fail(err, MC_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    int status = MC_OK;
    if (file < MC_GETDIST_LISTS)
        write_list(out, step->run, file == 1);
    else
        status = write_chain(out, step, file - MC_GETDIST_LISTS, err);
    return mc_finish_file(out, path, status, err);
}
