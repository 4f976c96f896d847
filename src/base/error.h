/* How the library reports trouble. Only cli/ prints or exits. */
#pragma once

#define MC_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* Functions that can fail return one of these, which is also the program's exit status. */
enum mc_status {
    MC_OK = 0,
    MC_FAILED = 1,
    MC_BAD_INPUT = 2,
    MC_NOT_CONVERGED = 3,
    MC_STOPPED = 75,
};

/* One line that names the cause and, where there is one, the fix. */
struct mc_error {
    char message[2048];
};

void mc_error_set(struct mc_error *err, const char *format, ...) MC_PRINTF(2);

/* A macro, so that static analysis sees which status comes back. */
#define mc_fail(err, status, ...) (mc_error_set(err, __VA_ARGS__), (int)(status))

#define MC_TRY(call)                                                                               \
    do {                                                                                           \
        int try_status = (call);                                                                   \
        if (try_status != MC_OK)                                                                   \
            return try_status;                                                                     \
    } while (0)

/* Tells the user something that is no failure. Dropped unless a handler is set. */
void mc_note(const char *format, ...) MC_PRINTF(1);
void mc_on_note(void (*handler)(const char *message, void *context), void *context);
