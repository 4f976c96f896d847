#include "cli/results.h"

#include "base/printable.h"
#include "report/views.h"

static void print_overviews(const struct mc_results *results)
{
    MC_SCOPED_ARENA(arena);
    for (size_t r = 0; r < results->count; r++) {
        if (results->count > 1)
            printf("%s== %s ==\n", r ? "\n" : "", mc_printable(&arena, results->results[r].label));
        mc_print_overview(stdout, &results->results[r]);
    }
    mc_print_evidences(stdout, results);
}

/* CSV holds one table: unless one is named, the curve if there is any to speak of. */
static enum mc_table_kind table_of(const struct mc_settings *settings,
                                   const struct mc_results *results)
{
    static const enum mc_table_kind named[] = {
        [MC_SHOW_SUMMARY] = MC_TABLE_VARIABLES,
        [MC_SHOW_CURVE] = MC_TABLE_CURVE,
        [MC_SHOW_VARIABLES] = MC_TABLE_VARIABLES,
        [MC_SHOW_CHAINS] = MC_TABLE_CHAINS,
        [MC_SHOW_COVARIANCE] = MC_TABLE_COVARIANCE,
        [MC_SHOW_PROBABILITIES] = MC_TABLE_PROBABILITIES,
    };
    for (size_t r = 0; settings->table == MC_SHOW_SUMMARY && r < results->count; r++)
        if (results->results[r].point_count > 1)
            return MC_TABLE_CURVE;
    return named[settings->table];
}

static int print(mcsweep *s, void *context, struct mc_error *err)
{
    (void)context, (void)err;
    const struct mc_settings *settings = s->parsed;
    const struct mc_results *results = &s->outcome.results;
    bool overview = settings->table == MC_SHOW_SUMMARY;
    enum mc_table_kind table = table_of(settings, results);
    size_t values = 0;
    for (size_t r = 0; r < results->count; r++)
        values += results->results[r].best->value_count;
    if (table == MC_TABLE_PROBABILITIES && !values)
        mc_note("there is no integer parameter, so no value has a probability");
    if (settings->format == MC_FORMAT_CSV)
        mc_write_csv(stdout, results, table);
    else if (settings->format == MC_FORMAT_JSON && overview)
        mc_write_json_overview(stdout, results);
    else if (settings->format == MC_FORMAT_JSON)
        mc_write_json(stdout, results, table);
    else if (overview)
        print_overviews(results);
    else
        mc_print_table(stdout, results, table);
    return MC_OK;
}

int mc_print_result(mcsweep *s, int status, struct mc_error *err)
{
    mc_error_set(err, "%s", mcsweep_error(s));
    int printed = s->outcome.results.count && s->ranks.rank == 0
                      ? mc_call(s, MC_CALL_LOCAL, print, NULL)
                      : MC_OK;
    return printed == MC_OK ? status : mc_fail(err, printed, "%s", mcsweep_error(s));
}
