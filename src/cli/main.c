#include "api/handle.h"
#include "base/printable.h"
#include "base/size.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/guard_pages.h"
#include "cli/signals.h"
#include "hdf5/library.h"
#include "parallel/launcher.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Messages quote users' files. One write, so that other ranks' output cannot split it. */
static void print_line(const char *label, const char *message)
{
    MC_SCOPED_ARENA(arena);
    fputs(mc_sprintf(&arena, "%s%s\n", label, mc_printable(&arena, message)), stderr);
}

void mc_print_note(const char *message, void *unused)
{
    (void)unused;
    print_line("note: ", message);
}

static int find_command(const char *name, const struct mc_command_entry **found,
                        struct mc_error *err)
{
    const struct mc_command_entry *nearest = mc_commands;
    for (*found = mc_commands; (*found)->name; ++*found) {
        if (strcmp(name, (*found)->name) == 0)
            return MC_OK;
        if (mc_spelling_distance(name, (*found)->name) < mc_spelling_distance(name, nearest->name))
            nearest = *found;
    }
    if (*name == '-' || mc_ends_with(name, ".yaml") || mc_ends_with(name, ".yml"))
        return mc_fail(err, MC_BAD_INPUT, "a command comes first, as in 'mcsweep run %s'", name);
    return mc_fail(err, MC_BAD_INPUT, "unknown command '%s'; did you mean %s? See 'mcsweep --help'",
                   name, nearest->name);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int show_help(const char *topic, struct mc_error *err)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } pages[] = {{"help", mc_print_commands},
                 {"man", mc_print_man_page},
                 {"completion", mc_print_completion},
                 {"markdown", mc_print_markdown}};
    if (mc_rank() != 0)
        return MC_OK;
    for (size_t i = 0; i < MC_COUNT(pages); i++)
        if (strcmp(topic, pages[i].name) == 0) {
            pages[i].print();
            return MC_OK;
        }
    const struct mc_command_entry *command;
    MC_TRY(find_command(topic, &command, err));
    mc_print_help(command);
    return MC_OK;
}

static int read_settings(struct mc_arena *arena, const struct mc_command_entry *command,
                         struct mc_words arguments, struct mc_settings *settings,
                         struct mc_error *err)
{
    MC_TRY(mc_settings_parse(arena, command->command, arguments, settings, err));
    struct mc_words files = settings->files;
    if (files.count < command->least_operands)
        return mc_fail(err, MC_BAD_INPUT, "no file is named; write 'mcsweep %s %s'", command->name,
                       command->operands);
    if (files.count > command->most_operands)
        return mc_fail(err, MC_BAD_INPUT, "'%s' is one argument too many; see 'mcsweep %s --help'",
                       files.words[command->most_operands], command->name);
    return MC_OK;
}

/* Each HDF5 file stays open, and a job array may leave thousands. */
static void allow_open_files(size_t operands)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < 4 * operands + 256)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

struct invocation {
    struct mc_words words;
    const struct mc_command_entry *command; /* NULL if nothing is left to do */
    struct mc_settings settings;
    int status;
    struct mc_error err;
};

static int dispatch(mcsweep *s, void *context, struct mc_error *err)
{
    struct invocation *call = context;
    struct mc_words words = call->words;
    if (words.count == 0)
        return mc_fail(err, MC_BAD_INPUT, "no command; try 'mcsweep run' or 'mcsweep --help'");
    const char *name = words.words[0];
    struct mc_words arguments = {words.words + 1, words.count - 1};
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
        if (mc_rank() == 0)
            puts("mcsweep " MC_VERSION);
        return MC_OK;
    }
    if (asks_for_help(name) || strcmp(name, "help") == 0)
        return show_help(arguments.count ? arguments.words[0] : "help", err);
    for (size_t i = 0; i < arguments.count && strcmp(arguments.words[i], "--") != 0; i++)
        if (asks_for_help(arguments.words[i]))
            return show_help(name, err);

    const struct mc_command_entry *command;
    MC_TRY(find_command(name, &command, err));
    MC_TRY(mc_agree(read_settings(&s->arena, command, arguments, &call->settings, err), err));
    allow_open_files(call->settings.files.count);
    call->settings.own_path = "/proc/self/exe";
    s->parsed = &call->settings;
    call->command = command;
    return command->run ? command->run(s->parsed, err) : MC_OK;
}

/* Every rank ends with the same status, and the first says why. */
static int conclude(mcsweep *s, void *context, struct mc_error *err)
{
    (void)s;
    struct invocation *call = context;
    int status = mc_fail(err, call->status, "%s", call->err.message);
    bool lost_output = fflush(stdout) != 0 || ferror(stdout);
    if (lost_output && (status == MC_OK || status == MC_NOT_CONVERGED))
        status = mc_fail(err, MC_FAILED, "cannot write to standard output: %s", strerror(errno));
    call->status = mc_agree(status, err);
    if (call->status != MC_OK && *err->message && mc_rank() == 0)
        print_line("mcsweep: ", err->message);
    return MC_OK;
}

static int carry_out(mcsweep *s, const struct mc_launch *launch, struct invocation *call)
{
    int status = launch->with_mpi ? mcsweep_set_communicator(s, launch->world) : MC_OK;
    if (status == MC_OK)
        status = mc_call(s, MC_CALL_COLLECTIVE, dispatch, call);
    if (status == MC_OK && call->command && call->command->client)
        return call->command->client(s, &call->err);
    return mc_fail(&call->err, status, "%s", mcsweep_error(s));
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], MC_INDEX_CHECK_ARGUMENT) == 0)
        mc_run_between_guard_pages();
    struct invocation call = {.words = {(const char *const *)argv + 1, (size_t)argc - 1}};
    /* The variable would override our choice of no locks. */
    unsetenv("HDF5_USE_FILE_LOCKING");
    mc_h5_skip_cleanup();
    mcsweep *s = mcsweep_new();
    mcsweep_set_listener(s, mc_print_note, NULL, NULL);
    /* A file size limit then fails a write, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* If it was left ignored, the exit status of children would be lost. */
    signal(SIGCHLD, SIG_DFL);
    /* A time-limit warning can come while MPI is still starting. */
    bool sampling = argc > 1 && strcmp(argv[1], "run") == 0;
    if (sampling)
        mc_stop_on_signals(s);
    struct mc_launch launch;
    call.status = mc_launch_start(mc_h5_start, &launch, &call.err);
    if (call.status == MC_OK)
        call.status = carry_out(s, &launch, &call);
    if (mc_call(s, MC_CALL_COLLECTIVE, conclude, &call) != MC_OK)
        fprintf(stderr, "mcsweep: %s\n", mcsweep_error(s));
    if (sampling)
        mc_stop_on_signals(NULL);
    mcsweep_free(s);
    mc_launch_finish(&launch);
    return call.status;
}
