#include "models/transform.h"

#include <mcsweep/maths.h>

/* Beyond this, exp(u) is not far from leaving the range of a double. */
static const double farthest = 700;

/* Cuts an interval with odds exp(u) to `against`, and returns the share below the cut. */
MC_INLINE mc_real cut(mc_real u, double against, mc_real width, struct mc_link *link,
                      struct mc_transformed *total)
{
    mc_real odds = mc_exp(u), inverse = 1 / (odds + against), share = odds * inverse;
    link->rest = against * inverse;
    link->slope = width * share * link->rest;
    link->pull = link->rest - against * share;
    total->log_jacobian += mc_log(link->slope);
    return share;
}

MC_INLINE mc_real walled(mc_real u, double lower, double upper, struct mc_link *link,
                         struct mc_transformed *total)
{
    *link = (struct mc_link){.slope = mc_splat(1)};
    total->outside |= (u <= lower) | (u >= upper);
    return u;
}

MC_INLINE mc_real angle(mc_real u, double lower, double upper, struct mc_link *link,
                        struct mc_transformed *total)
{
    *link = (struct mc_link){.slope = mc_splat(1)};
    total->outside |= ~mc_is_finite(u);
    return mc_wrapped(u, lower, upper);
}

MC_INLINE mc_real bounded(mc_real u, bool has_lower, mc_real lower, double upper,
                          struct mc_link *link, struct mc_transformed *total)
{
    mc_real x;
    if (has_lower && upper < INFINITY) {
        mc_real width = upper - lower, share = cut(u, 1, width, link, total);
        x = mc_select(u < 0, lower + width * share, upper - width * link->rest);
    } else {
        *link = (struct mc_link){has_lower ? mc_exp(u) : -mc_exp(u), mc_splat(1), mc_splat(1)};
        total->log_jacobian += u;
        x = (has_lower ? lower : mc_splat(upper)) + link->slope;
    }
    total->outside |= (x <= lower) | (x >= upper) | (mc_abs(u) > farthest);
    return x;
}

MC_INLINE void intervals(const struct mc_constraint *c, bool has_walls, const mc_real *u,
                         mc_real *x, struct mc_link *links, struct mc_transformed *total)
{
    for (size_t i = 0; i < c->size; i++) {
        bool follows = c->kind == MC_ORDERED && i % c->row;
        if (c->kind == MC_PERIODIC)
            x[i] = angle(u[i], c->lower[i], c->upper[i], &links[i], total);
        else if (has_walls && !follows && mc_bounds_are_remote(c->lower[i], c->upper[i]))
            x[i] = walled(u[i], c->lower[i], c->upper[i], &links[i], total);
        else
            x[i] =
                bounded(u[i], follows || c->lower[i] > -INFINITY,
                        follows ? x[i - 1] : mc_splat(c->lower[i]), c->upper[i], &links[i], total);
    }
}

static void integers(const struct mc_constraint *c, const mc_real *u, mc_real *x,
                     struct mc_transformed *total)
{
    for (size_t i = 0; i < c->size; i++) {
        x[i] = mc_floor(u[i] + 0.5);
        total->outside |= ~((x[i] >= c->lower[i]) & (x[i] <= c->upper[i]));
    }
}

static void counted_rows(const struct mc_constraint *c, mc_real count, const mc_real *u, mc_real *x,
                         struct mc_link *links, struct mc_transformed *total)
{
    struct mc_constraint row = *c;
    row.size /= c->variable->shape[0];
    for (size_t r = 0, first = 0; first < c->size; r++, first += row.size) {
        mc_mask exists = count > (double)r;
        struct mc_transformed own = {0};
        row.lower = c->lower + first;
        row.upper = c->upper + first;
        if (c->variable->integer)
            integers(&row, u + first, x + first, &own);
        else if (mc_any(exists))
            intervals(&row, true, u + first, x + first, links + first, &own);
        for (size_t i = first; i < first + row.size; i++)
            x[i] = mc_select(exists, x[i], NAN);
        total->log_jacobian += mc_select(exists, own.log_jacobian, 0);
        total->outside |= exists & own.outside;
    }
}

/* Stick breaking. A position of zero is the centre. */
static void simplex(const mc_real *u, size_t length, mc_real *x, struct mc_link *links,
                    struct mc_transformed *total)
{
    mc_real stick = mc_splat(1);
    for (size_t i = 0; i + 1 < length; i++) {
        x[i] = stick * cut(u[i], (double)(length - 1 - i), stick, &links[i], total);
        stick *= links[i].rest;
        total->outside |= (links[i].slope <= 0x1p-1022) | (mc_abs(u[i]) > farthest);
    }
    x[length - 1] = stick;
}

/* Each element before the diagonal takes the share tanh(u / 2), a partial correlation, of the
 * length that is left to its row (Lewandowski, Kurowicka and Joe 2009). */
