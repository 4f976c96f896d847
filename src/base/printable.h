/* Users' text on a terminal. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Valid UTF-8, with whatever could steer a terminal or reorder a line spelled as \xNN. */
const char *mc_printable(struct mc_arena *arena, const char *text);

/* The columns that printable text takes. */
size_t mc_text_width(const char *text);

/* Whether the user's locale can show more than ASCII. */
bool mc_locale_is_unicode(void);
