/* A child process runs the model with each array between guard pages. An array can
 * lie against only one of its guards, so one child tries the starts and another the ends.
 * A child that fails in any other way proves nothing: it may be the fork that the model minds. */
#include "models/c/guard_pages.h"

#include "base/size.h"
#include "models/check/trial.h"
#include "models/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum side { START, END, SIDES };
/* The guard is a multiple of any page size. */
enum { GUARD = 1 << 20, MOST_SECONDS = 2 };

struct guarded {
    const char *name, *start;
    size_t count, size;
};

/* Only a child sets this, and its signal handler reads it. */
static struct {
    struct mc_arena arena;
    enum side side;
    struct guarded *arrays;
    size_t count;
    const char *function;
    struct mc_error *finding;
} child;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    if (info->si_code > 0 && (uintptr_t)info->si_addr < GUARD)
        mc_error_set(child.finding,
                     "%s uses a null pointer; set every field of struct data in the setup, and "
                     "declare every field of the other structs",
                     child.function);
    for (size_t i = 0; i < child.count; i++) {
        const struct guarded *a = &child.arrays[i];
        intptr_t offset = (intptr_t)info->si_addr - (intptr_t)a->start, size = (intptr_t)a->size;
        if (-GUARD <= offset && offset < (intptr_t)a->count * size + GUARD)
            mc_error_set(child.finding,
                         "%s uses index %ld of %s, which has %zu element%s; indices count from 0",
                         child.function, (long)((offset < 0 ? offset - size + 1 : offset) / size),
                         a->name, a->count, a->count == 1 ? "" : "s");
    }
    _exit(0);
}

static size_t room_for(size_t bytes)
{
    return (mc_divide_up(bytes, GUARD) + 2) * GUARD;
}

static char *reserve(size_t bytes)
{
    char *room = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        _exit(0);
    return room;
}

static char *open_array(char *room, const char *name, size_t count, size_t size)
{
    size_t bytes = count * size, inside = room_for(bytes) - (size_t)2 * GUARD;
    if (mprotect(room + GUARD, inside, PROT_READ | PROT_WRITE) != 0)
        _exit(0);
    char *start = room + GUARD + (child.side == END ? inside - bytes : 0);
    child.arrays = mc_grow(&child.arena, child.arrays, child.count, sizeof *child.arrays);
    child.arrays[child.count++] =
        (struct guarded){mc_strdup(&child.arena, name), start, count, size ? size : 1};
    return start;
}

static void *provide(const char *name, size_t count, size_t size)
{
    return open_array(reserve(room_for(count * size)), name, count, size);
}

/* Any point would do, but the middle of the range is often a special one. */
static const double *some_values(struct mc_bound_model *bound)
{
    struct mc_model *model = &bound->model;
    struct mc_trial trial = mc_trial_make(&child.arena, model);
    for (size_t i = 0; i < model->dim * trial.lanes; i++)
        trial.position[i] =
            0.4 * model->start_low[i / trial.lanes] + 0.6 * model->start_high[i / trial.lanes];
    trial.active[0] = -1;
    double *values = mc_trial_rows(&child.arena, &trial, model->parameter_columns);
    struct mc_model_call call = mc_trial_call(&trial);
    model->constrain(model, &call, values);
    return values;
}

static struct mc_slot *next_slot(struct mc_binding *binding, const struct mc_declaration *d)
{
    struct mc_slots *slots = d->kind == MC_FIELD_PARAMETER   ? &binding->parameters
                             : d->kind == MC_FIELD_DERIVED   ? &binding->derived
                             : d->kind == MC_FIELD_GENERATED ? &binding->generated
                                                             : &binding->scratch;
    return d->axes ? &slots->arrays[slots->array_count++] : &slots->scalars[slots->scalar_count++];
}

/* Moves every field to its own room, and returns the address from which its slot then counts. The
 * derivatives are laid out alike from `spare_gradient` on, and struct derived follows them. */
