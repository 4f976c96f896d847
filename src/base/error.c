#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static void (*note_handler)(const char *message, void *context);
static void *note_context;

void mc_error_set(struct mc_error *err, const char *format, ...)
{
    /* Through a copy, so that a caller may quote the old message in the new one. */
    struct mc_error fresh;
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
}

void mc_note(const char *format, ...)
{
    struct mc_error note;
    va_list args;
    va_start(args, format);
    vsnprintf(note.message, sizeof note.message, format, args);
    va_end(args);
    if (note_handler)
        note_handler(note.message, note_context);
}

void mc_on_note(void (*handler)(const char *message, void *context), void *context)
{
    note_handler = handler;
    note_context = context;
}
