#include "stats/stats.h"

const char *mc_reason_text(enum mc_reason reason)
{
    switch (reason) {
    case MC_REASON_NAN:
        return "some draws are NaN";
    case MC_REASON_INFINITE:
        return "some draws are infinite";
    case MC_REASON_CONSTANT:
        return "constant";
    case MC_REASON_CONSTANT_HALVES:
        return "constant but for the middle draws that splitting drops";
    case MC_REASON_ONE_CHAIN:
        return "rhat_classic needs 2 chains";
    case MC_REASON_SHORT_FOR_RHAT:
        return "too short: R-hat needs 4 draws in each chain";
    case MC_REASON_SHORT_FOR_ESS:
        return "too short: ESS and MCSE need 12 draws in each chain";
    case MC_REASON_STUCK:
        return "infinite R-hat: chains differ but do not move";
    case MC_REASON_FOLDED_CONSTANT:
        return "rhat is not folded: all draws are equally far from the median";
    case MC_REASON_TAIL_CONSTANT:
        return "no ess_tail: a tail quantile does not divide the draws";
    case MC_REASON_SQUARES_CONSTANT:
        return "no mcse_sd: all draws are equally far from the mean";
    case MC_REASON_ESS_CAPPED:
        return "antithetic draws: ESS is capped at S*log10(S) for S draws";
    case MC_REASON_ONE_SUPERCHAIN:
        return "rhat_nested needs 2 superchains";
    case MC_REASON_LOWER_LIMIT:
        return "floating point cuts off the lower tail";
    case MC_REASON_UPPER_LIMIT:
        return "floating point cuts off the upper tail";
    case MC_REASON_QUANTISED:
        return "rounded to steps that exceed the Monte Carlo error";
    case MC_REASON_STRAY_CHAIN:
        return "a chain stays apart from the others";
    case MC_REASON_GENERATED:
        return "generated";
    case MC_REASON_PERIODIC:
        return "about the circular mean";
    case MC_REASON_COUNTED:
        return "where it exists";
    case MC_REASON_UNCHANGED:
        return "some chain never changes it";
    case MC_REASON_AGREED:
        return "dispersed starts all came to this value";
    case MC_REASON_HEAVY_TAIL:
        return "heavy tail: mcse_mean may be too small";
    }
    return "";
}
