/* libmcsweep: samples a density that is a function in your program, and diagnoses draws.
 * The manual is docs/library.md. Build with `pkg-config --cflags --libs mcsweep`.
 *
 * Arguments are copied or used at once, apart from callbacks and their `user` pointers. A process
 * makes one call at a time: other threads wait their turn. */
#ifndef MCSWEEP_H
#define MCSWEEP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What each function that returns an int gives: the exit statuses of the command. */
enum mcsweep_status {
    MCSWEEP_OK = 0,
    MCSWEEP_FAILED = 1, /* while working: out of memory, a full disk */
    MCSWEEP_BAD_INPUT = 2,
    MCSWEEP_NOT_CONVERGED = 3, /* there is a result, but it misses what was required */
    MCSWEEP_STOPPED = 75,
};

/* Settings, a model, and the latest result. */
typedef struct mcsweep mcsweep;

/* NULL if memory has run out. Other functions then fail with that message. */
mcsweep *mcsweep_new(void);
void mcsweep_free(mcsweep *s);

/* Why the latest call failed, in one line; "" if it did not. */
const char *mcsweep_error(const mcsweep *s);

/* A key of a config, and its value as it would follow the flag. NULL restores the default. */
int mcsweep_set(mcsweep *s, const char *key, const char *value);

/* The next `size` values of theta: a number if `size` is 1, else a vector. A side without a bound
 * is -INFINITY or INFINITY. */
int mcsweep_add_parameter(mcsweep *s, const char *name, size_t size, double lower, double upper);

/* The log density at theta, up to a constant and without Jacobians; -INFINITY where it is zero. */
typedef double mcsweep_density(const double *theta, void *user);
/* Returns the same, and fills `gradient` with its derivatives by theta. */
typedef double mcsweep_gradient(const double *theta, double *gradient, void *user);

/* `gradient` may be NULL. Unless `thread_safe`, only the thread in mcsweep_run calls them. */
int mcsweep_set_density(mcsweep *s, mcsweep_density *density, mcsweep_gradient *gradient,
                        void *user, int thread_safe);

/* Spreads the work over the ranks of `comm`, which is MPI_Comm_c2f of a communicator. This call,
 * mcsweep_run, mcsweep_reduce, mcsweep_summarise and mcsweep_free are collective over it. */
int mcsweep_set_communicator(mcsweep *s, int comm);

/* Called on rank 0, by one thread at a time. `done` is from 0 to 1, and `seconds_left` is NaN until
 * it is known. Either function may be NULL. */
typedef void mcsweep_note(const char *message, void *user);
typedef void mcsweep_progress(double done, double seconds_left, void *user);
int mcsweep_set_listener(mcsweep *s, mcsweep_note *note, mcsweep_progress *progress, void *user);

/* Each of these three replaces the result, which every rank gets. */

/* Samples the density, or else the setting `model`, and reduces the draws. */
int mcsweep_run(mcsweep *s);
/* Reduces files of chains, in any format that the command reads. */
int mcsweep_reduce(mcsweep *s, const char *const *paths, size_t count);
/* Reduces values[chains][draws][variables]. Without `names`, they are x[1], x[2] and so on. */
int mcsweep_summarise(mcsweep *s, const double *values, size_t chains, size_t draws,
                      size_t variables, const char *const *names);

/* Ends the one of those three that is in progress, or else the next, with MCSWEEP_STOPPED. Safe in
 * any thread, callback or signal handler. */
void mcsweep_stop(mcsweep *s);

/* One of the two arrays is NULL. They last as long as the result. */
struct mcsweep_column {
    size_t rows;
    const double *numbers;
    const char *const *texts;
};

/* `table` is "variables", "curve", "chains", "covariance", "probabilities", "verdict" or "draws".
 * With `name` NULL, the texts are the names of its columns. */
int mcsweep_get_column(mcsweep *s, const char *table, const char *name,
                       struct mcsweep_column *column);

/* MCSWEEP_OK if the result is converged, and MCSWEEP_NOT_CONVERGED if not. Unless `text` is NULL,
 * it gets the verdict and the advice, a sentence on each line. */
int mcsweep_verdict(mcsweep *s, const char **text);

#ifdef __cplusplus
}
#endif
#endif
