/* The functions through which mcsweep enters a model. They are made in the model's own file, so
 * that its density is inlined in the loop over vectors. Models use them through model.h. */
#pragma once

#include <mcsweep/abi.h>
#include <mcsweep/lanes.h>

#include <string.h>

#ifndef MC_MODEL_SYMBOL
#define MC_MODEL_SYMBOL mc_plugin
#endif

#if __has_builtin(__builtin_clear_padding)
#define MC_MARK_FIELDS(p) (memset(p, 0xff, sizeof *(p)), __builtin_clear_padding(p))
#else
#define MC_MARK_FIELDS(p) (void)(p)
#endif

/* `width` is the size of one number. GCC's memcpy moves a vector in pieces, and the next load of
 * the whole then stalls. */
MC_INLINE void mc_move_number(void *to, const void *from, size_t width)
{
    typedef mc_real __attribute__((may_alias, aligned(1))) any_lanes;
    if (width == sizeof(mc_real))
        *(any_lanes *)to = *(const any_lanes *)from;
    else
        memcpy(to, from, width);
}

/* For a few vectors, memset takes longer to start than this does to finish. */
MC_INLINE void mc_clear(void *home, size_t size, size_t width)
{
    const mc_real zero = {0};
    size_t whole = width == sizeof zero ? size - size % width : 0;
    for (size_t at = 0; at < whole; at += width) {
        mc_move_number((char *)home + at, &zero, width);
        __asm__("");
    }
    memset((char *)home + whole, 0, size - whole);
}

MC_INLINE void mc_point_at(void *home, struct mc_slot slot, void *numbers, size_t width)
{
    void *first = (char *)numbers + slot.index * width;
    memcpy((char *)home + slot.offset, (void *)&first, sizeof first);
    /* Keeps GCC from turning a loop over a few fields into slow scatters. */
    __asm__("");
}

MC_INLINE void mc_bind_arrays(void *home, size_t home_size, const struct mc_slots *slots,
                              void *numbers, size_t width)
{
    /* One array and nothing else then stays in a register. */
    if (home_size < width && home_size == sizeof(void *))
        mc_point_at(home, (struct mc_slot){0, 0}, numbers, width);
    else
        for (size_t i = 0; i < slots->array_count; i++)
            mc_point_at(home, slots->arrays[i], numbers, width);
}

MC_INLINE void mc_bind(void *home, size_t home_size, const struct mc_slots *slots, void *numbers,
                       size_t width)
{
    for (size_t i = 0; home_size >= width && i < slots->scalar_count; i++)
        mc_move_number((char *)home + slots->scalars[i].offset,
                       (char *)numbers + slots->scalars[i].index * width, width);
    mc_bind_arrays(home, home_size, slots, numbers, width);
}

/* Arrays were written in place, so only scalars need to go back. */
MC_INLINE void mc_unbind(const void *home, size_t home_size, const struct mc_slots *slots,
                         void *numbers, size_t width)
{
    for (size_t i = 0; home_size >= width && i < slots->scalar_count; i++)
        mc_move_number((char *)numbers + slots->scalars[i].index * width,
                       (const char *)home + slots->scalars[i].offset, width);
}

MC_INLINE void mc_bind_scratch(void *p, size_t p_size, const struct mc_binding *binding,
                               const struct mc_points *points, size_t width)
{
    for (size_t i = 0; p_size > sizeof(void *) && i < binding->scratch.array_count; i++)
        mc_point_at(p, binding->scratch.arrays[i], points->workspace, width);
}

