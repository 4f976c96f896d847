#include "engine/findings.h"

#include "base/ordering.h"

double mc_findings_sum(const struct mc_findings *findings, size_t statistic)
{
    double sum = 0;
    for (size_t chain = 0; chain < findings->chains; chain++)
        sum += findings->statistics[statistic][chain];
    return sum;
}

double mc_findings_quantile(const struct mc_findings *findings, size_t statistic, double share)
{
    MC_SCOPED_ARENA(arena);
    double *values =
        mc_copy(&arena, findings->statistics[statistic], findings->chains, sizeof *values);
    return mc_sort_and_pick(values, findings->chains, share);
}

void mc_advise(struct mc_findings *findings, const char *format, ...)
{
    findings->advice = mc_grow(findings->arena, findings->advice, findings->advice_count,
                               sizeof *findings->advice);
    va_list arguments;
    va_start(arguments, format);
    findings->advice[findings->advice_count++] = mc_vsprintf(findings->arena, format, arguments);
    va_end(arguments);
}
