/* The worker's descriptions and questions are JSON. */
#pragma once

#include "models/python/process.h"

#include <jansson.h>

/* NULL if the message is none, which jansson's readers take as empty. Release with json_auto_t. */
static inline json_t *mc_python_json(const struct mc_python_process *process)
{
    return json_loadb(process->message.start, process->message.size, 0, NULL);
}
