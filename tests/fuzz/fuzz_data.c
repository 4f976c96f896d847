/* A data file, CSV or JSON, and the number parser against the C library's. */
#include "fuzz.h"

#include "input/data.h"
#include "input/item.h"
#include "input/number.h"

#include <stdlib.h>

static void compare_number(struct mc_arena *arena, struct mc_span text)
{
    double ours;
    const char *end = mc_scan_number(text, '.', &ours);
    if (end && ours != strtod(mc_span_copy(arena, (struct mc_span){text.start, end}), NULL))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    MC_SCOPED_ARENA(arena);
    struct mc_error err = {0};
    /* Straight from libFuzzer's buffer, where reading one byte too far is caught. */
    struct mc_span text = {(const char *)bytes, (const char *)bytes + size};
    struct mc_data_items columns;
    compare_number(&arena, text);
    fuzz_accepted(mc_items_from_csv(&arena, "input", text, false, &columns, &err), &err);

    struct mc_data *data;
    if (!fuzz_accepted(mc_data_open(&arena, fuzz_file(bytes, size), NULL, 0, &data, &err), &err))
        return 0;
    struct mc_array array;
    fuzz_accepted(mc_data_get(data, "x", 2, NULL, &array, &err), &err);
    fuzz_accepted(mc_data_get_integers(data, "y", MC_ANY_AXES, NULL, &array, &err), &err);
    fuzz_accepted(mc_data_check_used(data, "model", &err), &err);
    mc_data_hash(data);
    return 0;
}
