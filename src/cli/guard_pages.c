/* Runs a model with each array between guard pages. */
#include "cli/guard_pages.h"

#include "base/size.h"
#include "models/c/bound.h"
#include "models/c/load.h"
#include "models/check/trial.h"
#include "models/streams.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The guard is a multiple of any page size. */
enum { GUARD = 1 << 20, MOST_SECONDS = 2 };

struct guarded {
    const char *name, *start;
    size_t count, size;
};

/* The signal handler reads this. */
static struct {
    struct mc_arena arena;
    enum mc_array_side side;
    struct guarded *arrays;
    size_t count;
    const char *function;
} child;

static void tell(const struct mc_index_message *message)
{
    if (!mc_index_send(MC_INDEX_CHECK_SOCKET, message, sizeof *message))
        _exit(0);
}

static void hear(void *bytes, size_t size)
{
    if (!mc_index_receive(MC_INDEX_CHECK_SOCKET, bytes, size))
        _exit(0);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    struct mc_index_message fault = {.kind = MC_FOUND_FAULT};
    if (info->si_code > 0 && (uintptr_t)info->si_addr < GUARD)
        mc_error_set(&fault.text,
                     "%s uses a null pointer; set every field of struct data in the setup, and "
                     "declare every field of the other structs",
                     child.function);
    for (size_t i = 0; i < child.count; i++) {
        const struct guarded *a = &child.arrays[i];
        intptr_t offset = (intptr_t)info->si_addr - (intptr_t)a->start, size = (intptr_t)a->size;
        if (-GUARD <= offset && offset < (intptr_t)a->count * size + GUARD)
            mc_error_set(&fault.text,
                         "%s uses index %ld of %s, which has %zu element%s; indices count from 0",
                         child.function, (long)((offset < 0 ? offset - size + 1 : offset) / size),
                         a->name, a->count, a->count == 1 ? "" : "s");
    }
    if (*fault.text.message)
        tell(&fault);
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
    char *start = room + GUARD + (child.side == MC_ARRAY_END ? inside - bytes : 0);
    child.arrays = mc_grow(&child.arena, child.arrays, child.count, sizeof *child.arrays);
    child.arrays[child.count++] =
        (struct guarded){mc_strdup(&child.arena, name), start, count, size ? size : 1};
    return start;
}

static void *provide(const char *name, size_t count, size_t size)
{
    return open_array(reserve(room_for(count * size)), name, count, size);
}

static bool has_item(const char *name)
{
    struct mc_index_message question = {.kind = MC_ASKS_PRESENCE};
    mc_error_set(&question.text, "%s", name);
    tell(&question);
    bool present;
    hear(&present, sizeof present);
    return present;
}

static struct mc_array get_item(const char *name, bool integers, size_t axes, const size_t *shape)
{
    struct mc_index_message question = {.kind = MC_ASKS_ITEM, .integers = integers, .axes = axes};
    memcpy(question.shape, shape, axes * sizeof *shape);
    mc_error_set(&question.text, "%s", name);
    tell(&question);
    struct mc_array item;
    hear(&item, sizeof item);
    double *values = provide(name, item.size, sizeof *values);
    hear(values, item.size * sizeof *values);
    item.name = name;
    item.values = values;
    return item;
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
 * derivatives are laid out alike from `spare_gradient` on, and the struct of outputs follows them.
 */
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
        (size_t)(open_array(room + half, "struct derived or generated", rest, width) - base) /
        width;
    return base;
}

static void run_guarded(struct mc_bound_model bound)
{
    struct mc_error ignored;
    child.function = ".setup";
    bound.source = &(struct mc_setup_source){has_item, get_item, provide};
    if (mc_model_set_up(&child.arena, &bound, NULL, &ignored) != MC_OK)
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

void mc_run_between_guard_pages(void)
{
    fcntl(MC_INDEX_CHECK_SOCKET, F_SETFD, FD_CLOEXEC);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(MOST_SECONDS);
    struct mc_index_task task;
    hear(&task, sizeof task);
    struct mc_library library = {
        .bytes = {mc_alloc(&child.arena, task.library_size, 1), task.library_size}};
    hear(library.bytes.start, library.bytes.size);
    struct mc_bound_model bound = {.model = {.name = "", .simd = task.simd}};
    struct mc_error ignored;
    child.function = "a constructor";
    child.side = task.side;
    if (mc_plugin_load("", library, task.simd, &bound.plugin, &bound.model.model_hash, &ignored) ==
        MC_OK)
        run_guarded(bound);
    _exit(0);
}
