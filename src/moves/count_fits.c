#include "moves/count_fits.h"

#include "engine/angles.h"

/* Returns how many come before the rows. */
static size_t list_coordinates(const struct mc_model *model, const struct mc_count *count,
                               size_t *coordinates)
{
    MC_SCOPED_ARENA(arena);
    bool *varies = MC_NEW(&arena, bool, model->dim);
    for (const struct mc_count *c = model->counts; c < model->counts + model->count_count; c++) {
        varies[c->coordinate] = true;
        for (size_t i = 0; i < c->most * c->width; i++)
            varies[c->rows[i]] = true;
    }
    size_t shared = 0;
    for (size_t i = 0; i < model->dim; i++)
        if (!varies[i])
            coordinates[shared++] = i;
    for (size_t i = 0; i < count->most * count->width; i++)
        coordinates[shared + i] = count->rows[i];
    return shared;
}

struct mc_count_fits mc_count_fits_describe(struct mc_layout *layout, const struct mc_model *model,
                                            const struct mc_count *count, uint64_t budget)
{
    size_t *coordinates = MC_NEW(layout->arena, size_t, model->dim);
    struct mc_count_fits fits = {.count = count,
                                 .end = count->least,
                                 .shared = list_coordinates(model, count, coordinates),
                                 .coordinates = coordinates};
    for (uint64_t spent = 0; fits.end <= count->most; fits.end++) {
        size_t dim = mc_count_fit_dim(&fits, fits.end);
        if ((spent += dim * dim) >= budget)
            break;
        fits.widest = dim;
        fits.size += mc_count_fit_size(dim);
    }
    double *period = model->period ? MC_NEW(layout->arena, double, fits.widest) : NULL;
    for (size_t i = 0; period && i < fits.widest; i++)
        period[i] = model->period[coordinates[i]];
    fits.period = period;
    fits.fits = mc_layout_state(layout, fits.size);
    fits.residual = mc_layout_scratch(layout, fits.widest);
    fits.values = mc_layout_scratch(layout, fits.widest);
    return fits;
}

struct mc_count_fit *mc_count_fit_at(const struct mc_count_fits *fits, size_t v, size_t k)
{
    mc_real *fit = &fits->fits[v * fits->size];
    for (size_t earlier = fits->count->least; earlier < k; earlier++)
        fit += mc_count_fit_size(mc_count_fit_dim(fits, earlier));
    return (struct mc_count_fit *)fit;
}

static mc_real log_normal(const struct mc_count_fit *fit, const mc_real *residual, size_t dim)
{
    return -mc_inner_product(residual, residual, dim) / 2 - fit->log_volume;
}

/* Pad the residual with normal variates to the widest fit. Then keeping it, or a Crank-Nicolson
 * step that mixes in the share `fresh` of new variates, is reversible for a standard normal. So the
 * ratio is that of the densities, each divided by its count's fit. */
static void propose(const struct mc_count_fits *fits, struct mc_batch *batch, size_t v,
                    mc_real change, mc_real fresh, const struct mc_row_proposal *proposal)
{
    const struct mc_count *count = fits->count;
    mc_real *point = mc_row_proposal_begin(proposal, batch, v), *z = fits->residual;
    mc_real from = mc_count_at(count, point), to = from + change, *x = fits->values;
    mc_real kept = mc_sqrt(1 - fresh * fresh), hastings = {0};
    mc_mask left = {0}, arrived = {0};
    mc_random_normals(&batch->random[v], 1, z, fits->widest);
    for (size_t k = count->least; k < fits->end; k++) {
        if (!mc_any(from == (double)k))
            continue;
        const struct mc_count_fit *fit = mc_count_fit_at(fits, v, k);
        mc_mask lanes = (from == (double)k) & (fit->usable > 0);
        size_t dim = mc_count_fit_dim(fits, k);
        const mc_real *mean = fit->values;
        for (size_t i = 0; i < dim; i++)
            x[i] = point[fits->coordinates[i]];
        mc_image_near(fits->period, dim, x, mean, x);
        mc_add_multiple(mc_splat(-1), mean, x, dim);
        mc_lower_solve(mean + dim, x, x, dim);
        hastings = mc_select(lanes, log_normal(fit, x, dim), hastings);
        for (size_t i = 0; i < dim; i++)
            z[i] = mc_select(lanes, kept * x[i] + fresh * z[i], z[i]);
        left |= lanes;
    }
    for (size_t k = count->least; k < fits->end; k++) {
        if (!mc_any(left & (to == (double)k)))
            continue;
        const struct mc_count_fit *fit = mc_count_fit_at(fits, v, k);
        mc_mask lanes = left & (to == (double)k) & (fit->usable > 0);
        size_t dim = mc_count_fit_dim(fits, k);
        const mc_real *mean = fit->values;
        mc_lower_times(mean + dim, z, x, dim);
        mc_add_multiple(mc_splat(1), mean, x, dim);
        hastings = mc_select(lanes, hastings - log_normal(fit, z, dim), hastings);
        for (size_t i = 0; i < dim; i++)
            mc_copy_where(lanes, &x[i], &point[fits->coordinates[i]], 1);
        arrived |= lanes & ~mc_overshoots(fits->period, dim, mean, x);
    }
    point[count->coordinate] = to;
    proposal->hastings[v] = hastings;
    proposal->remote[v] = proposal->valid[v] &= arrived;
}

/* Half go to a neighbour, and the rest further, over counts that may be improbable. */
void mc_propose_other_count(const struct mc_count_fits *fits, struct mc_batch *batch, size_t v,
                            const struct mc_row_proposal *proposal)
{
    mc_real distance = 1 + mc_floor(mc_random_exponential(&batch->random[v]) / M_LN2);
    mc_mask up = mc_random_uniform(&batch->random[v]) < 0.5;
    propose(fits, batch, v, mc_select(up, distance, -distance), mc_splat(0), proposal);
}

/* A third are independent draws. Shorter steps serve a rougher fit. */
void mc_propose_same_count(const struct mc_count_fits *fits, struct mc_batch *batch, size_t v,
                           const struct mc_row_proposal *proposal)
{
    mc_real fresh = mc_min(mc_square(1.5 * mc_random_uniform(&batch->random[v])), 1);
    propose(fits, batch, v, mc_splat(0), fresh, proposal);
}
