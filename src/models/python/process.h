/* One interpreter that runs worker.py, and the messages to and from it.
 *
 * The two sides take turns. A message is two 64-bit words, its kind and its size, and then that
 * many bytes. An empty one has the worker load the model: it may ask for data, and then describes
 * the model. From then on it answers requests, each of which holds points[count][width] and then a
 * word for each point. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum mc_python_kind {
    MC_PYTHON_RESULT,
    MC_PYTHON_FAILURE, /* one line of text */
    /* The word says whether the point is an exploring one. Gives lp[count]. */
    MC_PYTHON_DENSITY,
    MC_PYTHON_GRADIENT, /* the same, but gives [count][1 + width] */
    MC_PYTHON_GENERATE, /* the word is a seed; gives [count][generated columns] */
    /* From the worker, a question about data, in JSON. To it, points at which to try `generate`. */
    MC_PYTHON_DESCRIBE,
    MC_PYTHON_TRACEBACK, /* prints that of the last failure */
};

struct mc_python_bytes {
    const void *start;
    size_t size;
};

struct mc_python_process {
    pid_t id; /* 0 once it has ended */
    int requests, replies;
    int request_reader; /* held open, so that the worker's death raises no SIGPIPE */
    int lifeline;       /* closing it kills the worker and its children */
    int current_row;    /* a file of one word, which outlasts a crash */
    bool asked;         /* the last message was a question */
    struct mc_python_bytes message;
    struct mc_arena arena;
    char *buffer;
    size_t capacity;
};

extern const char mc_python_worker_source[];

/* Only the first shows what the model prints as it loads. End it even if this fails. */
int mc_python_start(struct mc_python_process *process, const char *model, bool first,
                    struct mc_error *err);

/* Sends both parts as one message, and leaves the next in process->message. A failure's message, or
 * the worker's death, gives MC_FAILED. Once a stop is overdue, the worker is killed and it gives
 * MC_STOPPED. */
int mc_python_exchange(struct mc_python_process *process, enum mc_python_kind kind,
                       struct mc_python_bytes first, struct mc_python_bytes second,
                       struct mc_error *err);

/* The point that it last worked on; SIZE_MAX if that is not known. */
size_t mc_python_current_row(const struct mc_python_process *process);

/* Lets it exit, which mc_python_end then waits for, but not for long. */
void mc_python_dismiss(struct mc_python_process *process);
void mc_python_end(struct mc_python_process *process);
