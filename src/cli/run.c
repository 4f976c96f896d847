#include "cli/cli.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/describe.h"
#include "cli/results.h"
#include "cli/signals.h"

#include <math.h>
#include <unistd.h>

/* In a log, lines come ever more rarely, down to one in ten minutes. */
static const double first_line_seconds = 10, longest_gap_seconds = 600;

struct progress_line {
    const mcsweep *s;
    bool terminal;
    double begun, next;
};

static void begin(const struct mc_plan *plan, void *context)
{
    struct progress_line *line = context;
    line->begun = mc_now();
    line->next = line->begun + (line->terminal ? 0.2 : first_line_seconds);
    mc_describe_plan(stderr, plan);
}

static void show_progress(double done, double seconds_left, void *context)
{
    struct progress_line *line = context;
    double now = mc_now();
    if (now < line->next)
        return;
    MC_SCOPED_ARENA(arena);
    const char *text =
        done < 1 ? mc_sprintf(&arena, "sampling: %.1f%%%s", floor(1000 * done) / 10,
                              mc_text_of_outlook(&arena, seconds_left, line->s->slow_rank))
                 : "reducing";
    /* The cursor goes back to the margin, so whatever comes next can erase the line. */
    fprintf(stderr, line->terminal ? "\033[K%s\r" : "%s\n", text);
    if (!line->terminal)
        line->next = now + fmin(now - line->begun, longest_gap_seconds);
}

int mc_command_run(mcsweep *s, struct mc_error *err)
{
    /* Again, since MPICH takes over SIGUSR1 when it starts. */
    mc_stop_on_signals(s);
    struct progress_line line = {.s = s, .terminal = s->ranks.rank == 0 && isatty(STDERR_FILENO)};
    mcsweep_set_listener(s, mc_print_note, show_progress, &line);
    s->begin = begin;
    int status = mcsweep_run(s);
    if (line.terminal)
        fputs("\033[K", stderr);
    if (line.begun > 0 && (status == MCSWEEP_OK || status == MCSWEEP_NOT_CONVERGED))
        fprintf(stderr, "wrote %s in %s\n\n", s->parsed->output,
                mc_text_of_seconds(mc_now() - line.begun).text);
    return mc_print_result(s, status, err);
}
