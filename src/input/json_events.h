/* RapidJSON's reader, which is also Stan's, for C. It takes NaN and Infinity without quotes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum mc_json_event {
    MC_JSON_SCALAR,   /* the text of a number or string; 1 and 0 for true and false; "" for null */
    MC_JSON_KEY,      /* its text ends in a NUL */
    MC_JSON_BEGIN,    /* of a list or object */
    MC_JSON_LIST_END, /* `length` is its number of elements */
    MC_JSON_OBJECT_END, /* or of members */
};

/* Returns whether to go on. */
typedef bool mc_json_handler(void *context, enum mc_json_event event, const char *text,
                             size_t length);

/* Strings are decoded in place. Returns NULL, or what is wrong at `*offset`. */
const char *mc_json_read(char *text, mc_json_handler *handle, void *context, size_t *offset);
