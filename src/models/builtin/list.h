/* The models that need no file. */
#pragma once

#include "models/backend.h"

struct mc_builtin {
    const char *name, *summary;
    const char *data; /* its data items and their defaults, on one line */
};

/* False past the end of the list. */
bool mc_builtin_at(size_t index, struct mc_builtin *builtin);

/* The `load` of a struct mc_loader. If there is no such model, the message lists `endings` too. */
int mc_builtin_load(struct mc_arena *arena, const struct mc_model_request *request,
                    const char *endings, struct mc_model **model, struct mc_error *err);
