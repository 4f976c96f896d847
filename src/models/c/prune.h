#pragma once

/* Deletes the libraries of the cache at `root` that have gone unused for longest, and the entries
 * that are then empty. A library's time of modification is that of its last use. */
void mc_prune_cache(const char *root);
