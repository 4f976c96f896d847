/* What passes between mcsweep and a compiled Stan program, whether it was translated to lane C or
 * to CmdStan's C++. Positions are Stan's unconstrained coordinates. Data and values have their last
 * index fastest. "Numbers" are mc_real, or double in CmdStan's C++.
 * Raise MC_ABI_VERSION with any change to these structs. */
#pragma once

#include <mcsweep/abi.h>

enum mc_stan_block { MC_STAN_PARAMETER, MC_STAN_TRANSFORMED, MC_STAN_GENERATED };

/* A complex variable has a last axis of 2. Member k of a tuple t is the variable "t.k", with the
 * axes of the arrays that hold the tuple first. Data items are named likewise. */
struct mc_stan_variable {
    const char *name;
    enum mc_stan_block block;
    int axes, shape[8];
    double lower, upper; /* for every element and draw; infinite, or both 0, if not known */
};

struct mc_stan_setup {
    /* `read`, `allocate` and `refuse` serve, as do the macros of setup.h that use them. */
    struct mc_setup *data;
    /* For C++, which `read` must not jump out of: after NULL, return at once. Bit i of `tuples`
     * says that axis i is the first inside a tuple. */
    const double *(*try_read)(struct mc_stan_setup *s, struct mc_item *item, unsigned *tuples);
    /* In the order of the program, empty ones too. After false the setup has failed, whatever it
     * goes on to do. */
    bool (*declare)(struct mc_stan_setup *s, struct mc_stan_variable variable);
    void (*print)(const char *text);
    /* Gives up on lanes, for a reason that only these data bring about. */
    void (*decline)(struct mc_stan_setup *s, const char *reason) __attribute__((noreturn));
    unsigned seed; /* for transformed data */
    /* The program sets these. */
    size_t dim;
    size_t workspace; /* in numbers */
};

/* Why a call gave no result in some lanes. */
enum mc_stan_fault {
    MC_STAN_REJECTED, /* `reject` or a failed check: the density is zero */
    MC_STAN_UNKNOWN,  /* a check met NaN, or a solver failed: the density is unknown */
    MC_STAN_FATAL     /* `fatal_error`, an index out of range, sizes that differ: the run ends */
};

struct mc_stan_call {
    const void *instance; /* what the setup returned */
    void *workspace;      /* private to the thread */
    unsigned lanes;       /* a bit for each lane that is wanted; the others may hold anything */
    /* Takes these lanes out of `lanes`, and discards their results. So each lane keeps its first
     * fault. The message is about the lowest of them that was still wanted. */
    void (*fault)(struct mc_stan_call *call, enum mc_stan_fault kind, unsigned lanes,
                  const char *format, ...) __attribute__((format(printf, 4, 5)));
};

struct mc_stan_program {
    const char *backend; /* with its version; NULL for lanes */
    bool random_data;    /* transformed data draws random numbers */
    bool normalised;     /* lp has the constants that `~` and _lupdf drop */
    /* Reads and checks the data, and runs transformed data. */
    void *(*setup)(struct mc_stan_setup *s);
    /* Optional: frees what the setup did not get from `allocate`. */
    void (*release)(void *instance);
    /* Numbers: position[dim] to lp, with the Jacobian, and gradient[dim]. If `gradient` is NULL,
     * lp must be the same. */
    void (*density)(struct mc_stan_call *call, const void *position, void *lp, void *gradient);
    /* Numbers: position[dim] to the values of the parameters, then the transformed parameters.
     * After a fault in the latter, the former must still have been written. */
    void (*constrain)(struct mc_stan_call *call, const void *position, void *values);
    /* Numbers: `values` holds what `constrain` gave, and the generated quantities go after it. */
    void (*generate)(struct mc_stan_call *call, const void *position, struct mc_rng rng,
                     void *values);
    /* Numbers: the values of the parameters to position[dim]. */
    void (*unconstrain)(struct mc_stan_call *call, const void *values, void *position);
};

/* Ends a program in lane C. It takes the members of struct mc_stan_program. */
#define MC_STAN_PROGRAM(...)                                                                       \
    static struct mc_plugin mc_describe(void)                                                      \
    {                                                                                              \
        static const struct mc_stan_program program = {__VA_ARGS__};                               \
        return (struct mc_plugin){.stan = &program};                                               \
    }                                                                                              \
    __attribute__((visibility("default"))) const struct mc_export MC_VARIANT(mc_plugin) = {        \
        MC_ABI_VERSION, mc_describe}
