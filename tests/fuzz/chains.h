#pragma once

#include "import/open.h"

/* Opens the file, given twice, and reads all its draws. Close the runs whatever it returns. */
bool fuzz_open_chains(const char *path, const struct mc_selection *selection, struct mc_runs *runs);
