#include "reduce/sketch.h"

#include "base/hash.h"
#include "base/size.h"

/* Shorter chains are not probed, and never count as settled. */
enum { LEAST_PROBED_DRAWS = 4 * MC_PROBES };

void mc_size_sketch(struct mc_point_shape *shape)
{
    size_t size = MC_SKETCH_SIZE;
    if (shape->columns > 2048)
        size /= 4;
    else if (shape->chains * shape->draws < 1 << 16)
        size /= 2;
    size = mc_smaller(size, mc_larger(shape->chains * shape->draws / 4, 32));
    shape->sketch_chains = mc_smaller(shape->chains, size * MC_SKETCH_CHAINS / MC_SKETCH_SIZE);
    shape->sketch_draws = mc_smaller(shape->draws, size / shape->sketch_chains);
}

size_t mc_sketched_chain(const struct mc_point_shape *shape, size_t index)
{
    /* A fixed stride could keep step with starts that are dealt out cyclically. */
    uint64_t from = index * shape->chains / shape->sketch_chains;
    uint64_t span = (index + 1) * shape->chains / shape->sketch_chains - from;
    return span == 1 ? from : from + mc_hash(0, &from, sizeof from) % span;
}

static size_t sketched_before(const struct mc_point_shape *shape, size_t chain)
{
    size_t index = chain * shape->sketch_chains / shape->chains;
    while (index < shape->sketch_chains && mc_sketched_chain(shape, index) < chain)
        index++;
    return index;
}

struct mc_range mc_sketched_among(const struct mc_point_shape *shape, struct mc_range chains)
{
    size_t first = sketched_before(shape, chains.first);
    return (struct mc_range){first, sketched_before(shape, chains.first + chains.count) - first};
}

/* Draws first, first + stride, ... of each sketched chain, into[chain][count]. */
static void gather(const struct mc_point_shape *shape, const struct mc_piece *piece, size_t first,
                   size_t stride, size_t count, double *into)
{
    size_t begin = piece->draws.first, end = begin + piece->draws.count;
    size_t skipped = begin > first ? mc_divide_up(begin - first, stride) : 0;
    struct mc_range among = mc_sketched_among(shape, piece->chains);
    for (size_t index = among.first; index < among.first + among.count; index++) {
        size_t chain = mc_sketched_chain(shape, index);
        const double *values = piece->values + (chain - piece->chains.first) * piece->draws.count;
        for (size_t i = skipped; i < count && first + i * stride < end; i++)
            into[index * count + i] = values[first + i * stride - begin];
    }
}

void mc_gather_sketch(const struct mc_point_shape *shape, const struct mc_piece *piece,
                      double *place)
{
    if (!shape->sketch_chains)
        return;
    size_t count = shape->sketch_draws, stride = shape->draws / count;
    gather(shape, piece, shape->draws - 1 - (count - 1) * stride, stride, count, place);
}

void mc_gather_probes(const struct mc_point_shape *shape, const struct mc_piece *piece,
                      struct mc_probes *probes)
{
    if (!shape->sketch_chains || shape->draws < LEAST_PROBED_DRAWS)
        return;
    size_t stride = shape->draws * 3 / 4 / MC_PROBES;
    gather(shape, piece, shape->draws - MC_PROBES * stride, stride, MC_PROBES, probes->values[0]);
}

/* Von Neumann's ratio of squared jumps to squared deviations is 2 for independent draws, and about
 * 0.1 for a walk or a drift. A chain that seldom moves could pass it by one late jump. */
static bool mixes(const double *probe)
{
    double sum = 0, squares = 0, jumps = 0;
    size_t moves = 0;
    for (size_t i = 1; i < MC_PROBES; i++) {
        double offset = probe[i] - probe[0], jump = probe[i] - probe[i - 1];
        sum += offset;
        squares += offset * offset;
        jumps += jump * jump;
        moves += jump != 0;
    }
    return moves >= MC_PROBES / 4 && jumps > 0.9 * (squares - sum * sum / MC_PROBES);
}

void mc_mark_settled(const struct mc_point_shape *shape, struct mc_range chains,
                     const struct mc_probes *probes, uint8_t *settled)
{
    struct mc_range among = mc_sketched_among(shape, chains);
    if (shape->draws >= LEAST_PROBED_DRAWS)
        for (size_t index = among.first; index < among.first + among.count; index++)
            settled[index] = mixes(probes->values[index]);
}
