/* Hands out a batch's arrays and remembers which of them make up a chain's saved state.
 * Each array is [vectors][count] of the lane type; cast it for masks or bits. */
#pragma once

#include "base/arena.h"

#include <mcsweep/lanes.h>

enum mc_role {
    MC_SCRATCH,  /* lost between transitions */
    MC_STATE,    /* saved with the chain */
    MC_REPORTED, /* saved, and stored under its name in /chain_stats */
    MC_TOTAL,    /* reported, and zeroed when warm-up ends */
    MC_RATE,     /* a total that is reported for each transition after warm-up */
};

struct mc_field {
    enum mc_role role;
    const char *name;
    size_t count;
    bool is_array;      /* reported with an axis of its own, even if count is 1 */
    size_t least, most; /* of an index; `most` is 0 for any other field */
    size_t offset;      /* in a chain's state, in words */
    void *lanes;
};

struct mc_layout {
    struct mc_arena *arena;
    size_t vectors; /* 0 when only measuring */
    size_t state_words, scratch_words;
    size_t field_count; /* of the saved ones */
    struct mc_field *fields;
};

#define mc_layout_add MC_VARIANT(mc_layout_add)
void *mc_layout_add(struct mc_layout *layout, struct mc_field field);

static inline void *mc_layout_scratch(struct mc_layout *layout, size_t count)
{
    return mc_layout_add(layout, (struct mc_field){.role = MC_SCRATCH, .count = count});
}

static inline void *mc_layout_state(struct mc_layout *layout, size_t count)
{
    return mc_layout_add(layout, (struct mc_field){.role = MC_STATE, .count = count});
}

/* A saved whole number that bounds a loop or picks an element. A stored record in which it lies
 * outside least..most counts as damaged. It is reported unless `name` is NULL. */
static inline mc_real *mc_layout_index(struct mc_layout *layout, const char *name, size_t least,
                                       size_t most)
{
    return mc_layout_add(layout, (struct mc_field){.role = name ? MC_REPORTED : MC_STATE,
                                                   .name = name,
                                                   .count = 1,
                                                   .least = least,
                                                   .most = most});
}

static inline mc_real *mc_layout_report(struct mc_layout *layout, enum mc_role role,
                                        const char *name)
{
    return mc_layout_add(layout, (struct mc_field){.role = role, .name = name, .count = 1});
}

static inline mc_real *mc_layout_report_array(struct mc_layout *layout, enum mc_role role,
                                              const char *name, size_t count)
{
    return mc_layout_add(
        layout, (struct mc_field){.role = role, .name = name, .count = count, .is_array = true});
}
