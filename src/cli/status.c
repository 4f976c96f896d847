#include "cli/cli.h"

#include "base/printable.h"
#include "base/text.h"
#include "cli/describe.h"
#include "parallel/ranks.h"
#include "run/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void print_headline(struct mc_arena *arena, const struct mc_run_status *status)
{
    const struct mc_heartbeat *beat = &status->beat;
    printf("%s: ", mc_printable(arena, status->output));
    if (status->running) {
        printf("running as process %ld on %s", beat->process, mc_printable(arena, beat->host));
        struct mc_progress now = beat->progress;
        if (!isnan(now.done))
            printf(", %.1f%% sampled", floor(1000 * now.done) / 10);
        puts(now.done >= 1 ? ", reducing"
                           : mc_text_of_outlook(arena, now.seconds_left, now.slow_rank));
    } else if (status->finished) {
        puts("finished");
    } else {
        printf("stopped, %.1f%%%s sampled; run the same command again to continue\n",
               floor(1000 * status->done + 1e-6) / 10, status->in_waves ? " of this wave" : "");
    }
}

static int report_status(const char *name, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_run_status status;
    MC_TRY(mc_run_status_read(&arena, name, &status, err));
    print_headline(&arena, &status);
    if (!status.path)
        return MC_OK;
    if (status.in_waves)
        printf("%zu step sizes are reduced; what follows is of %s\n", status.steps_reduced,
               status.finished ? "the one whose draws were kept" : "the latest wave");
    printf("step sizes: %zu\nchains:     %zu each\ndraws:      %" PRIu64, status.steps,
           status.chains, status.least_done);
    if (status.most_done > status.least_done)
        printf(" to %" PRIu64, status.most_done);
    printf(" of %" PRIu64 "%s\n", status.draws, status.finished ? "" : " at the last checkpoint");
    printf("CPU time:   %s", mc_text_of_seconds(status.cpu_seconds).text);
    if (!status.finished && status.done > 0 && status.done < 1 - 1e-9)
        printf(" so far, about %s left", mc_text_of_seconds(status.cpu_seconds_left).text);
    puts("");
    return MC_OK;
}

int mc_command_status(const struct mc_settings *settings, struct mc_error *err)
{
    return MC_ON_FIRST_RANK(report_status(settings->files.words[0], err), err);
}
