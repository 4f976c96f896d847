/* A mixture of normals of any size. The models that include it differ in their defaults. */
#pragma once

#include "models/builtin/marginals.h"

#include <mcsweep/model.h>

struct mixture {
    int count, dim;
    const double *weights, *means, *covariances;
};

struct data {
    struct mixture mixture;
    /* For each component, its log height and then, for each row i of a lower triangular A, an
     * offset and A[i][0..i]. Its log density is the height less |A x + offset|^2. */
    const double *table;
    int table_width;
};

struct parameters {
    mc_real *x;
    mc_real *terms;
};

static double exact_mean(const struct data *d, int i)
{
    const struct mixture *m = &d->mixture;
    double mean = 0;
    for (int k = 0; k < m->count; k++)
        mean += m->weights[k] * m->means[k * m->dim + i];
    return mean;
}

static double covariance_of(const struct mixture *m, int k, int i, int j)
{
    return m->covariances[(k * m->dim + i) * m->dim + j];
}

static double exact_covariance(const struct data *d, int i, int j)
{
    const struct mixture *m = &d->mixture;
    double mean_i = exact_mean(d, i), mean_j = exact_mean(d, j), sum = 0;
    for (int k = 0; k < m->count; k++) {
        double between = (m->means[k * m->dim + i] - mean_i) * (m->means[k * m->dim + j] - mean_j);
        sum += m->weights[k] * (covariance_of(m, k, i, j) + between);
    }
    return sum;
}

static double mix(const struct mixture *m, double (*f)(double, double, double), int i, double x)
{
    double sum = 0;
    for (int k = 0; k < m->count; k++)
        sum += m->weights[k] * f(x, m->means[k * m->dim + i], sqrt(covariance_of(m, k, i, i)));
    return sum;
}

static double exact_density(const struct data *d, int i, double x)
{
    return mix(&d->mixture, mc_normal_density, i, x);
}

static double exact_cdf(const struct data *d, int i, double x)
{
    return mix(&d->mixture, mc_normal_cdf, i, x);
}

/* Given means alone, the components are unit normals of equal weight. */
static struct mixture read_mixture(struct mc_setup *s, struct mixture m)
{
    if (mc_has(s, "means")) {
        m = (struct mixture){.count = mc_rows(s, "means"), .dim = mc_columns(s, "means")};
        mc_require(s, m.count > 0 && m.dim > 0, "'means' is empty; give a row for each component");
        m.means = mc_read_matrix(s, "means", m.count, m.dim);
    }
    if (mc_has(s, "covariances"))
        m.covariances = mc_read_array(s, "covariances", m.count, m.dim, m.dim);
    if (!m.covariances) {
        double *identities = mc_allocate(s, double, (long long)m.count *m.dim *m.dim);
        for (int i = 0; i < m.count * m.dim; i++)
            identities[i * m.dim + i % m.dim] = 1;
        m.covariances = identities;
    }
    if (mc_has(s, "weights"))
        m.weights = mc_read_vector(s, "weights", m.count);
    double *weights = mc_allocate(s, double, m.count), total = 0;
    for (int k = 0; k < m.count; k++) {
        total += weights[k] = m.weights ? m.weights[k] : 1;
        mc_require(s, weights[k] > 0 && isfinite(total),
                   "weights[%d] is %g, but must be positive and finite", k + 1, weights[k]);
    }
    for (int k = 0; k < m.count; k++)
        weights[k] /= total;
    m.weights = weights;
    return m;
}

static void factorise(struct mc_setup *s, const struct mixture *m, int k, mc_real *factor)
{
    for (int i = 0; i < m->dim; i++) {
        mc_require(s, isfinite(m->means[k * m->dim + i]), "means[%d,%d] must be finite", k + 1,
                   i + 1);
        for (int j = 0; j <= i; j++) {
            double scale = sqrt(fabs(covariance_of(m, k, i, i) * covariance_of(m, k, j, j)));
            mc_require(s,
                       fabs(covariance_of(m, k, i, j) - covariance_of(m, k, j, i)) <= 1e-9 * scale,
                       "covariances[%d] must be finite and symmetric, but is not at [%d,%d]", k + 1,
                       i + 1, j + 1);
            factor[i * m->dim + j] = mc_splat(covariance_of(m, k, i, j));
        }
    }
    mc_cholesky(factor, m->dim);
    mc_require(s, isfinite(factor[m->dim * m->dim - 1][0]),
               "covariances[%d] is not positive definite; check its variances and correlations",
               k + 1);
}