static char *spread_fields(struct mc_bound_model *bound, size_t width)
{
    struct mc_binding *b = &bound->binding;
    const struct mc_declaration *first = bound->declarations,
                                *end = first + bound->declaration_count;
    const double *values = some_values(bound);
    size_t half = 0, rest = bound->model.workspace - b->output_struct;
    for (const struct mc_declaration *d = first; d < end; d++)
        half += room_for(mc_declared_size(d) * width);
    char *room = reserve(2 * half + room_for(rest * width)), *base = NULL;
    b->parameters.array_count = b->derived.array_count = b->scratch.array_count = 0;
    b->parameters.scalar_count = b->derived.scalar_count = 0;
    b->generated.array_count = b->generated.scalar_count = 0;
    /* Parameters come first, as a model with only one array takes it to be at the base. */
    for (int pass = 0; pass < 2; pass++)
        for (const struct mc_declaration *d = first; d < end; d++) {
            if ((d->kind == MC_FIELD_PARAMETER) != (pass == 0))
                continue;
            size_t count = mc_declared_size(d);
            char *start = open_array(room, d->name, count, width);
            base = base ? base : start;
            next_slot(b, d)->index = (size_t)(start - base) / width;
            if (d->kind == MC_FIELD_PARAMETER) {
                open_array(room + half, d->name, count, width);
                memcpy(start, values, count * width);
                values += count * width / sizeof *values;
            }
            room += room_for(count * width);
        }
    b->columns = 0; /* the derivatives are zero already */
    b->spare_gradient = half / width;
    b->output_struct =
        (size_t)(open_array(room + half, "struct derived", rest, width) - base) / width;
    return base;
}

static void run_guarded(struct mc_bound_model bound, struct mc_data *data)
{
    struct mc_error ignored;
    child.function = ".setup";
    bound.provide = provide;
    if (mc_model_set_up(&child.arena, &bound, data, &ignored) != MC_OK)
        return;
    size_t lanes = mc_simd_lanes(bound.model.simd);
    size_t width = lanes * sizeof(double);
    char *base = spread_fields(&bound, width);
    int64_t *active = MC_NEW(&child.arena, int64_t, lanes);
    double *lp = MC_NEW(&child.arena, double, lanes);
    active[0] = -1;
    struct mc_points point = {1, 0, active, base, base};
    child.function = ".gradient";
    if (bound.plugin.gradient)
        bound.plugin.gradient(&bound.binding, &point, lp,
                              base + bound.binding.spare_gradient * width);
    child.function = ".density";
    bound.plugin.density(&bound.binding, &point, lp);
    child.function = ".derive";
    if (bound.plugin.derive)
        bound.plugin.derive(&bound.binding, &point);
    child.function = ".generate";
    struct mc_streams room;
    if (bound.plugin.generate)
        bound.plugin.generate(&bound.binding, &point,
                              mc_rng_of_lanes(bound.model.simd, &room,
                                              MC_NEW(&child.arena, uint64_t, lanes), active));
}

static pid_t start_child(const struct mc_bound_model *bound, struct mc_data *data, enum side side,
                         struct mc_error *finding)
{
    pid_t process = fork();
    if (process != 0)
        return process;
    child.side = side;
    child.finding = finding;
    int nowhere = open("/dev/null", O_RDWR);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(MOST_SECONDS);
    run_guarded(*bound, data);
    _exit(0);
}

int mc_model_try_indices(const struct mc_bound_model *bound, struct mc_data *data,
                         struct mc_error *err)
{
    struct mc_error *findings = mmap(NULL, SIDES * sizeof *findings, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (findings == MAP_FAILED)
        return MC_OK;
    pid_t children[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        children[side] = start_child(bound, data, side, &findings[side]);
    int status = MC_OK;
    for (enum side side = 0; side < SIDES; side++) {
        while (children[side] > 0 && waitpid(children[side], NULL, 0) < 0 && errno == EINTR)
            continue;
        if (findings[side].message[0])
            status = mc_fail(err, MC_BAD_INPUT, "model %s: %s", bound->model.name,
                             findings[side].message);
    }
    munmap(findings, SIDES * sizeof *findings);
    return status;
}
