/* No one step suits every model, so a component is wrong only if it matches the difference at no
 * step, while two neighbouring steps match each other far better. */
#include "models/check/gradient.h"

#include "base/size.h"
#include "models/constraint.h"

#include <float.h>
#include <math.h>

enum { MOST_NAMED = 8, STEP_COUNT = 7 };

static const double first_step = 1e-4;
/* Errors, as a share of the slope plus the root of the curvature. A solver may make a slight one
 * here and there, but not at most points. */
static const double slight = 1e-4, gross = 1e-2;

struct fault {
    int slight_count;
    double worst, given, measured;
    const char *point;
};

struct mc_gradient_faults {
    struct mc_arena *arena;
    const struct mc_model *model;
    size_t constraint_count;
    const struct mc_constraint *constraints;
    int points;
    struct fault *at; /* [dim] */
};

/* What the steps so far say about one component in one lane. */
struct estimate {
    bool matched;
    double centre, scale, last, best, doubt;
};

struct mc_gradient_faults *mc_gradient_faults_make(struct mc_arena *arena,
                                                   const struct mc_model *model)
{
    struct mc_gradient_faults faults = {arena,
                                        model,
                                        model->constraint_count,
                                        model->constraints,
                                        0,
                                        MC_NEW(arena, struct fault, model->dim)};
    /* Behind a back end's own transforms, only a coordinate can be blamed. */
    if (!model->constraints) {
        size_t dim = model->dim;
        struct mc_variable all = {.name = "coordinate", .axes = 1, .shape = {dim}, .size = dim};
        struct mc_constraint whole = {
            .variable = mc_copy(arena, &all, 1, sizeof all), .size = dim, .row = dim, .dim = dim};
        faults.constraint_count = 1;
        faults.constraints = mc_copy(arena, &whole, 1, sizeof whole);
    }
    return mc_copy(arena, &faults, 1, sizeof faults);
}

static void add_difference(struct estimate *e, double given, double above, double below,
                           double span)
{
    double slope = (above - below) / span, bend = fabs(above + below - 2 * e->centre) * 2 / span;
    if (!isfinite(e->scale))
        e->scale = fabs(slope) + sqrt(bend * 2 / span);
    /* At a kink, anything between the slopes on either side is right. */
    double doubt = 30 * (fabs(slope - e->last) + 4 * DBL_EPSILON * fabs(above) / span) + bend;
    e->matched |= isfinite(slope) && fabs(slope - given) <= slight * e->scale;
    if (doubt < e->doubt) {
        e->doubt = doubt;
        e->best = slope;
    }
    e->last = slope;
}

static void measure(struct mc_trial *trial, size_t coordinate, const double *given,
                    struct estimate *estimates)
{
    MC_SCOPED_ARENA(arena);
    size_t lanes = trial->lanes;
    double *x = trial->position + coordinate * lanes, *lp = mc_trial_rows(&arena, trial, 2);
    const double *centre = mc_copy(&arena, x, lanes, sizeof *x);
    const struct mc_model *model = trial->model;
    double width = model->start_high[coordinate] - model->start_low[coordinate];
    struct mc_model_call call = mc_trial_call(trial);
    bool settled = false;
    for (int k = 0; k < STEP_COUNT && !settled; k++) {
        double step = first_step * width * pow(0.2, k);
        for (size_t side = 0; side < 2; side++) {
            for (size_t lane = 0; lane < lanes; lane++)
                x[lane] = centre[lane] + (side ? -step : step);
            model->density(model, &call, lp + side * lanes);
        }
        settled = true;
        for (size_t lane = 0; lane < lanes; lane++) {
            double span = (centre[lane] + step) - x[lane];
            add_difference(&estimates[lane], given[lane], lp[lane], lp[lanes + lane], span);
            settled &= estimates[lane].matched || !trial->active[lane];
            x[lane] = centre[lane];
        }
    }
}

static void compare_coordinate(struct mc_gradient_faults *faults, struct mc_trial *trial,
                               size_t coordinate, const double *lp, const double *given)
{
    MC_SCOPED_ARENA(arena);
    struct estimate *estimates = MC_NEW(&arena, struct estimate, trial->lanes);
    for (size_t lane = 0; lane < trial->lanes; lane++)
        estimates[lane] =
            (struct estimate){.centre = lp[lane], .scale = NAN, .last = NAN, .doubt = INFINITY};
    measure(trial, coordinate, given, estimates);
    struct fault *fault = &faults->at[coordinate];
    for (size_t lane = 0; lane < trial->lanes; lane++) {
        const struct estimate *e = &estimates[lane];
        double gap = fabs(e->best - given[lane]);
        if (!trial->active[lane] || e->matched || isinf(e->doubt) || gap <= e->doubt)
            continue;
        double error = isfinite(gap) ? gap / e->scale : INFINITY;
        fault->slight_count++;
        if (error > fault->worst)
            *fault = (struct fault){fault->slight_count, error, given[lane], e->best,
                                    mc_trial_point_text(&arena, trial, lane)};
    }
    if (fault->point)
        fault->point = mc_strdup(faults->arena, fault->point);
}

