#pragma once

#include "models/c/index_check.h"

/* The whole life of the child that mc_check_indices starts. */
_Noreturn void mc_run_between_guard_pages(void);
