#include "import/array.h"

#include "base/hash.h"
#include "base/size.h"
#include "parallel/ranks.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int take_names(struct mc_arena *arena, const struct mc_draws_array *array,
                      const char **names, struct mc_error *err)
{
    for (size_t i = 0; i < array->variables; i++) {
        if (array->names && (!array->names[i] || !*array->names[i]))
            return mc_fail(err, MC_BAD_INPUT, "variable %zu has no name", i + 1);
        names[i] =
            array->names ? mc_strdup(arena, array->names[i]) : mc_sprintf(arena, "x[%zu]", i + 1);
    }
    const char **sorted = mc_copy(arena, names, array->variables, sizeof *names);
    qsort(sorted, array->variables, sizeof *sorted, compare_names);
    for (size_t i = 1; i < array->variables; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            return mc_fail(err, MC_BAD_INPUT, "two variables are called '%.60s'", sorted[i]);
    return MC_OK;
}

static int check_shape(const struct mc_draws_array *array, size_t bytes, struct mc_error *err)
{
    if (!array->values || bytes == 0)
        return mc_fail(err, MC_BAD_INPUT, "the array is empty");
    if (array->chains > MC_MAX_CHAINS || array->variables > MC_MAX_COLUMNS || bytes > PTRDIFF_MAX)
        return mc_fail(err, MC_BAD_INPUT,
                       "%zu chains x %zu draws x %zu variables is more than mcsweep takes",
                       array->chains, array->draws, array->variables);
    return MC_OK;
}

/* Collective. Ranks share out the variables, so different arrays would give a mixture of them. */
static int check_same_on_all_ranks(const double *values, size_t bytes, struct mc_error *err)
{
    uint64_t mine = mc_rank_count() > 1 ? mc_hash(0, values, bytes) : 0, first = mine;
    mc_broadcast(&first, sizeof first, 0);
    return mine == first ? MC_OK
                         : mc_fail(err, MC_BAD_INPUT,
                                   "rank %zu has another array than rank 0; give each all the "
                                   "draws, or summarise them without a communicator",
                                   mc_rank());
}

int mc_open_array(const struct mc_opener *opener, const struct mc_draws_array *array,
                  struct mc_source *source)
{
    struct mc_arena *arena = opener->arena;
    size_t bytes =
        mc_times(mc_times(array->chains, array->draws), mc_times(array->variables, sizeof(double)));
    source->file = (struct mc_spill){.fd = -1, .memory = (char *)array->values, .size = bytes};
    MC_TRY(mc_agree(check_shape(array, bytes, opener->err), opener->err));
    MC_TRY(check_same_on_all_ranks(array->values, bytes, opener->err));
    const char **names = MC_NEW(arena, const char *, array->variables);
    MC_TRY(take_names(arena, array, names, opener->err));
    const size_t *given = mc_schema_from_names(arena, names, array->variables, &source->schema);
    const size_t *kept = mc_schema_select(arena, &source->schema, &opener->filter);

    struct mc_strided *layout = MC_NEW(arena, struct mc_strided, 1);
    *layout = (struct mc_strided){.bytes = &source->file,
                                  .type = MC_VALUE_REAL,
                                  .chain_stride = array->draws * array->variables,
                                  .draw_stride = array->variables};
    source->columns[MC_POSTERIOR] = MC_NEW(arena, struct mc_column, source->schema.columns);
    for (size_t i = 0; i < source->schema.columns; i++)
        source->columns[MC_POSTERIOR][i] = (struct mc_column){layout, given[kept[i]]};
    source->chains = MC_NEW(arena, struct mc_source_chain, array->chains);
    source->chain_count = array->chains;
    for (size_t i = 0; i < array->chains; i++)
        source->chains[i] = (struct mc_source_chain){
            .step_size = NAN, .number = (int64_t)i + 1, .position = i, .draws = array->draws};
    return MC_OK;
}
