/* What passes between mcsweep and a compiled model. Models use it through model.h.
 * Nothing here names the lane type: an array of "numbers" holds mc_real, or double in a pointwise
 * model. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Raise this with any change to the structs below. */
#define MC_ABI_VERSION 4

#define MC_NOTE_MARK "mcsweep build note: "

/* The log density of a point that a model rejects, with a reason: a NaN with a payload. */
static inline double mc_rejection(void)
{
    return __builtin_nan("0x72656a");
}

static inline bool mc_is_rejection(double lp)
{
    union {
        double number;
        unsigned long long bits;
    } given = {__builtin_fabs(lp)}, wanted = {mc_rejection()};
    return given.bits == wanted.bits;
}

/* The model defines these. */
struct data;
struct parameters;
struct derived;
struct generated;

enum mc_variate { MC_VARIATE_UNIFORM, MC_VARIATE_NORMAL, MC_VARIATE_GAMMA, MC_VARIATE_ABOVE };

/* The random streams of one vector of chains. Only those whose bit is set in `lanes` advance. */
struct mc_rng {
    void *streams;
    unsigned lanes;
    void (*next)(void *streams, unsigned lanes, enum mc_variate kind, void *argument_and_result);
};

/* The same for one chain of a pointwise model: `next` takes one double. */
struct mc_pointwise_rng {
    struct mc_rng stream;
};

typedef void mc_conditional(const struct data *d, struct parameters *p, struct mc_rng rng);

/* What may follow a parameter's name and size, as in `.lower = 0`. */
struct mc_options {
    double lower, upper;
    const double *lowers, *uppers; /* one for each element */
    bool ordered, simplex;         /* of a vector, or of each row of a matrix */
    bool cholesky_correlation;     /* lower triangular, with L L' a correlation matrix */
    double start[2];               /* the range in which chains start */
    const double *start_lows, *start_highs;
    mc_conditional *draw;
    bool integer;      /* a whole number, bounds included */
    bool periodic;     /* an angle or phase: its bounds are one point */
    const char *count; /* the integer parameter that says how many elements, or rows, exist */
};

enum mc_field_kind { MC_FIELD_PARAMETER, MC_FIELD_DERIVED, MC_FIELD_GENERATED, MC_FIELD_SCRATCH };

struct mc_declaration {
    enum mc_field_kind kind;
    const char *name;
    size_t offset, home_size; /* of the field, and of the struct that holds it */
    size_t number_size;       /* of the field or of what it points to */
    int axes, shape[2];
    struct mc_options options;
};

/* What a model knows about its own posterior. Columns count from 0, and NaN means "unknown". */
struct mc_answers {
    double (*mean)(const struct data *d, int column);
    double (*covariance)(const struct data *d, int column, int other);
    double (*density)(const struct data *d, int column, double x);
    double (*cdf)(const struct data *d, int column, double x);
    int modes;                 /* components of a mixture, else 0 */
    const double *mode_weight; /* [mode] */
    const double *mode_mean;   /* [mode][column] */
    const double *mode_sd;     /* [mode][column] */
};

enum {
    MC_ANY = -1,              /* as a length of data */
    MC_MOST_VALUES = 10000000 /* in one draw */
};

struct mc_item {
    const char *name;
    int axes;
    int shape[8]; /* a read fills in those that are MC_ANY */
    bool integers;
};

/* A call that fails does not return. */
struct mc_setup {
    bool (*has)(struct mc_setup *s, const char *name);
    const double *(*read)(struct mc_setup *s, struct mc_item *item);
    void *(*allocate)(struct mc_setup *s, long long count, size_t size);
    void (*declare)(struct mc_setup *s, const struct mc_declaration *declaration);
    void (*refuse)(struct mc_setup *s, const char *format, ...)
        __attribute__((noreturn, format(printf, 2, 3)));
    struct mc_answers exact;
};

/* Ties the field at a byte offset in a struct to an index in an array of numbers. */
struct mc_slot {
    size_t offset, index;
};

struct mc_slots {
    size_t scalar_count, array_count;
    struct mc_slot *scalars, *arrays;
};

struct mc_binding {
    const struct data *data;
    size_t columns; /* of the parameters */
    struct mc_slots parameters, derived, generated, scratch;
    /* Indices in the workspace, as are those of scratch. The second is room for a struct derived
     * or a struct generated. */
    size_t spare_gradient, output_struct;
};

/* Points on the constrained scale. A pointwise model gets one at a time. */
struct mc_points {
    size_t count, stride;
    const void *active; /* mc_mask[count] */
    void *values;       /* numbers [count][stride] */
    void *workspace;
};

enum { MC_UNSTATED = -1 };

struct mc_plugin {
    bool pointwise;
    int thread_safe; /* true, false or MC_UNSTATED */
    const char *summary, *data_help;
    size_t data_size, parameters_size;
    void (*setup)(struct mc_setup *s, struct data *d);
    /* Sets the bytes of a struct parameters that belong to fields, if the compiler can tell. */
    void (*mark_fields)(struct parameters *p);
    void (*density)(const struct mc_binding *binding, const struct mc_points *points, void *lp);
    /* Optional, as are derive and generate. */
    void (*gradient)(const struct mc_binding *binding, const struct mc_points *points, void *lp,
                     void *gradient);
    /* Fills its columns, which follow those of the parameters. */
    void (*derive)(const struct mc_binding *binding, const struct mc_points *points);
    /* These two are for one point only. */
    void (*generate)(const struct mc_binding *binding, const struct mc_points *points,
                     struct mc_rng rng);
    void (*draw)(const struct mc_binding *binding, const struct mc_points *points,
                 mc_conditional *conditional, struct mc_rng rng);
    /* A Stan program gives only this and `pointwise`. */
    const struct mc_stan_program *stan;
};

/* The one symbol of each variant, and the same in every ABI version. */
struct mc_export {
    unsigned abi_version;
    struct mc_plugin (*describe)(void);
};
