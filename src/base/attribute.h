#pragma once

enum mc_attribute_type { MC_ATTRIBUTE_TEXT, MC_ATTRIBUTE_COUNT, MC_ATTRIBUTE_REAL };

/* A resolved setting or hash, kept as a root attribute. */
struct mc_attribute {
    const char *name;
    const char *text;            /* as it would be typed after its flag */
    enum mc_attribute_type type; /* in the file */
};
