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
    _Static_assert(MC_COUNT(samplers) <= MC_MOST_SAMPLERS, "raise MC_MOST_SAMPLERS");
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

const struct mc_setting *mc_sampler_setting(const struct mc_sampler *sampler, const char *name)
{
    for (const struct mc_setting *setting = sampler->settings; setting && setting->name; setting++)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

static bool is_listed_before(const char *name, size_t index)
{
    while (index-- > 0)
        if (mc_sampler_setting(mc_sampler_at(index, mc_simd_portable), name))
            return true;
    return false;
}

const struct mc_setting *mc_setting_at(size_t place)
{
    const struct mc_sampler *sampler;
    size_t seen = 0;
    for (size_t i = 0; place < MC_MOST_SETTINGS && (sampler = mc_sampler_at(i, mc_simd_portable));
         i++)
        for (const struct mc_setting *s = sampler->settings; s && s->name; s++)
            if (s->help && !is_listed_before(s->name, i) && seen++ == place)
                return s;
    return NULL;
}
