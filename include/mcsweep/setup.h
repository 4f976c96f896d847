/* What a model's setup function calls: to read data, and to declare parameters.
 * A call that fails ends the setup with a message, so no result needs checking. */
#pragma once

#include <mcsweep/abi.h>

#include <limits.h>
#include <math.h>

/* Refuses the data with a printf-style message unless the condition holds. */
#define mc_require(s, condition, ...) ((condition) ? (void)0 : (s)->refuse(s, __VA_ARGS__))

/* Zeroed memory that lasts as long as the model. */
#define mc_allocate(s, type, count) ((type *)(s)->allocate(s, count, sizeof(type)))

static inline bool mc_has(struct mc_setup *s, const char *name)
{
    return s->has(s, name);
}

/* The length along one axis of an item that has `axes` of them. */
static inline int mc_extent(struct mc_setup *s, const char *name, int axes, int axis)
{
    struct mc_item item = {.name = name, .axes = axes};
    mc_require(s, 0 <= axis && axis < axes && axes <= 8, "'%s' has no axis %d", name, axis);
    for (int i = 0; i < axes; i++)
        item.shape[i] = MC_ANY;
    s->read(s, &item);
    return item.shape[axis];
}

#define mc_length(s, name) mc_extent(s, name, 1, 0)
#define mc_rows(s, name) mc_extent(s, name, 2, 0)
#define mc_columns(s, name) mc_extent(s, name, 2, 1)

/* An array with the lengths that follow its name, last index fastest. */
#define mc_read_array(s, item_name, ...)                                                           \
    (s)->read(s, &(struct mc_item){.name = (item_name),                                            \
                                   .axes = sizeof((int[]){__VA_ARGS__}) / sizeof(int),             \
                                   .shape = {__VA_ARGS__}})
#define mc_read_vector(s, name, length) mc_read_array(s, name, length)
#define mc_read_matrix(s, name, rows, columns) mc_read_array(s, name, rows, columns)

static inline double mc_read_real(struct mc_setup *s, const char *name)
{
    return *s->read(s, &(struct mc_item){.name = name});
}

static inline double mc_read_real_or(struct mc_setup *s, const char *name, double fallback)
{
    return mc_has(s, name) ? mc_read_real(s, name) : fallback;
}

static inline int mc_read_integer(struct mc_setup *s, const char *name, int least, int most)
{
    int value = (int)*s->read(s, &(struct mc_item){.name = name, .integers = true});
    mc_require(s, value >= least, "'%s' is %d, but must be at least %d", name, value, least);
    mc_require(s, value <= most, "'%s' is %d, but must be at most %d", name, value, most);
    return value;
}

static inline int *mc_read_integers(struct mc_setup *s, const char *name, int length, int least,
                                    int most)
{
    struct mc_item item = {.name = name, .axes = 1, .shape = {length}, .integers = true};
    const double *values = s->read(s, &item);
    int *integers = mc_allocate(s, int, item.shape[0]);
    for (int i = 0; i < item.shape[0]; i++) {
        int value = integers[i] = (int)values[i];
        mc_require(s, least <= value && value <= most, "%s[%d] is %d, but must be at %s %d", name,
                   i + 1, value, value < least ? "least" : "most", value < least ? least : most);
    }
    return integers;
}

/* Labels from 1 to `count` in the data, as indices from 0. */
static inline int *mc_read_indices(struct mc_setup *s, const char *name, int length, int count)
{
    int *indices = mc_read_integers(s, name, length, 1, count);
    for (int i = 0; i < length; i++)
        indices[i]--;
    return indices;
}

/* The largest of those labels. */
static inline int mc_count_groups(struct mc_setup *s, const char *name)
{
    int length = mc_length(s, name), count = 0;
    const int *labels = mc_read_integers(s, name, length, 1, INT_MAX);
    for (int i = 0; i < length; i++)
        count = labels[i] > count ? labels[i] : count;
    return count;
}

/* Each of these names a field of struct parameters. Members of struct mc_options may follow. */
#define mc_parameter(s, field, ...)                                                                \
    MC_DECLARE(s, MC_FIELD_PARAMETER, parameters, field, +, 0, 0, 0, __VA_ARGS__)
#define mc_parameter_vector(s, field, length, ...)                                                 \
    MC_DECLARE(s, MC_FIELD_PARAMETER, parameters, field, *, 1, length, 0, __VA_ARGS__)
#define mc_parameter_matrix(s, field, rows, columns, ...)                                          \
    MC_DECLARE(s, MC_FIELD_PARAMETER, parameters, field, *, 2, rows, columns, __VA_ARGS__)
/* An array for the model's own use during one call. */
#define mc_scratch(s, field, length)                                                               \
    MC_DECLARE(s, MC_FIELD_SCRATCH, parameters, field, *, 1, length, 0, )

/* Each of these names a field of struct derived. */
#define mc_derived(s, field) MC_DECLARE(s, MC_FIELD_DERIVED, derived, field, +, 0, 0, 0, )
#define mc_derived_vector(s, field, length)                                                        \
    MC_DECLARE(s, MC_FIELD_DERIVED, derived, field, *, 1, length, 0, )
#define mc_derived_matrix(s, field, rows, columns)                                                 \
    MC_DECLARE(s, MC_FIELD_DERIVED, derived, field, *, 2, rows, columns, )

/* Each of these names a field of struct generated. */
#define mc_generated(s, field) MC_DECLARE(s, MC_FIELD_GENERATED, generated, field, +, 0, 0, 0, )
#define mc_generated_vector(s, field, length)                                                      \
    MC_DECLARE(s, MC_FIELD_GENERATED, generated, field, *, 1, length, 0, )
#define mc_generated_matrix(s, field, rows, columns)                                               \
    MC_DECLARE(s, MC_FIELD_GENERATED, generated, field, *, 2, rows, columns, )

/* A model's options override the defaults in the same initialiser. */
#if defined(__clang__)
#pragma clang diagnostic ignored "-Winitializer-overrides"
#else
#pragma GCC diagnostic ignored "-Woverride-init"
#endif

/* `access` is + for a scalar and * for an array, so that the wrong kind of field does not compile.
 * A field that is an array itself, not a pointer, fails the assertion. */
#define MC_DECLARE(s, field_kind, home, field, access, field_axes, rows, columns, ...)             \
    do {                                                                                           \
        struct home *mc_home = NULL;                                                               \
        _Static_assert(__builtin_types_compatible_p(__typeof__(mc_home->field),                    \
                                                    __typeof__(mc_home->field + 0)),               \
                       "declare '" #field "' as a pointer: mcsweep provides its elements");        \
        (s)->declare(s, &(struct mc_declaration){                                                  \
                            .kind = (field_kind),                                                  \
                            .name = #field,                                                        \
                            .offset = offsetof(struct home, field),                                \
                            .home_size = sizeof *mc_home,                                          \
                            .number_size = sizeof(access mc_home->field),                          \
                            .axes = (field_axes),                                                  \
                            .shape = {rows, columns},                                              \
                            .options = {.lower = -INFINITY, .upper = INFINITY, __VA_ARGS__}});     \
    } while (0)
