#include "models/model.h"

#include "base/text.h"

enum { MAX_SHOWN = 24 };

const char *mc_model_point_text(struct mc_arena *arena, const struct mc_model *model,
                                const double *point)
{
    const struct mc_variable *variable = model->variables;
    const char *text = "";
    for (size_t column = 0, element = 0; column < model->parameter_columns; column++) {
        if (column == MAX_SHOWN) {
            text = mc_sprintf(arena, "%s, ...%s", text, element ? "]" : "");
            break;
        }
        text = mc_sprintf(arena, "%s%s", text, column ? ", " : "");
        if (element == 0)
            text = mc_sprintf(arena, "%s%s = %s", text, variable->name, variable->axes ? "[" : "");
        text = mc_sprintf(arena, "%s%s", text, mc_text_of_number(point[column]).text);
        if (++element == variable->size) {
            text = mc_sprintf(arena, "%s%s", text, variable->axes ? "]" : "");
            element = 0;
            variable++;
        }
    }
    return text;
}
