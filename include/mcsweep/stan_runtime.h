/* What the C that mcsweep makes from a Stan program is written on. */
#pragma once

#include <mcsweep/stan.h>
#include <mcsweep/stan_maths.h>
#include <mcsweep/stan_squares.h>
#include <mcsweep/variates.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* That C gives these the right types itself, and nests them deeper than macros could bear. */
#undef mc_abs
#undef mc_fma
#undef mc_select

/* Scalar code runs seldom, so it is compiled quickly. */
#if defined(__clang__)
#define MC_STAN_SCALAR static __attribute__((noinline, minsize))
#else
#define MC_STAN_SCALAR static __attribute__((noinline, optimize("O1", "fp-contract=off")))
#endif
#define MC_STAN_HELPER static __attribute__((noinline, cold, unused))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MC_STAN_OUTLINE(f, parameters, arguments)                                                  \
    MC_HOISTABLE mc_real f##_outlined parameters                                                   \
    {                                                                                              \
        return f arguments;                                                                        \
    }
#define MC_STAN_OUTLINE_1(f) MC_STAN_OUTLINE(f, (mc_real a), (a))
#define MC_STAN_OUTLINE_2(f) MC_STAN_OUTLINE(f, (mc_real a, mc_real b), (a, b))
#define MC_STAN_OUTLINE_3(f) MC_STAN_OUTLINE(f, (mc_real a, mc_real b, mc_real c), (a, b, c))
#define MC_STAN_OUTLINE_4(f)                                                                       \
    MC_STAN_OUTLINE(f, (mc_real a, mc_real b, mc_real c, mc_real d), (a, b, c, d))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Integers. These may run before the check of their arguments, and so never trap. */

MC_INLINE bool mc_stan_in_range(long index, long length)
{
    return index >= 0 && index < length;
}

/* Every array has room for one element. */
MC_INLINE long mc_stan_clamp(long index, long length)
{
    return (unsigned long)index < (unsigned long)length ? index : 0;
}

MC_INLINE long mc_stan_size(long a, long b)
{
    long product, most = 1L << 48;
    if (a <= 0 || b <= 0)
        return 0;
    return __builtin_mul_overflow(a, b, &product) || product > most ? most : product;
}

MC_INLINE long mc_stan_quotient(long a, long b)
{
    return b == 0 ? 0 : b == -1 ? -a : a / b;
}

MC_INLINE long mc_stan_remainder(long a, long b)
{
    return b == 0 || b == -1 ? 0 : a % b;
}

MC_INLINE long mc_stan_truncate(double x)
{
    return fabs(x) < 0x1p32 ? (long)x : 0;
}

/* Scalar code: the setup, or one lane of a call. */

struct mc_stan_run {
    struct mc_stan_setup *setup; /* or NULL, with `call` */
    struct mc_stan_call *call;
    int lane;
    struct mc_rng rng;
    long shape[8];
    long workspace;
    void **blocks; /* what a call has allocated; each starts with a link to the next */
};

#define MC_STAN_SCALAR_PARAMETERS                                                                  \
    struct mc_stan_run *run, const struct data *d, mc_real *position, mc_real *values, int lane,   \
        long option

enum mc_stan_check { MC_STAN_CHECK_REJECT, MC_STAN_CHECK_FATAL, MC_STAN_CHECK_DECLINE };

/* A check that met NaN leaves the density unknown. */
MC_STAN_HELPER bool mc_stan_fail(struct mc_stan_run *run, enum mc_stan_check kind,
                                 const char *format, double a, double b, double c)
{
    char message[512];
    snprintf(message, sizeof message, format, a, b, c);
    if (run->setup && kind == MC_STAN_CHECK_DECLINE)
        run->setup->decline(run->setup, message);
    if (run->setup)
        run->setup->data->refuse(run->setup->data, "%s", message);
    enum mc_stan_fault fault = kind != MC_STAN_CHECK_REJECT       ? MC_STAN_FATAL
                               : isnan(a) || isnan(b) || isnan(c) ? MC_STAN_UNKNOWN
                                                                  : MC_STAN_REJECTED;
    run->call->fault(run->call, fault, 1U << run->lane, "%s", message);
    return false;
}

