#include "stats/near_lags.h"

#include "stats/sums.h"

#include <string.h>

enum { PADDING = MC_MOST_NEAR_LAGS + MC_WIDEST };

struct scratch {
    _Alignas(MC_WIDEST * sizeof(double)) double centred[MC_PIECE + PADDING];
    double parts[MC_MOST_NEAR_LAGS][MC_WIDEST];
    double sums[MC_MOST_NEAR_LAGS];
    struct mc_cursor values, moments;
};
MC_FITS_SCRATCH(struct scratch);

struct summing {
    const struct mc_series *series;
    struct mc_slice lags;
};

static const void *sum_pieces(const void *context, struct mc_slice pieces, void *memory)
{
    const struct summing *summing = context;
    const struct mc_series *series = summing->series;
    const struct mc_halves *halves = series->halves;
    const struct mc_stats_kernels *kernels = series->work->kernels;
    struct mc_slice lags = summing->lags;
    struct scratch *scratch = memory;
    mc_cursor_start(&scratch->values, series->values);
    mc_cursor_start(&scratch->moments, series->moments);
    memset(scratch->parts, 0, sizeof scratch->parts);
    for (size_t i = pieces.first; i < pieces.first + pieces.count; i++) {
        size_t half = i / halves->pieces_each;
        struct mc_slice piece = mc_piece_span(halves, i);
        size_t rest = mc_half_start(halves, half) + halves->length - piece.first;
        size_t reach = mc_smaller(rest, piece.count + lags.first + lags.count);
        kernels->centre(&series->mapping,
                        mc_centre_of(MC_CURSOR_AT(&scratch->moments, struct mc_moments, half)),
                        mc_cursor_view(&scratch->values, piece.first, reach), reach,
                        scratch->centred);
        memset(scratch->centred + reach, 0, (piece.count + PADDING - reach) * sizeof(double));
        for (size_t lag = 0; lag < lags.count; lag += MC_LAG_GROUP)
            kernels->add_products(scratch->centred, scratch->centred + lags.first + lag,
                                  piece.count, scratch->parts + lag);
    }
    for (size_t lag = 0; lag < lags.count; lag++)
        scratch->sums[lag] = mc_total_of(scratch->parts[lag]);
    return scratch->sums;
}

size_t mc_near_products_bytes(const struct mc_halves *halves)
{
    return mc_sum_bytes(halves, MC_JOB_VALUES, MC_MOST_NEAR_LAGS * sizeof(double));
}

void mc_near_products(const struct mc_series *series, size_t first,
                      const struct mc_spill_array *sums)
{
    struct mc_slice lags = {first, sums->count - first};
    struct mc_sum sum = {.items = 2 * series->halves->pieces_each,
                         .values = MC_JOB_VALUES,
                         .size = lags.count * sizeof(double),
                         .term = sum_pieces,
                         .context = &(struct summing){series, lags}};
    mc_spill_array_put(sums, first, lags.count,
                       mc_sum_over_chains(series->work, series->halves, &sum));
}
