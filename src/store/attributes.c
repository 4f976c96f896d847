#include "store/attributes.h"

#include "store/create.h"

#include <stdlib.h>
#include <string.h>

int mc_read_attributes(struct mc_arena *arena, hid_t file, const char *path, bool *own,
                       struct mc_run_header *header, struct mc_error *err)
{
    *header = (struct mc_run_header){0};
    *own = H5Aexists(file, "mcsweep_version") > 0;
    if (!*own)
        return mc_h5_check_read(path, err);
    double version = mc_h5_number(file, "format_version", 0);
    struct mc_members all = mc_h5_attributes(arena, file);
    struct mc_attribute *attributes = MC_NEW(arena, struct mc_attribute, all.count);
    header->attributes = attributes;
    for (size_t i = 0; i < all.count; i++) {
        attributes[header->attribute_count] = mc_h5_attribute(arena, file, all.members[i].name);
        header->attribute_count += attributes[header->attribute_count].text != NULL;
    }
    MC_TRY(mc_h5_check_read(path, err));
    if (version == MC_FORMAT_VERSION)
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "%s has format version %g, but this mcsweep reads version %d; use the release "
                   "that wrote it",
                   path, version, MC_FORMAT_VERSION);
}
