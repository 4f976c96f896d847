/* Numbers as text. Results come back by value: printf("%s", mc_text_of_bytes(n).text). */
#pragma once

#include <stdbool.h>

struct mc_short_text {
    char text[32];
};

/* A short decimal that reads back as the same double. */
struct mc_short_text mc_text_of_number(double value);
/* For people: "1.5 GB", "3 min 20 s". */
struct mc_short_text mc_text_of_bytes(double bytes);
struct mc_short_text mc_text_of_seconds(double seconds);

bool mc_starts_with(const char *text, const char *start);
bool mc_ends_with(const char *text, const char *ending);
/* Whether it is one of the words, which lie between blanks and may be NULL. */
bool mc_has_word(const char *words, const char *word);
