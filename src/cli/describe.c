#include "cli/describe.h"

#include "base/size.h"
#include "base/text.h"
#include "parallel/ranks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void advise_on_cores(const struct mc_plan *plan)
{
    const struct mc_resources *resources = &plan->resources;
    size_t node_cpus = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    size_t chains = plan->header.shape.steps * plan->header.shape.chains;
    size_t cores = mc_rank_count() * mc_smaller(resources->threads, resources->cpus);
    bool bound = getenv("OMPI_COMM_WORLD_SIZE") && resources->cpus < node_cpus;
    if (!plan->job.model->thread_safe && resources->threads > 1)
        mc_note("the model does not declare itself thread-safe, so one thread runs it; use ranks "
                "instead: mpirun -n %zu mcsweep run ...",
                resources->threads * mc_rank_count());
    else if (plan->job.model->pointwise && chains < cores)
        mc_note("%zu chain%s cannot keep %zu cores busy; more would take no longer: --chains %zu",
                chains, plural(chains), cores, mc_divide_up(cores, plan->header.shape.steps));
    else if (resources->threads > resources->cpus)
        mc_note("%zu threads share %zu CPU%s; %s", resources->threads, resources->cpus,
                plural(resources->cpus),
                bound ? "mpirun has bound each rank, which 'mpirun --bind-to none' cures"
                      : "use fewer threads, or ask for more CPUs (srun --cpus-per-task)");
    else if (bound && resources->cpus * mc_ranks_on_node() < node_cpus && !getenv("SLURM_JOB_ID"))
        mc_note("mpirun has bound each rank to %zu of %zu CPUs; 'mpirun --bind-to none' lets "
                "threads use the rest",
                resources->cpus, node_cpus);
}

void mc_describe_plan(FILE *out, const struct mc_plan *plan)
{
    const struct mc_run_shape *shape = &plan->header.shape;
    const struct mc_job *job = &plan->job;
    size_t threads = job->model->thread_safe ? plan->resources.threads : 1;
    if (plan->settings->pilot_only)
        fputs("pilot: ", out);
    fprintf(out, "%s on %s: ", job->sampler->name, job->model->name);
    if (shape->step_sizes)
        fprintf(out, "%zu step size%s x ", shape->steps, plural(shape->steps));
    fprintf(out, "%zu chain%s x %" PRIu64 " draw%s, after %" PRIu64 " of warm-up\n", shape->chains,
            plural(shape->chains), shape->draws, plural(shape->draws), job->options.warmup);
    fprintf(out, "%zu rank%s x %zu thread%s, %zu usable CPU%s for each rank, simd %s\n",
            mc_rank_count(), plural(mc_rank_count()), threads, plural(threads),
            plan->resources.cpus, plural(plan->resources.cpus), mc_simd_name(plan->resources.simd));
    fflush(out);
    if (job->sampler->uses_gradient && !job->model->gradient)
        mc_note("the model has no gradient, so each one takes %zu evaluations, by central "
                "differences; the draws are still exact, and %s saves that cost",
                2 * job->model->dim + 1,
                job->model->backend ? "log_prob_and_grad" : "a .gradient function");
    if (job->sampler->uses_gradient && job->model->doubtful_gradient)
        mc_note("the model's gradient disagrees with differences, which can slow chains to a halt; "
                "'mcsweep check' says where");
    advise_on_cores(plan);
}

const char *mc_text_of_outlook(struct mc_arena *arena, double seconds_left, long slow_rank)
{
    const char *left =
        isfinite(seconds_left)
            ? mc_sprintf(arena, ", about %s left", mc_text_of_seconds(ceil(seconds_left)).text)
            : "";
    return slow_rank < 0 ? left : mc_sprintf(arena, "%s; rank %ld is the slowest", left, slow_rank);
}
