/* What this rank may use of its node. */
#pragma once

#include "base/error.h"
#include "lanes/simd.h"

#include <stdbool.h>
#include <stddef.h>

struct mc_resources {
    size_t threads;
    size_t cpus;   /* in this rank's affinity mask */
    size_t memory; /* bytes for this rank, the program included */
    enum mc_simd simd;
    bool memory_given; /* so it is a bound; the default is only an aim */
    size_t held;       /* of the memory, by the program and the caller */
};

/* Collective. Zero or NULL asks for the default. */
int mc_resources_choose(size_t threads, size_t memory, const char *simd,
                        struct mc_resources *resources, struct mc_error *err);

/* All the memory that this rank could get: its share of the node or job, or its address space. */
size_t mc_memory_limit(void);

/* What is left for buffers, if `more` is held too. It may be 0. */
size_t mc_memory_left(const struct mc_resources *resources, size_t more);

/* The most that a rank may need. A given budget counts as at least `least_budget`. */
size_t mc_memory_bound(const struct mc_resources *resources, size_t least_budget);

struct mc_memory_need {
    size_t bytes, least_budget;
    const char *who, *remedy; /* "WHO needs ...; use REMEDY" */
};

/* Refuses a need above that bound. */
int mc_memory_check(const struct mc_resources *resources, struct mc_memory_need need,
                    struct mc_error *err);
