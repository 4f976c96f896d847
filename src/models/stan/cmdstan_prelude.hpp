/* Stan's headers, as stanc's C++ gets them. Three are replaced, by defining their guards. */
#ifndef MC_CMDSTAN_PRELUDE
#define MC_CMDSTAN_PRELUDE

/* Each thread has its own tape, but reduce_sum and map_rect start no threads: the chains already
 * use every core, and the order of their sums would vary. */
#define STAN_THREADS
#include <stan/math/rev/core/autodiffstackstorage.hpp>
#undef STAN_THREADS

/* Only these two need TBB's library. Without them, a compiled model loads where CmdStan is not. */
#define STAN_MATH_REV_CORE_INIT_CHAINABLESTACK_HPP
#define STAN_MATH_REV_CORE_PROFILING_HPP
namespace stan::math
{
struct profile_map {
};
template <typename T> struct profile {
    profile(const char *, profile_map &)
    {
    }
};
} // namespace stan::math

/* Stan's base class makes the compiler generate sixteen versions of the density. We call one. */
#define STAN_MODEL_MODEL_BASE_CRTP_HPP
#include <stan/io/var_context.hpp>
#include <stan/math.hpp>
namespace stan::model
{
template <typename Program> struct model_base_crtp {
    size_t num_params_r__;
    explicit model_base_crtp(size_t dim) : num_params_r__(dim)
    {
    }
    virtual ~model_base_crtp() = default;
    /* The program declares these final. */
    virtual std::string model_name() const = 0;
    virtual void constrained_param_names(std::vector<std::string> &, bool, bool) const = 0;
    virtual void unconstrained_param_names(std::vector<std::string> &, bool, bool) const = 0;
    virtual void transform_inits(const io::var_context &, Eigen::VectorXd &,
                                 std::ostream *) const = 0;
};
} // namespace stan::model

#include <stan/model/model_header.hpp>

/* Leaves out the program's new_model, which needs Stan's base class. */
#define USING_R

#endif
