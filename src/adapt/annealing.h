/* Sequential Monte Carlo (Del Moral, Doucet and Jasra 2006), in passes from a reference to the
 * posterior. The first pass starts from the range of starts, and fits a mixture on its way. An
 * optimiser adds the modes that tempering loses: those much narrower than the others. The mixture
 * is then frozen, as the reference of the next pass. Only the last pass estimates the integral.
 *
 * Temperatures and moves that are chosen from the particles bias that estimate (Beskos, Jasra,
 * Kantas and Thiery 2016). So the last pass has two populations. One makes every choice. The other
 * has no say: given the first, its schedule is fixed and its estimate unbiased. It follows in step,
 * so that the schedule need not be stored. */
#pragma once

#include "adapt/mode_search.h"
#include "adapt/particle_fit.h"

struct mc_annealing {
    struct mc_mixture moves; /* the fit's mixture, on the tempered target; it must come first */
    mc_real *step;
    uint64_t end; /* of its transitions */
    struct mc_particle_fit fit;
    struct mc_reference reference;
    struct mc_mixture peaks; /* holds the modes of the search */
    struct mc_mode_search search;
    struct mc_population adapting, estimating;
    struct mc_clustering clustering;

    mc_real *passes, *temperatures, *modes;
    mc_real *log_evidence;              /* NaN until the last pass has reached the posterior */
    mc_real *highest_lp, *highest_pass; /* at the end of any pass, and which that was */
    mc_real *stage;
    mc_real *beta;
    mc_real *sweeps;    /* at this temperature */
    mc_real *travel;    /* [vectors][dim]: the adapting particles' squared jumps in those sweeps */
    mc_real *crossings; /* their local steps that changed the component */

    mc_mask *due, *arrived; /* for another temperature; at the start of another pass */
    mc_mask *moving;
    struct mc_random *random;
    mc_real *position, *height;  /* of the particle at hand */
    mc_real *lp, *log_reference; /* of its proposal */
    mc_real *home, *accepted;
};

/* It takes the place of the fit's first stages. */
#define mc_annealing_describe MC_VARIANT(mc_annealing_describe)
void mc_annealing_describe(struct mc_annealing *self, struct mc_layout *layout,
                           const struct mc_mixture_fit *fitting, size_t particles);

/* After the fit has been started. */
#define mc_annealing_start MC_VARIANT(mc_annealing_start)
void mc_annealing_start(const struct mc_annealing *self, struct mc_batch *batch);

/* One of the transitions before `end`: it moves each particle twice, and may raise beta. The chain
 * itself waits until the last, which gives it a particle's place and the mixture as it then is. */
#define mc_annealing_advance MC_VARIANT(mc_annealing_advance)
void mc_annealing_advance(const struct mc_annealing *self, struct mc_batch *batch);
