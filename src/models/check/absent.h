#pragma once

#include "models/model.h"

/* Refuses a density that is finite with every row, and NaN as soon as the last is absent. Chains
 * would otherwise all start, and stay, at the greatest count. */
int mc_check_absent_rows(const struct mc_model *model, struct mc_error *err);
