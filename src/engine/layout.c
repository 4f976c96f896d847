#include "engine/layout.h"

#include "base/size.h"

void *mc_layout_add(struct mc_layout *layout, struct mc_field field)
{
    field.lanes = MC_NEW(layout->arena, mc_real, mc_times(layout->vectors, field.count));
    if (field.role == MC_SCRATCH) {
        layout->scratch_words = mc_plus(layout->scratch_words, field.count);
        return field.lanes;
    }
    field.offset = layout->state_words;
    layout->state_words = mc_plus(layout->state_words, field.count);
    layout->fields = mc_grow(layout->arena, layout->fields, layout->field_count, sizeof field);
    layout->fields[layout->field_count++] = field;
    return field.lanes;
}