void mc_gradient_compare(struct mc_gradient_faults *faults, struct mc_trial *trial, size_t most)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = faults->model;
    double *lp = mc_trial_rows(&arena, trial, 1),
           *gradient = mc_trial_rows(&arena, trial, model->dim);
    struct mc_model_call call = mc_trial_call(trial);
    model->gradient(model, &call, lp, gradient);
    model->density(model, &call, lp);
    for (size_t lane = 0; lane < trial->lanes; lane++)
        faults->points += trial->active[lane] != 0;
    for (size_t k = 0; k < faults->constraint_count; k++) {
        const struct mc_constraint *c = &faults->constraints[k];
        size_t stride = mc_divide_up(c->dim, most);
        for (size_t i = 0, at = c->coordinate; i < c->dim; i++, at++)
            if (i % stride == 0 || i + 1 == c->dim)
                compare_coordinate(faults, trial, at, lp, gradient + at * trial->lanes);
    }
}

static bool is_wrong(const struct mc_gradient_faults *faults, size_t coordinate)
{
    const struct fault *fault = &faults->at[coordinate];
    return fault->worst > gross || 2 * fault->slight_count > faults->points;
}

/* A coordinate of a Cholesky factor moves the rest of its row, so only the row can be blamed. */
static const char *culprit_row(const struct mc_gradient_faults *faults,
                               const struct mc_constraint *c, size_t i)
{
    size_t row = 1, first = 0;
    while (first + row <= i)
        first += row++;
    for (size_t at = first; at <= i; at++)
        if (is_wrong(faults, c->coordinate + at))
            return at == i ? mc_sprintf(faults->arena, "row %zu of %s", row + 1, c->variable->name)
                           : NULL;
    return NULL;
}

/* In an ordered vector or a simplex, one wrong element spoils the coordinates before it too. */
static const char *culprit(const struct mc_gradient_faults *faults, const struct mc_constraint *c,
                           size_t i)
{
    if (c->kind == MC_CORRELATION)
        return culprit_row(faults, c, i);
    size_t row = c->kind == MC_SIMPLEX ? c->row - 1 : c->row;
    bool linked = c->kind == MC_ORDERED || c->kind == MC_SIMPLEX, last = (i + 1) % row == 0;
    if (!is_wrong(faults, c->coordinate + i) ||
        (linked && !last && is_wrong(faults, c->coordinate + i + 1)))
        return NULL;
    size_t element = i / row * c->row + i % row;
    const char *name = mc_element_name(faults->arena, c->variable, element);
    if (c->kind != MC_SIMPLEX || !last)
        return name;
    return mc_sprintf(faults->arena, "%s or %s", name,
                      mc_element_name(faults->arena, c->variable, element + 1));
}

int mc_gradient_verdict(const struct mc_gradient_faults *faults, struct mc_error *err)
{
    const char *names = "", *example = NULL;
    size_t count = 0;
    for (size_t k = 0; k < faults->constraint_count; k++) {
        const struct mc_constraint *c = &faults->constraints[k];
        for (size_t i = 0; i < c->dim; i++) {
            const char *name = culprit(faults, c, i);
            const struct fault *fault = &faults->at[c->coordinate + i];
            if (name && count++ < MOST_NAMED)
                names = mc_sprintf(faults->arena, "%s%s%s", names, *names ? ", " : "", name);
            if (name && !example)
                example = mc_sprintf(
                    faults->arena, "for %s it is %.8g%s but differences give %.8g at %s", name,
                    fault->given, c->kind == MC_FREE ? "" : " on the unconstrained scale,",
                    fault->measured, fault->point);
        }
    }
    if (count == 0)
        return MC_OK;
    if (count > MOST_NAMED)
        names = mc_sprintf(faults->arena, "%s and %zu more", names, count - MOST_NAMED);
    return mc_fail(err, MC_BAD_INPUT,
                   "model %s: the gradient is wrong in %s: %s; correct it, or give only .density",
                   faults->model->name, names, example);
}
