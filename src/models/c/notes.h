/* Reads what the compiler leaves behind about a file. */
#pragma once

#include "models/c/files.h"

/* The words of every MC_BUILD_NOTE of this kind in an object file. */
struct mc_strings mc_build_notes(struct mc_arena *arena, struct mc_contents object,
                                 const char *kind);

/* The files after the colon in a rule for make, as -MMD writes it. */
struct mc_strings mc_prerequisites(struct mc_arena *arena, const char *rule);
