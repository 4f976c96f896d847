/* Births and deaths of one row (Green 1995), and swaps of two. The other rows keep their values and
 * order. The model's density judges every move, so rows need not be exchangeable. */
#pragma once

#include "moves/rows.h"

/* A new row comes from a mixture. Each component is a product of Student's t distributions with 2
 * degrees of freedom, stored as `width` centres and then `width` scales. */
enum { MC_REMEMBERED_ROWS = 16 };

struct mc_births {
    const struct mc_count *count;
    mc_real *wide;       /* [vectors][2 width]: over the start range */
    mc_real *places;     /* [vectors][most][2 width]: a fit to each place's rows */
    mc_real *remembered; /* [vectors][MC_REMEMBERED_ROWS][2 width]: about rows of warm-up */
    mc_real *of_place, *source, *row;
};

#define mc_births_describe MC_VARIANT(mc_births_describe)
struct mc_births mc_births_describe(struct mc_layout *layout, const struct mc_count *count);

/* Copies the row at each lane's place, from position[dim] to row[width]. A lane without such a
 * place keeps what it has. */
#define mc_read_row MC_VARIANT(mc_read_row)
void mc_read_row(const struct mc_count *count, const mc_real *position, mc_real place,
                 mc_real *row);

/* Each fills in the proposal for vector v. */
#define mc_propose_birth_or_death MC_VARIANT(mc_propose_birth_or_death)
void mc_propose_birth_or_death(const struct mc_births *births, struct mc_batch *batch, size_t v,
                               const struct mc_row_proposal *proposal);
#define mc_propose_swap MC_VARIANT(mc_propose_swap)
void mc_propose_swap(const struct mc_births *births, struct mc_batch *batch, size_t v,
                     const struct mc_row_proposal *proposal);
