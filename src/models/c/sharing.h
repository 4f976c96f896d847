#pragma once

#include "models/c/bound.h"

/* A hash of the memory that all threads share and the model can write: its static variables, its
 * struct data, and what its setup allocated. */
uint64_t mc_shared_memory_hash(const struct mc_bound_model *bound);
