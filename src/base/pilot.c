#include "base/pilot.h"

#include "base/hash.h"

size_t mc_pilot_bytes(struct mc_pilot_shape shape)
{
    size_t factor = mc_pilot_factor_size(shape);
    return (factor + shape.modes * (1 + shape.dim + factor) + shape.draws * shape.dim) *
           sizeof(double);
}

struct mc_pilot *mc_pilot_new(struct mc_arena *arena, struct mc_pilot_shape shape)
{
    struct mc_pilot *pilot = MC_NEW(arena, struct mc_pilot, 1);
    pilot->shape = shape;
    pilot->factor = mc_alloc(arena, mc_pilot_bytes(shape), 1);
    pilot->mode_weight = pilot->factor + mc_pilot_factor_size(shape);
    pilot->mode_mean = pilot->mode_weight + shape.modes;
    pilot->mode_factor = pilot->mode_mean + shape.modes * shape.dim;
    pilot->draws = pilot->mode_factor + shape.modes * mc_pilot_factor_size(shape);
    return pilot;
}

uint64_t mc_pilot_hash(const struct mc_pilot *pilot)
{
    return mc_hash(pilot->shape.modes, pilot->factor, mc_pilot_bytes(pilot->shape));
}
