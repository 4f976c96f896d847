/* What the columns of a page's tables mean. */
#pragma once

/* NULL if the name says it all. */
const char *mc_column_meaning(const char *column);
