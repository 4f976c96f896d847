/* Makes a dataset readable as a C array: in place if it is one, else as a copy in the spool. */
#pragma once

#include "hdf5/listing.h"
#include "import/format.h"

/* Sets all of `array` but its strides. */
int mc_unpack(const struct mc_opener *opener, const struct mc_spill *file,
              const struct mc_listing *listing, const struct mc_dataset *dataset,
              struct mc_strided *array);