#define MC_STAN_MESSAGE(format, a, b, c, ...) format, a, b, c
#define MC_STAN_CHECK(kind, condition, ...)                                                        \
    if (__builtin_expect(!(condition), 0))                                                         \
    return mc_stan_fail(run, MC_STAN_CHECK_##kind, MC_STAN_MESSAGE(__VA_ARGS__, 0, 0, 0, ))

/* NULL after a failure. */
MC_STAN_HELPER void *mc_stan_allocate(struct mc_stan_run *run, long count, size_t size)
{
    if (run->setup)
        return run->setup->data->allocate(run->setup->data, count, size);
    void **block = count <= INT_MAX ? malloc(sizeof *block + (size_t)count * size) : NULL;
    if (!block) {
        mc_stan_fail(run, MC_STAN_CHECK_FATAL, "cannot allocate %.0f elements", (double)count, 0,
                     0);
        return NULL;
    }
    *block = run->blocks;
    run->blocks = block;
    return block + 1;
}

MC_STAN_HELPER void *mc_stan_resize(struct mc_stan_run *run, void *array, long *size, long count,
                                    size_t width)
{
    if (array && count <= *size)
        return array;
    *size = count > 2 * *size || *size > INT_MAX / 2 ? count : 2 * *size;
    *size = *size > 0 ? *size : 1;
    return mc_stan_allocate(run, *size, width);
}

#define MC_STAN_RESIZE(array, count)                                                               \
    if (!((array) = mc_stan_resize(run, array, &array##_size, count, sizeof *(array))))            \
    return false

/* The setup */

MC_STAN_HELPER long mc_stan_shape(struct mc_stan_run *run, const char *name, int axes, int *shape)
{
    long count = 1;
    for (int i = 0; i < axes; i++) {
        if (run->shape[i] > INT_MAX || run->shape[i] < INT_MIN)
            run->setup->data->refuse(run->setup->data, "'%s' cannot have the length %ld", name,
                                     run->shape[i]);
        count = mc_stan_size(count, shape[i] = (int)run->shape[i]);
    }
    return count;
}

MC_STAN_HELPER double *mc_stan_read(struct mc_stan_run *run, struct mc_item item, long *size)
{
    *size = mc_stan_shape(run, item.name, item.axes, item.shape);
    return (double *)run->setup->data->read(run->setup->data, &item);
}

MC_STAN_HELPER double *mc_stan_read_reals(struct mc_stan_run *run, const char *name, int axes,
                                          long *size)
{
    return mc_stan_read(run, (struct mc_item){.name = name, .axes = axes}, size);
}

MC_STAN_HELPER int *mc_stan_read_integers(struct mc_stan_run *run, const char *name, int axes,
                                          long *size)
{
    const double *values =
        mc_stan_read(run, (struct mc_item){.name = name, .axes = axes, .integers = true}, size);
    int *integers = mc_stan_allocate(run, *size ? *size : 1, sizeof(int));
    for (long i = 0; i < *size; i++)
        integers[i] = (int)values[i];
    return integers;
}

MC_STAN_HELPER bool mc_stan_declare(struct mc_stan_run *run, const char *name,
                                    enum mc_stan_block block, int axes, double lower, double upper)
{
    struct mc_stan_variable variable = {
        .name = name, .block = block, .axes = axes, .lower = lower, .upper = upper};
    mc_stan_shape(run, name, axes, variable.shape);
    return run->setup->declare(run->setup, variable);
}

#define MC_STAN_DECLARE(...)                                                                       \
    if (!mc_stan_declare(run, __VA_ARGS__))                                                        \
    return false

/* A list of what the setup works out for the lanes. */
struct mc_stan_words {
    union mc_stan_word {
        double real;
        long whole;
    } * items;
    long count, size;
};

MC_STAN_HELPER union mc_stan_word *mc_stan_append(struct mc_stan_run *run,
                                                  struct mc_stan_words *list)
{
    void *room =
        mc_stan_resize(run, list->items, &list->size, list->count + 1, sizeof *list->items);
    if (list->count && room != list->items)
        memcpy(room, list->items, (size_t)list->count * sizeof *list->items);
    list->items = room;
    return &list->items[list->count++];
}

MC_INLINE void mc_stan_reserve(long *size, long count)
{
    *size = count > *size ? count : *size;
}

/* Code on lanes */

/* The first check that each lane failed: the address of its format, or zero, and its numbers. */
struct mc_stan_rejections {
    mc_bits format;
    mc_mask fatal;
    mc_real numbers[3];
};

#define MC_STAN_LANE_PARAMETERS                                                                    \
    const struct data *d, const mc_real *restrict position, long position_size,                    \
        mc_real *restrict gradient, mc_real *workspace,                                            \
        struct mc_stan_rejections *restrict rejections

/* It makes no call, which would cost the loop around it its registers. */
MC_INLINE void mc_stan_reject(volatile struct mc_stan_rejections *r, enum mc_stan_check kind,
                              mc_mask good, const char *format, int count, const mc_real *numbers)
{
    mc_mask first = ~good & (r->format == 0);
    r->format |= (mc_bits)first & (uintptr_t)format;
    if (kind == MC_STAN_CHECK_FATAL)
        r->fatal |= first;
    for (int i = 0; i < count; i++)
        r->numbers[i] = mc_select(first, numbers[i], r->numbers[i]);
}

#define MC_STAN_REQUIRE(kind, condition, format, ...)                                              \
    if (__builtin_expect(!mc_all(condition), 0))                                                   \
    mc_stan_reject(rejections, MC_STAN_CHECK_##kind, condition, format,                            \
                   sizeof((mc_real[]){__VA_ARGS__}) / sizeof(mc_real), (mc_real[]){__VA_ARGS__})

MC_INLINE mc_mask mc_stan_mask(bool condition)
{
    return (mc_mask){0} - (int64_t)condition;
}

MC_INLINE mc_real *mc_stan_take(mc_real **workspace, long size)
{
    *workspace += size + 1;
    return *workspace - (size + 1);
}

MC_INLINE mc_real *mc_stan_take_zeros(mc_real **workspace, long size)
{
    return memset(mc_stan_take(workspace, size), 0, (size_t)(size + 1) * sizeof(mc_real));
}
