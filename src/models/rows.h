#pragma once

#include "models/model.h"

/* The doubles that a thread needs for each lane of a block; 0 unless the model uses rows. */
size_t mc_row_arrays_size(const struct mc_model *model);
