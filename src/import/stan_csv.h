/* What the comments above the header of a CmdStan or RStan CSV file say. */
#pragma once

#include "import/text/rows.h"
#include "input/span.h"

bool mc_has_stan_comments(struct mc_span comments);

/* Takes the settings. Refuses the output of methods that do not sample. */
int mc_read_stan_comments(const struct mc_opener *opener, struct mc_span comments,
                          struct mc_source *source);

/* Makes the file's one chain of its rows, less any saved warm-up. */
void mc_find_stan_chain(struct mc_arena *arena, struct mc_span comments, size_t rows,
                        struct mc_source *source);

/* "m[2,3]" for "m.2.3". */
const char *mc_name_of_stan_column(struct mc_arena *arena, const char *column);
