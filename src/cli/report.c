#include "cli/cli.h"

#include "api/reading.h"
#include "base/io.h"
#include "base/path.h"
#include "base/printable.h"
#include "base/replace.h"
#include "base/size.h"
#include "base/text.h"
#include "config/command.h"
#include "config/keys.h"
#include "parallel/ranks.h"
#include "report/html/report.h"
#include "store/extract.h"
#include "store/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct output {
    const char *path; /* as the user knows it */
    const char *file; /* with links followed; NULL for standard output */
    bool picture;
};

/* Beside the first file. A pipe has no place of its own. */
static const char *default_path(struct mc_arena *arena, const char *input)
{
    struct stat status;
    if (mc_starts_with(input, "/dev/") &&
        (stat(input, &status) != 0 || !S_ISREG(status.st_mode) || !*mc_extension_of(input)))
        return "report.html";
    const char *name = mc_finished_name(arena, input);
    return mc_sprintf(arena, "%.*s.html", (int)(mc_extension_of(name) - name), name);
}

static bool is_report(const char *path)
{
    char start[256] = {0};
    MC_SCOPED_FD(fd) = open(path, O_RDONLY | O_CLOEXEC);
    mc_read_at(fd, start, sizeof start - 1, 0);
    return strstr(start, MC_REPORT_MARK) != NULL;
}

/* An earlier report can be made again. Anything else at that path may be the only copy. */
static int check_output(struct mc_arena *arena, struct output *output, struct mc_error *err)
{
    const char *path = output->path;
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return MC_OK;
    output->picture = mc_has_extension(path, ".svg");
    if (!output->picture && !mc_has_extension(path, ".html") && !mc_has_extension(path, ".htm"))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s names no format; let it end in .html, or in .svg for the curve alone",
                       path);
    output->file = mc_follow_links(arena, path);
    MC_TRY(mc_check_replaceable(output->file, err));
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > 0 && !is_report(path))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s exists, and is no earlier report; name another file with -o", path);
    return MC_OK;
}

static const char *reading_options(struct mc_arena *arena, const struct mc_settings *settings)
{
    static const char *const names[] = {"step_size",   "variables", "discard",    "thin",
                                        "superchains", "pool",      "drop_chains"};
    const char *options = "";
    for (size_t i = 0; i < MC_COUNT(names); i++) {
        const struct mc_key *key = mc_key_named(names[i], MC_REPORT);
        const struct mc_words *words = (const void *)((const char *)settings + key->offset);
        const char *text = key->repeats ? mc_join_texts(arena, words->words, words->count, ",")
                                        : settings->texts[key - mc_keys()];
        if (text && mc_settings_given(settings, names[i]))
            options = mc_sprintf(arena, "%s%s%s%c%s", options, *options ? " " : "",
                                 mc_key_flag(arena, key), key->value ? ' ' : '=',
                                 mc_shell_word(arena, text));
    }
    return options;
}

/* A run's inputs lead from the folder where it was made, and the path by which the report found it
 * does not. So the command writes into that folder, under a name that no other file's command has.
 */
static const char *name_for_repeat(struct mc_arena *arena, const struct mc_run *run, size_t index)
{
    const char *name = basename(mc_finished_name(arena, run->paths[index]));
    for (size_t i = 0; i < index; i++)
        if (strcmp(basename(mc_finished_name(arena, run->paths[i])), name) == 0)
            return mc_sprintf(arena, "%zu-%s", index + 1, name);
    return name;
}

/* An extract's settings describe what was cut out, so no run would repeat it. */
static struct mc_provenance origin_of(struct mc_arena *arena, const struct mc_run *run)
{
    const char **commands = MC_NEW(arena, const char *, run->path_count);
    size_t count = 0;
    for (size_t i = 0; !run->foreign && i < run->path_count; i++) {
        const char *path = run->paths[i], *output = mc_finished_name(arena, path);
        struct mc_run_header header = run->header;
        struct mc_run_offsets offsets;
        struct mc_error ignored;
        bool repeated = i > 0 && strcmp(output, mc_finished_name(arena, run->paths[i - 1])) == 0;
        if (repeated || (output == path && mc_is_hdf5_extract(path)))
            continue;
        if (i == 0 || mc_run_file_inspect(arena, path, &header, &offsets, &ignored) == MC_OK)
            commands[count] = mc_text_of_command(
                arena, &(struct mc_run_command){header.attribute_count, header.attributes,
                                                .output = name_for_repeat(arena, run, i)});
        count += commands[count] != NULL;
    }
    return (struct mc_provenance){run, count, commands};
}

static int deliver(const struct output *output, const char *text, size_t size, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    if (!output->file)
        fwrite(text, 1, size, stdout);
    else if (mc_replace_file(output->file, text, size))
        printf("Wrote %s (%s).\n", mc_printable(&arena, output->path),
               mc_text_of_bytes((double)size).text);
    else
        return mc_fail(err, MC_FAILED, "cannot write %s: %s", output->path, strerror(errno));
    return MC_OK;
}

/* All of it is made in memory first, so that a failure leaves the earlier report as it was. */
static int write_report(const struct output *output, struct mc_report report,
                        const struct mc_runs *runs, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_provenance *origins = MC_NEW(&arena, struct mc_provenance, runs->count);
    for (size_t r = 0, found = 0; r < runs->count && found < report.results->count; r++)
        if (strcmp(runs->runs[r].label, report.results->results[found].label) == 0)
            origins[found++] = origin_of(&arena, &runs->runs[r]);
    report.origins = origins;

    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return mc_fail(err, MC_FAILED, "out of memory");
    int status = MC_OK;
    if (output->picture)
        mc_write_picture(out, &report);
    else
        status = mc_write_page(out, &report, err);
    bool whole = !ferror(out);
    if ((fclose(out) != 0 || !whole) && status == MC_OK)
        status = mc_fail(err, MC_FAILED, "out of memory");
    if (status == MC_OK)
        status = deliver(output, text, size, err);
    free(text);
    return status;
}

int mc_command_report(const struct mc_settings *settings, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct output output = {
        .path = settings->output ? settings->output : default_path(&arena, *settings->files.words)};
    MC_TRY(MC_ON_FIRST_RANK(check_output(&arena, &output, err), err));
    struct mc_request request;
    MC_TRY(mc_request_of(settings, &request, err));
    request.trust_stored = true;
    request.multivariate = MC_UNASKED_MULTIVARIATE;
    request.covariances = MC_COVARIANCE_OF_NONE;
    struct mc_selection selection = mc_selection_of(settings);
    selection.warmup = true;

    struct mc_runs runs;
    struct mc_results results;
    int status = mc_open_operands(settings, selection, &request, &runs, err);
    if (status == MC_OK)
        status = mc_reduce(&arena, &runs, &request, &results, err);
    struct mc_report report = {
        .results = &results,
        .options = reading_options(&arena, settings),
        .resources = request.resources,
    };
    if (status == MC_OK)
        status = MC_ON_FIRST_RANK(write_report(&output, report, &runs, err), err);
    mc_runs_close(&runs);
    return status;
}
