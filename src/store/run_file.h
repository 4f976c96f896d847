/* The file that a run writes.
 *
 * One rank builds all HDF5 metadata before sampling. Every array that sampling fills is contiguous
 * and allocated by then, so ranks write plain bytes at known offsets, and a kill cannot damage the
 * file's structure. Only mc_run_file_create and mc_run_file_seal change metadata. */
#pragma once

#include "store/run_header.h"

/* Replaces whatever is at `path`, reserves the disk space and syncs. Unwritten arrays read as zero.
 * `exact` may be NULL. An unwritable path or too little space is MC_BAD_INPUT; no file is left. */
int mc_run_file_create(const char *path, const struct mc_run_header *header,
                       const struct mc_exact *exact, struct mc_error *err);

/* Reads only. A foreign or damaged file is MC_BAD_INPUT. The offsets are checked against the
 * file's size, and are absent (`offsets->draws` is NULL) in a file that cannot be continued. */
int mc_run_file_inspect(struct mc_arena *arena, const char *path, struct mc_run_header *header,
                        struct mc_run_offsets *offsets, struct mc_error *err);

/* Its header alone. False if the path is anything but a readable run file. */
bool mc_run_file_peek(struct mc_arena *arena, const char *path, struct mc_run_header *header);

/* Whether all that sampling does not write is sound: the labels, /exact, /pilot and the tables. */
bool mc_run_file_is_intact(const char *path, const struct mc_run_offsets *offsets);

/* Once every draw is written: zeros stop standing for missing values. Syncs; safe to repeat. */
int mc_run_file_seal(const char *path, struct mc_error *err);
