#include "parallel/resources.h"

#include "base/arena.h"
#include "base/limits.h"
#include "base/size.h"
#include "base/text.h"
#include "parallel/ranks.h"

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MEMORY_SHARE = 4, PROGRAM_BYTES = 13 << 20, MPI_BYTES = 8 << 20 };
enum { THREAD_BYTES = 384 << 10 }; /* its stack, and its buffers for reading */

static size_t positive_variable(const char *name)
{
    const char *text = getenv(name);
    long value = text ? strtol(text, NULL, 10) : 0;
    return value > 0 ? (size_t)value : SIZE_MAX;
}

/* The numbers on a file's line. One that is missing, negative or "max" is 0. */
static void read_numbers(const char *folder, const char *name, size_t *numbers, size_t count)
{
    char line[64] = "", *rest = line, path[3 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(line, sizeof line, file))
        *line = '\0';
    if (file)
        fclose(file);
    for (size_t i = 0; i < count; i++) {
        long long number = strtoll(rest, &rest, 10);
        numbers[i] = number > 0 ? (size_t)number : 0;
    }
}

static size_t memory_in(const char *folder, bool unified)
{
    size_t bytes;
    read_numbers(folder, unified ? "memory.max" : "memory.limit_in_bytes", &bytes, 1);
    return bytes ? bytes : SIZE_MAX;
}

static size_t cpus_in(const char *folder, bool unified)
{
    size_t quota_and_period[2];
    read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota_and_period, 2);
    if (!unified)
        read_numbers(folder, "cpu.cfs_period_us", &quota_and_period[1], 1);
    return quota_and_period[0] && quota_and_period[1]
               ? mc_divide_up(quota_and_period[0], quota_and_period[1])
               : SIZE_MAX;
}

/* The tightest limit in this process's cgroup and those above it. Each line is ID:CONTROLLERS:PATH,
 * with no controllers in version 2; version 1 has a folder for each. See cgroups(7). */
static size_t cgroup_limit(const char *controller, size_t (*limit_in)(const char *, bool unified))
{
    size_t limit = SIZE_MAX;
    char line[PATH_MAX], folder[2 * PATH_MAX];
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;
    while (fgets(line, sizeof line, groups)) {
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        bool unified = path && !*controllers, listed = false;
        for (const char *name; path && (name = strsep(&controllers, ","));)
            listed |= strcmp(name, controller) == 0;
        for (char *end = unified || listed ? strchr(path, '\n') : NULL; end;
             end = strrchr(path, '/')) {
            *end = '\0';
            snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", unified ? "." : controller,
                     path);
            limit = mc_smaller(limit, limit_in(folder, unified));
        }
    }
    fclose(groups);
    return limit;
}

size_t mc_memory_limit(void)
{
    size_t node = mc_times((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE));
    node = mc_smaller(node, cgroup_limit("memory", memory_in));
    size_t megabytes = mc_smaller(
        positive_variable("SLURM_MEM_PER_NODE"),
        mc_times(positive_variable("SLURM_MEM_PER_CPU"), positive_variable("SLURM_CPUS_ON_NODE")));
    size_t share = mc_smaller(node, mc_times(megabytes, 1 << 20)) / mc_ranks_on_node();
    struct rlimit address_space;
    return getrlimit(RLIMIT_AS, &address_space) ? share : mc_smaller(share, address_space.rlim_cur);
}

static size_t less(size_t bytes, size_t taken)
{
    return bytes - mc_smaller(bytes, taken);
}

size_t mc_memory_left(const struct mc_resources *resources, size_t more)
{
    size_t held = mc_plus(resources->held, more), memory = resources->memory;
    if (resources->memory_given)
        return less(memory, held);
    return mc_smaller(mc_larger(less(memory, held), memory / 4), less(memory * MEMORY_SHARE, held));
}

size_t mc_memory_bound(const struct mc_resources *resources, size_t least_budget)
{
    if (!resources->memory_given)
        return resources->memory * MEMORY_SHARE;
    return mc_smaller(mc_larger(resources->memory, least_budget), mc_memory_limit());
}

int mc_memory_check(const struct mc_resources *resources, struct mc_memory_need need,
                    struct mc_error *err)
{
    if (need.bytes <= mc_memory_bound(resources, need.least_budget))
        return MC_OK;
    size_t limit = mc_memory_limit();
    if (need.bytes > limit || !resources->memory_given)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s needs %s of memory on each rank, which has %s; use %s", need.who,
                       mc_text_of_bytes((double)need.bytes).text,
                       mc_text_of_bytes((double)limit).text, need.remedy);
    return mc_fail(err, MC_BAD_INPUT,
                   "%s needs %s of memory on each rank, more than the %s allowed; give --memory "
                   "%zuM, or use %s",
                   need.who, mc_text_of_bytes((double)need.bytes).text,
                   mc_text_of_bytes((double)resources->memory).text,
                   mc_divide_up(need.bytes, 1 << 20), need.remedy);
}

static size_t default_threads(size_t cpus)
{
    if (getenv("OMP_NUM_THREADS"))
        return (size_t)omp_get_max_threads();
    size_t threads = cpus / mc_ranks_on_my_cpus();
    threads = mc_smaller(threads, cgroup_limit("cpu", cpus_in) / mc_ranks_on_node());
    return mc_larger(mc_smaller(threads, positive_variable("SLURM_CPUS_PER_TASK")), 1);
}

int mc_resources_choose(size_t threads, size_t memory, const char *simd,
                        struct mc_resources *resources, struct mc_error *err)
{
    resources->cpus = (size_t)omp_get_num_procs();
    resources->threads =
        mc_smaller(threads ? threads : default_threads(resources->cpus), MC_MAX_THREADS);
    resources->memory = memory ? memory : mc_memory_limit() / MEMORY_SHARE;
    resources->memory_given = memory > 0;
    resources->held =
        PROGRAM_BYTES + resources->threads * THREAD_BYTES + (mc_is_only_rank() ? 0 : MPI_BYTES);
    return mc_agree(mc_simd_choose(simd, &resources->simd, err), err);
}
