/* The kinds of value that keys take, and how each is read. */
#pragma once

#include "config/settings.h"
#include "input/yaml.h"

/* What was given for a key. */
struct mc_value {
    const struct mc_key *key;
    struct mc_node node;
    const char *origin; /* for messages: "--draws", or "run.yaml, line 3: draws" */
    const char *folder; /* that paths are relative to: "", or ending in a slash */
    const char *text;   /* as it is stored: as typed, unless `parse` has a standard spelling */
    struct mc_arena *arena;
};

struct mc_key_type {
    int (*parse)(struct mc_value *value, void *field, struct mc_error *err);
    bool takes_lists;
    int stored_as; /* the type of its attribute */
    /* Optional. For values whose text does not settle what they are. */
    uint64_t (*hash)(const void *field);
};

/* scalars.c */
extern const struct mc_key_type mc_count_type, mc_real_type, mc_switch_type, mc_choice_type,
    mc_word_type, mc_path_type, mc_model_type, mc_pilot_type, mc_size_type, mc_duration_type,
    mc_shard_type, mc_step_type, mc_discard_type;
/* grids.c */
extern const struct mc_key_type mc_grid_type, mc_ladder_type, mc_probabilities_type;
/* arrays.c */
extern const struct mc_key_type mc_init_type, mc_points_type, mc_scales_type;
/* lists.c */
extern const struct mc_key_type mc_items_type, mc_words_type;

/* covariance.c. Leaves the size 0 if the text is no such table. */
int mc_read_covariance_table(struct mc_arena *arena, const char *path, struct mc_span text,
                             struct mc_covariance *covariance, struct mc_error *err);

/* A whole number, which may be written 1e6 or 10_000. */
bool mc_parse_count(const char *text, uint64_t *count);
bool mc_parse_finite(const char *text, double *number);
bool mc_parse_switch(const char *text, bool *on);
/* The value's text as a path from the current folder. */
const char *mc_value_path(const struct mc_value *value);

/* A list of texts: `text` split at each `separator` outside brackets. Past the limit on values,
 * the rest is left as one. */
struct mc_node mc_split(struct mc_arena *arena, const char *text, char separator);
/* Text such as "[1, 2]" or "1,2" as the list that it spells. Other nodes stay as they are. */
int mc_expand(struct mc_arena *arena, struct mc_node *node, struct mc_error *err);
