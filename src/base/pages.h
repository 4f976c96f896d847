/* Gives memory back to the system between stages that each have the whole budget. The C library
 * would keep it, for the thread that freed it alone. */
#pragma once

struct mc_arena;

/* As mc_arena_free. */
void mc_arena_free_pages(struct mc_arena *arena);

/* What has been freed so far, but for the end of other threads' heaps. */
void mc_release_free_pages(void);
