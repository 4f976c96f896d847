#include "models/c/sleef_table.h"

#include <mcsweep/maths.h>

#define ENTRY(name, ulps) MC_SLEEF(name, ulps),
static const struct mc_sleef functions = {MC_EACH_SLEEF(ENTRY, ENTRY)};

const struct mc_sleef_table MC_VARIANT(mc_sleef_table) = {&functions, sizeof functions};
