#include "report/evidences.h"

#include "config/samplers.h"
#include "verdict/criteria.h"
#include "verdict/remedy.h"

#include <math.h>
#include <string.h>

static bool has_evidence(const struct mc_result *result)
{
    const struct mc_sampler *sampler = mc_sampler_of(result);
    return sampler && sampler->evidence;
}

bool mc_has_evidences(const struct mc_results *results)
{
    size_t count = 0;
    for (size_t r = 0; r < results->count; r++)
        count += has_evidence(&results->results[r]);
    return count > 1;
}

static const char *note_on(struct mc_arena *arena, const struct mc_result *result,
                           struct mc_log_evidence evidence)
{
    if (evidence.reason)
        return mc_sprintf(arena, "%.*s", (int)strcspn(evidence.reason, "."), evidence.reason);
    return mc_converged(result->best) ? "" : "not converged";
}

void mc_evidence_rows(const void *source, mc_row_handler *handle, void *context)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_evidences *evidences = source;
    const struct mc_result *results = evidences->results->results;
    size_t count = evidences->results->count;
    struct mc_log_evidence *each = MC_NEW(&arena, struct mc_log_evidence, count);
    const struct mc_log_evidence *best = &(struct mc_log_evidence){.value = -INFINITY};
    for (size_t r = 0; r < count; r++) {
        if (!has_evidence(&results[r]))
            continue;
        struct mc_findings findings = mc_findings_of(&arena, results[r].best);
        each[r] = mc_sampler_of(&results[r])->evidence(&findings);
        best = each[r].value > best->value ? &each[r] : best;
    }
    for (size_t r = 0; r < count; r++) {
        if (!has_evidence(&results[r]))
            continue;
        struct mc_row row = {0};
        mc_add_text(&row, "run", evidences->labels ? evidences->labels[r] : results[r].label);
        mc_add_scaled(&row, "log_evidence", each[r].value, 0.1);
        mc_add_scaled(&row, "log_evidence_se", each[r].se, 0.1);
        mc_add_scaled(&row, "log_bayes_factor", each[r].value - best->value, 0.1);
        mc_add_scaled(&row, "log_bayes_factor_se",
                      &each[r] == best ? 0 : hypot(each[r].se, best->se), 0.1);
        mc_add_text(&row, "note", note_on(&arena, &results[r], each[r]));
        handle(context, row.cells, row.count);
    }
}