static void tabulate(const struct mixture *m, int k, const mc_real *factor, mc_real *row,
                     double *entry)
{
    double *height = entry++;
    *height = log(m->weights[k]) - m->dim * MC_LOG_SQRT_2PI;
    for (int i = 0; i < m->dim; i++) {
        /* Row i of the inverse factor. */
        for (int j = 0; j < m->dim; j++)
            row[j] = mc_splat(i == j ? sqrt(0.5) : 0);
        mc_solve_transposed(factor, row, m->dim);
        *height -= log(factor[i * m->dim + i][0]);
        *entry++ = -mc_dot(row, &m->means[(ptrdiff_t)k * m->dim], i + 1)[0];
        for (int j = 0; j <= i; j++)
            *entry++ = row[j][0];
    }
}

static void declare(struct mc_setup *s, const struct mixture *m)
{
    double *sd = mc_allocate(s, double, (long long)m->count * m->dim);
    double *low = mc_allocate(s, double, m->dim), *high = mc_allocate(s, double, m->dim);
    for (int k = 0, at = 0; k < m->count; k++) {
        for (int i = 0; i < m->dim; i++, at++) {
            sd[at] = sqrt(covariance_of(m, k, i, i));
            low[i] = fmin(k ? low[i] : INFINITY, m->means[at] - 4 * sd[at]);
            high[i] = fmax(k ? high[i] : -INFINITY, m->means[at] + 4 * sd[at]);
        }
    }
    mc_parameter_vector(s, x, m->dim, .start_lows = low, .start_highs = high);
    mc_scratch(s, terms, m->count);
    s->exact = (struct mc_answers){exact_mean, exact_covariance, exact_density, exact_cdf,
                                   m->count,   m->weights,       m->means,      sd};
}

static void set_up_mixture(struct mc_setup *s, struct data *d, struct mixture defaults)
{
    const struct mixture m = d->mixture = read_mixture(s, defaults);
    d->table_width = 1 + m.dim + m.dim * (m.dim + 1) / 2;
    double *table = mc_allocate(s, double, (long long)m.count * d->table_width);
    mc_real *factor = mc_allocate(s, mc_real, (long long)m.dim * m.dim);
    mc_real *row = mc_allocate(s, mc_real, m.dim);
    for (int k = 0; k < m.count; k++) {
        factorise(s, &m, k, factor);
        tabulate(&m, k, factor, row, table + (ptrdiff_t)k * d->table_width);
    }
    d->table = table;
    declare(s, &m);
}

MC_INLINE mc_real whitened(const double *row, int i, const mc_real *x)
{
    mc_real z = mc_splat(row[0]);
    for (int j = 0; j <= i; j++)
        z = mc_fma(row[1 + j], x[j], z);
    return z;
}

MC_INLINE mc_real component(const double *entry, int dim, const mc_real *x)
{
    mc_real lp = mc_splat(*entry++);
    for (int i = 0; i < dim; entry += i + 2, i++) {
        mc_real z = whitened(entry, i, x);
        lp = mc_fma(-z, z, lp);
    }
    return lp;
}

MC_INLINE mc_real sum_terms(int dim, const struct data *d, const struct parameters *p)
{
    for (ptrdiff_t k = 0; k < d->mixture.count; k++)
        p->terms[k] = component(d->table + k * d->table_width, dim, p->x);
    return mc_log_sum_exp_of(p->terms, d->mixture.count);
}

MC_INLINE mc_real density_in(int dim, const struct data *d, const struct parameters *p)
{
    if (d->mixture.count != 2)
        return sum_terms(dim, d, p);
    return mc_log_sum_exp(component(d->table, dim, p->x),
                          component(d->table + d->table_width, dim, p->x));
}

/* In few dimensions the loops would cost more than their work, unless their lengths are known. */
static mc_real density(const struct data *d, const struct parameters *p)
{
    int dim = d->mixture.dim;
    return dim == 1   ? density_in(1, d, p)
           : dim == 2 ? density_in(2, d, p)
           : dim == 3 ? density_in(3, d, p)
                      : density_in(dim, d, p);
}

static mc_real gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    mc_real lp = sum_terms(d->mixture.dim, d, p);
    for (ptrdiff_t k = 0; k < d->mixture.count; k++) {
        mc_real weight = -2 * mc_exp_of_negative(p->terms[k] - lp);
        const double *row = d->table + k * d->table_width + 1;
        for (int i = 0; i < d->mixture.dim; row += i + 2, i++) {
            mc_real pull = weight * whitened(row, i, p->x);
            for (int j = 0; j <= i; j++)
                g->x[j] = mc_fma(pull, row[1 + j], g->x[j]);
        }
    }
    return lp;
}