/* Finds the next point from *index on that has an active lane, and binds `p` to it. */
MC_INLINE bool mc_next_point(const struct mc_binding *binding, const struct mc_points *points,
                             size_t *index, void *p, size_t p_size, size_t width)
{
    while (width != sizeof(double) && *index < points->count &&
           !mc_any(((const mc_mask *)points->active)[*index]))
        ++*index;
    if (*index >= points->count)
        return false;
    char *values = (char *)points->values + *index * points->stride * width;
    mc_bind(p, p_size, &binding->parameters, values, width);
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `number` is a type */

/* Runs a statement with `p` bound to each point `i` in turn. */
#define MC_FOR_EACH_POINT(number, statement)                                                       \
    struct parameters p;                                                                           \
    mc_clear(&p, sizeof p, sizeof(number));                                                        \
    mc_bind_scratch(&p, sizeof p, binding, points, sizeof(number));                                \
    for (size_t i = 0; mc_next_point(binding, points, &i, &p, sizeof p, sizeof(number)); i++) {    \
        statement;                                                                                 \
    }

/* Makes `g` a struct parameters of zeros, whose arrays lie in `gradient`. */
#define MC_ZEROED(g, number, gradient)                                                             \
    struct parameters g;                                                                           \
    mc_clear(&g, sizeof g, sizeof(number));                                                        \
    mc_clear(gradient, binding->columns * sizeof(number), sizeof(number));                         \
    mc_bind_arrays(&g, sizeof g, &binding->parameters, gradient, sizeof(number))

/* The entry points are made, though never called, for functions that the model does not give. */
#define MC_GIVEN_GRADIENT(number, g)                                                               \
    (mc_given.gradient ? mc_given.gradient(binding->data, p, g) : (number){0})

/* A model that gives only a gradient has it written to a place that nothing reads. */
#define MC_DEFINE_DENSITY(number)                                                                  \
    MC_INLINE number mc_density_at(const struct mc_binding *binding, const struct parameters *p,   \
                                   number *workspace)                                              \
    {                                                                                              \
        if (mc_given.density)                                                                      \
            return mc_given.density(binding->data, p);                                             \
        MC_ZEROED(unread, number, workspace + binding->spare_gradient);                            \
        return MC_GIVEN_GRADIENT(number, &unread);                                                 \
    }                                                                                              \
    __attribute__((flatten)) static void mc_enter_density(                                         \
        const struct mc_binding *binding, const struct mc_points *points, void *lp)                \
    {                                                                                              \
        MC_FOR_EACH_POINT(number,                                                                  \
                          ((number *)lp)[i] = mc_density_at(binding, &p, points->workspace))       \
    }

#define MC_DEFINE_GRADIENT(number)                                                                 \
    MC_INLINE number mc_gradient_at(const struct mc_binding *binding, const struct parameters *p,  \
                                    number *gradient)                                              \
    {                                                                                              \
        MC_ZEROED(g, number, gradient);                                                            \
        number lp = MC_GIVEN_GRADIENT(number, &g);                                                 \
        mc_unbind(&g, sizeof g, &binding->parameters, gradient, sizeof(number));                   \
        return lp;                                                                                 \
    }                                                                                              \
    __attribute__((flatten)) static void mc_enter_gradient(const struct mc_binding *binding,       \
                                                           const struct mc_points *points,         \
                                                           void *lp, void *gradient)               \
    {                                                                                              \
        MC_FOR_EACH_POINT(number, ((number *)lp)[i] = mc_gradient_at(                              \
                                      binding, &p, (number *)gradient + i * binding->columns))     \
    }

/* Runs a statement for each point, with `out` bound to its columns in `slots`. */
#define MC_FILL_COLUMNS(number, slots, statement)                                                  \
    void *out = (number *)points->workspace + binding->output_struct;                              \
    MC_FOR_EACH_POINT(number, number *values = (number *)points->values + i * points->stride;      \
                      mc_bind(out, SIZE_MAX, slots, values, sizeof(number)); statement;            \
                      mc_unbind(out, SIZE_MAX, slots, values, sizeof(number)))

#define MC_DEFINE_OUTPUTS(number, rng_type)                                                        \
    static void mc_enter_derive(const struct mc_binding *binding, const struct mc_points *points)  \
    {                                                                                              \
        MC_FILL_COLUMNS(number, &binding->derived,                                                 \
                        if (mc_given.derive) mc_given.derive(binding->data, &p, out))              \
    }                                                                                              \
    static void mc_enter_generate(const struct mc_binding *binding,                                \
                                  const struct mc_points *points, struct mc_rng streams)           \
    {                                                                                              \
        rng_type rng;                                                                              \
        memcpy(&rng, &streams, sizeof rng);                                                        \
        MC_FILL_COLUMNS(number, &binding->generated,                                               \
                        if (mc_given.generate) mc_given.generate(binding->data, &p, out, rng))     \
    }

#define MC_DEFINE_DRAW(number)                                                                     \
    static void mc_enter_draw(const struct mc_binding *binding, const struct mc_points *points,    \
                              mc_conditional *conditional, struct mc_rng rng)                      \
    {                                                                                              \
        MC_FOR_EACH_POINT(number, conditional(binding->data, &p, rng); mc_unbind(                  \
                              &p, sizeof p, &binding->parameters, points->values, sizeof(number))) \
    }

#define MC_DEFINE_EXPORT(number)                                                                   \
    static void mc_mark_fields(struct parameters *p)                                               \
    {                                                                                              \
        MC_MARK_FIELDS(p);                                                                         \
    }                                                                                              \
    static struct mc_plugin mc_describe(void)                                                      \
    {                                                                                              \
        return (struct mc_plugin){                                                                 \
            .pointwise = sizeof(number) == sizeof(double),                                         \
            .thread_safe = mc_given.thread_safe,                                                   \
            .summary = mc_given.summary,                                                           \
            .data_help = mc_given.data_help,                                                       \
            .data_size = sizeof(struct data),                                                      \
            .parameters_size = sizeof(struct parameters),                                          \
            .setup = mc_given.setup,                                                               \
            .mark_fields = mc_mark_fields,                                                         \
            .density = mc_given.density || mc_given.gradient ? mc_enter_density : NULL,            \
            .gradient = mc_given.gradient ? mc_enter_gradient : NULL,                              \
            .derive = mc_given.derive ? mc_enter_derive : NULL,                                    \
            .generate = mc_given.generate ? mc_enter_generate : NULL,                              \
            .draw = mc_enter_draw,                                                                 \
        };                                                                                         \
    }                                                                                              \
    __attribute__((visibility("default"))) const struct mc_export MC_EXPORTED(MC_MODEL_SYMBOL) = { \
        MC_ABI_VERSION, mc_describe}

#define MC_EXPORTED(name) MC_VARIANT(name)

#define MC_DEFINE_MODEL(number, rng_type, ...)                                                     \
    static const struct {                                                                          \
        void (*setup)(struct mc_setup *, struct data *);                                           \
        number (*density)(const struct data *, const struct parameters *);                         \
        number (*gradient)(const struct data *, const struct parameters *, struct parameters *);   \
        void (*derive)(const struct data *, const struct parameters *, struct derived *);          \
        void (*generate)(const struct data *, const struct parameters *, struct generated *,       \
                         rng_type);                                                                \
        int thread_safe;                                                                           \
        const char *summary, *data_help;                                                           \
    } mc_given = {.thread_safe = MC_UNSTATED, __VA_ARGS__};                                        \
    MC_DEFINE_DENSITY(number)                                                                      \
    MC_DEFINE_GRADIENT(number)                                                                     \
    MC_DEFINE_OUTPUTS(number, rng_type)                                                            \
    MC_DEFINE_DRAW(number)                                                                         \
    MC_DEFINE_EXPORT(number)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Leaves words in the object file, where the step that links the model finds them. */
#define MC_BUILD_NOTE(kind, words)                                                                 \
    __asm__(".pushsection .mcsweep\n.asciz \"" MC_NOTE_MARK kind "\", " words ", "                 \
            "\"\"\n.popsection")
