#include "store/run_header.h"

#include "base/ordering.h"

#include <stdlib.h>
#include <string.h>

size_t mc_step_index(const struct mc_run_shape *shape, double step_size)
{
    return shape->step_sizes
               ? mc_search_sorted(shape->step_sizes, sizeof step_size, shape->steps, step_size)
               : 0;
}

const char *mc_run_attribute(const struct mc_run_header *header, const char *name)
{
    for (size_t i = 0; i < header->attribute_count; i++)
        if (strcmp(header->attributes[i].name, name) == 0)
            return header->attributes[i].text;
    return NULL;
}

uint64_t mc_run_count(const struct mc_run_header *header, const char *name)
{
    const char *text = mc_run_attribute(header, name);
    return text ? strtoull(text, NULL, 10) : 0;
}
