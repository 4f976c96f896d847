#include "config/samplers.h"

#include "base/size.h"
#include "samplers/list.h"

#include <string.h>

#define DECLARE(name) MC_DECLARE_VARIANTS(struct mc_sampler, mc_sampler_##name);
MC_EACH_SAMPLER(DECLARE)

const struct mc_sampler *mc_sampler_at(size_t index, enum mc_simd simd)
{
#define PICK(name) MC_PICK_VARIANT(struct mc_sampler, mc_sampler_##name, simd),
    const struct mc_sampler *samplers[] = {MC_EACH_SAMPLER(PICK)};
    return index < MC_COUNT(samplers) ? samplers[index] : NULL;
}

const struct mc_sampler *mc_sampler_named(const char *name, enum mc_simd simd)
{
    const struct mc_sampler *sampler;
    for (size_t i = 0; (sampler = mc_sampler_at(i, simd)); i++)
        if (strcmp(sampler->name, name) == 0)
            break;
    return sampler;
}
