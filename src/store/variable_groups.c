#include "store/variable_groups.h"

#include "base/ordering.h"
#include "base/size.h"
#include "base/text.h"

#include <string.h>

const char *const mc_variable_groups[] = {"posterior", "log_likelihood", "posterior_predictive"};

size_t mc_group_of(const struct mc_variable *variable)
{
    if (!variable->generated)
        return 0;
    return strcmp(variable->name, "log_lik") == 0       ? 1
           : mc_ends_with(variable->name, MC_REPLICATE) ? 2
                                                        : 0;
}

/* Another tool may have cut one group and not the other. */
static bool has_same_draws(const struct mc_dataset *a, const struct mc_dataset *b)
{
    static const char *const axes[] = {"step_size", "chain", "draw"};
    for (size_t i = 0; i < MC_COUNT(axes); i++) {
        int in_a = mc_find_axis(a, axes[i]), in_b = mc_find_axis(b, axes[i]);
        if ((in_a < 0 ? 0 : a->shape[in_a]) != (in_b < 0 ? 0 : b->shape[in_b]))
            return false;
    }
    return true;
}

int mc_list_generated(struct mc_arena *arena, hid_t file, struct mc_listing *posterior,
                      struct mc_error *err)
{
    const char *prefix = mc_starts_with(posterior->name, "warmup_") ? "warmup_" : "";
    for (size_t g = 1; posterior->count && g < MC_VARIABLE_GROUPS; g++) {
        MC_SCOPED_LISTING(other);
        const char *name = mc_sprintf(arena, "%s%s", prefix, mc_variable_groups[g]);
        MC_TRY(mc_list_group(arena, file, posterior->path, name, &other, err));
        for (struct mc_dataset *d = other.datasets; d < other.datasets + other.count; d++) {
            if (!d->generated ||
                !(mc_has_lost_scale(d) || has_same_draws(d, posterior->datasets)) ||
                mc_find_dataset(posterior, d->name))
                continue;
            d->link = mc_sprintf(arena, "/%s/%s", name, d->link);
            posterior->datasets = mc_grow(arena, posterior->datasets, posterior->count, sizeof *d);
            posterior->datasets[posterior->count++] = *d;
        }
    }
    MC_SCOPED_ARENA(scratch);
    size_t count = posterior->count;
    const struct mc_dataset *listed = mc_copy(&scratch, posterior->datasets, count, sizeof *listed);
    struct mc_keyed *order = MC_NEW(&scratch, struct mc_keyed, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct mc_keyed){(double)listed[i].generated, i};
    mc_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        posterior->datasets[i] = listed[order[i].index];
    return MC_OK;
}

int mc_read_observed(struct mc_arena *arena, hid_t file, const char *path,
                     struct mc_variable *variables, size_t count, struct mc_error *err)
{
    MC_SCOPED_LISTING(observed);
    MC_TRY(mc_list_group(arena, file, path, "observed_data", &observed, err));
    for (size_t i = 0; i < count; i++) {
        struct mc_variable *v = &variables[i];
        const struct mc_dataset *d = v->generated ? mc_find_dataset(&observed, v->name) : NULL;
        if (d && d->type == MC_VALUE_REAL && d->count == v->size)
            MC_TRY(mc_dataset_read(arena, &observed, d, (const void **)&v->observed, err));
    }
    return MC_OK;
}