static void correlation_row(const mc_real *u, size_t diagonal, size_t length, mc_real *x,
                            struct mc_link *links, struct mc_transformed *total)
{
    mc_real left = mc_splat(1);
    for (size_t j = 0; j < diagonal; j++) {
        mc_real share = cut(u[j], 1, 2 * left, &links[j], total), partial = share - links[j].rest;
        x[j] = left * partial;
        left *= 2 * mc_sqrt(share * links[j].rest);
        links[j].pull *= 0.5 * (double)(diagonal - j + 1);
        total->outside |= (links[j].slope <= 0x1p-1022) | (mc_abs(u[j]) > farthest);
    }
    for (size_t j = diagonal; j < length; j++)
        x[j] = j == diagonal ? left : mc_splat(0);
}

struct mc_transformed mc_transform(const struct mc_model *model, const mc_real *position,
                                   mc_real *values, struct mc_link *links)
{
    struct mc_transformed total = {0};
    for (size_t k = 0; k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        const mc_real *u = position + c->coordinate;
        struct mc_link *link = links + c->coordinate;
        mc_real *x = values + c->column;
        if (c->count) {
            counted_rows(c, mc_floor(position[c->count->coordinate] + 0.5), u, x, link, &total);
        } else if (c->kind == MC_FREE) {
            for (size_t i = 0; i < c->size; i++)
                x[i] = u[i];
        } else if (c->variable->integer) {
            integers(c, u, x, &total);
        } else if (c->kind == MC_SIMPLEX) {
            for (size_t i = 0, j = 0; i < c->size; i += c->row, j += c->row - 1)
                simplex(u + j, c->row, x + i, link + j, &total);
        } else if (c->kind == MC_CORRELATION) {
            for (size_t i = 0, j = 0; i < c->row; j += i++)
                correlation_row(u + j, i, c->row, x + i * c->row, link + j, &total);
        } else if (c->has_walls) {
            intervals(c, true, u, x, link, &total);
        } else {
            intervals(c, false, u, x, link, &total);
        }
    }
    return total;
}

/* Each element is the lower bound of the next, and so moves it and narrows its interval. */
static void ordered_gradient(const struct mc_constraint *c, const mc_real *x,
                             const struct mc_link *links, const mc_real *by_value,
                             mc_real *gradient)
{
    mc_real carried = {0};
    for (size_t i = c->size; i-- > 0;) {
        mc_real whole = by_value[i] + carried;
        gradient[i] = mc_fma(whole, links[i].slope, links[i].pull);
        carried = i % c->row ? whole * links[i].rest : mc_splat(0);
        if (i % c->row && c->upper[i] < INFINITY)
            carried -= 1 / (c->upper[i] - x[i - 1]);
    }
}

static void simplex_gradient(size_t length, const struct mc_link *links, const mc_real *by_value,
                             mc_real *gradient)
{
    mc_real by_stick = by_value[length - 1];
    for (size_t i = length - 1; i-- > 0;) {
        gradient[i] = mc_fma(by_value[i] - by_stick, links[i].slope, links[i].pull);
        by_stick = mc_fma(by_stick - by_value[i], links[i].rest, by_value[i]);
    }
}

/* A coordinate scales all later elements of its row, at a rate in proportion to its pull. */
static void correlation_gradient(size_t diagonal, const mc_real *x, const struct mc_link *links,
                                 const mc_real *by_value, mc_real *gradient)
{
    mc_real by_scale = {0};
    for (size_t j = diagonal; j-- > 0;) {
        by_scale = mc_fma(by_value[j + 1], x[j + 1], by_scale);
        gradient[j] = mc_fma(by_value[j], links[j].slope,
                             links[j].pull * (1 + by_scale / (double)(diagonal - j + 1)));
    }
}

void mc_chain_rule(const struct mc_model *model, const mc_real *values, const struct mc_link *links,
                   const mc_real *by_value, mc_real *gradient)
{
    for (size_t k = 0; k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        const struct mc_link *link = links + c->coordinate;
        const mc_real *in = by_value + c->column;
        mc_real *out = gradient + c->coordinate;
        if (c->kind == MC_ORDERED) {
            ordered_gradient(c, values + c->column, link, in, out);
        } else if (c->kind == MC_SIMPLEX) {
            for (size_t i = 0, j = 0; i < c->size; i += c->row, j += c->row - 1)
                simplex_gradient(c->row, link + j, in + i, out + j);
        } else if (c->kind == MC_CORRELATION) {
            for (size_t i = 0, j = 0; i < c->row; j += i++)
                correlation_gradient(i, values + c->column + i * c->row, link + j, in + i * c->row,
                                     out + j);
        } else {
            for (size_t i = 0; i < c->size; i++)
                out[i] = c->kind == MC_FREE ? in[i] : mc_fma(in[i], link[i].slope, link[i].pull);
        }
    }
}
