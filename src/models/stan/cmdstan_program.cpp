/* Exports the C++ that stanc wrote as a struct mc_stan_program. Compiled with each program. */
#include "program.hpp" /* which also defines the macros of cmdstan.c */

#include <mcsweep/stan.h>

#include <cctype>
#include <map>
#include <memory>
#include <numeric>

namespace
{

using Shape = std::vector<size_t>;

/* The host has the message. Not a std::exception, so that the program passes it on. */
struct Refused {
};

/* Stan reads first index fastest, and finishes one element of an array of tuples before the next.
 * Bit i of `tuples` says that axis i is the first inside a tuple. */
template <typename T>
std::vector<T> in_stan_order(const T *values, const Shape &shape, unsigned tuples)
{
    Shape strides(shape.size());
    size_t size = 1;
    for (size_t end = shape.size(), first; end > 0; end = first) {
        for (first = end - 1; first > 0 && !(tuples >> first & 1);)
            first--;
        for (size_t axis = first; axis < end; size *= shape[axis++])
            strides[axis] = size;
    }
    std::vector<T> result(size);
    for (size_t i = 0; i < size; i++) {
        size_t place = 0;
        for (size_t axis = shape.size(), rest = i; axis-- > 0; rest /= shape[axis])
            place += rest % shape[axis] * strides[axis];
        result[place] = values[i];
    }
    return result;
}

template <typename Described> void describe(Described &described, const Shape &shape)
{
    described.axes = static_cast<int>(shape.size());
    for (size_t i = 0; i < shape.size() && i < std::size(described.shape); i++)
        described.shape[i] = static_cast<int>(shape[i]);
}

/* A program calls validate_dims for each item, and then asks for its values. */
class Data final : public stan::io::var_context
{
    struct Item {
        const double *values;
        Shape shape;
        unsigned tuples;
    };
    mc_stan_setup *host;
    mutable std::map<std::string, Item> items;

  public:
    explicit Data(mc_stan_setup *host) : host(host)
    {
    }
    void validate_dims(const std::string &, const std::string &name, const std::string &type,
                       const Shape &shape) const override
    {
        mc_item wanted = {name.c_str(), 0, {}, type == "int"};
        describe(wanted, shape);
        Item &item = items[name] = {nullptr, shape, 0};
        if (!(item.values = host->try_read(host, &wanted, &item.tuples)))
            throw Refused();
    }
    std::vector<double> vals_r(const std::string &name) const override
    {
        const Item &item = items.at(name);
        return in_stan_order(item.values, item.shape, item.tuples);
    }
    std::vector<int> vals_i(const std::string &name) const override
    {
        std::vector<double> values = vals_r(name);
        return {values.begin(), values.end()};
    }
    std::vector<std::complex<double>> vals_c(const std::string &name) const override
    {
        const Item &item = items.at(name);
        return in_stan_order(reinterpret_cast<const std::complex<double> *>(item.values),
                             Shape(item.shape.begin(), item.shape.end() - 1), item.tuples);
    }
    /* The rest serve only CmdStan's own services. */
    bool contains_r(const std::string &) const override
    {
        return false;
    }
    bool contains_i(const std::string &) const override
    {
        return false;
    }
    Shape dims_r(const std::string &) const override
    {
        return {};
    }
    Shape dims_i(const std::string &) const override
    {
        return {};
    }
    void names_r(std::vector<std::string> &) const override
    {
    }
    void names_i(std::vector<std::string> &) const override
    {
    }
};

/* A stream of mcsweep's, as a generator for Boost's distributions. */
struct Generator {
    using result_type = uint64_t;
    mc_rng rng;
    static constexpr result_type min()
    {
        return 0;
    }
    static constexpr result_type max()
    {
        return (result_type{1} << 52) - 1;
    }
    result_type operator()()
    {
        double uniform = 0;
        rng.next(rng.streams, rng.lanes, MC_VARIATE_UNIFORM, &uniform);
        return static_cast<result_type>(uniform * 0x1p52);
    }
};

/* Hands what the program printed to the host at the end of a call. */
struct Printed {
    void (*print)(const char *text);
    static std::ostringstream &stream()
    {
        static thread_local std::ostringstream text;
        return text;
    }
    ~Printed()
    {
        if (stream().tellp() <= 0)
            return;
        std::istringstream lines(stream().str());
        for (std::string line; std::getline(lines, line);)
            print(line.c_str());
        stream().str("");
    }
};

/* This thread's tape, emptied at the end of a call. Solvers need one for plain values too. */
struct Tape {
    Tape()
    {
        static thread_local stan::math::ChainableStack stack;
    }
    ~Tape()
    {
        while (!stan::math::empty_nested())
            stan::math::recover_memory_nested();
        stan::math::recover_memory();
    }
};

struct Instance {
    stan_model program;
    void (*print)(const char *text);
    Shape columns; /* ours, for each value that Stan writes */
    size_t parameter_values = 0;

    Instance(Data data, mc_stan_setup *host)
        : program(data, host->seed, &Printed::stream()), print(host->print)
    {
    }
    /* A program that only generates gets a standard normal parameter, for the chains to move in. */
    bool lacks_parameters() const
    {
        return program.num_params_r__ == 0;
    }
};

struct Place {
    size_t first;
    Shape shape;
};

/* Stan calls an element p.4:2.3.imag, which for us is p.2[4,3,2]. */
size_t column_of(const std::string &element, const std::map<std::string, Place> &places)
{
    size_t at = element.find_first_of(".:");
    std::string name = element.substr(0, at);
    Shape indices;
    for (; at != std::string::npos; at = element.find_first_of(".:", at + 1)) {
        const char *word = &element[at + 1];
        size_t number = std::isdigit(*word) ? std::strtoul(word, nullptr, 10) : 1 + (*word == 'i');
        if (element[at] == ':')
            name += '.' + std::to_string(number);
        else
            indices.push_back(number - 1);
    }
    const Place &place = places.at(name);
    size_t offset = 0;
    for (size_t axis = 0; axis < indices.size(); axis++)
        offset = offset * place.shape.at(axis) + indices[axis];
    return place.first + offset;
}

void declare_variables(Instance &self, mc_stan_setup *host)
{
    std::map<std::string, Place> places;
    std::vector<std::string> names, elements;
    std::vector<Shape> shapes;
    size_t column = self.lacks_parameters();
    if (column && !host->declare(host, {"placeholder__", MC_STAN_PARAMETER, 0, {}}))
        throw Refused();
    for (mc_stan_block block : {MC_STAN_PARAMETER, MC_STAN_TRANSFORMED, MC_STAN_GENERATED}) {
        self.program.get_param_names(names, block != MC_STAN_PARAMETER, block == MC_STAN_GENERATED);
        self.program.get_dims(shapes, block != MC_STAN_PARAMETER, block == MC_STAN_GENERATED);
        for (size_t i = places.size(); i < names.size(); i++) {
            mc_stan_variable variable = {names[i].c_str(), block, 0, {}, 0, 0};
            describe(variable, shapes[i]);
            if (!host->declare(host, variable))
                throw Refused();
            places[names[i]] = {column, shapes[i]};
            column +=
                std::accumulate(shapes[i].begin(), shapes[i].end(), size_t{1}, std::multiplies<>());
        }
        if (block == MC_STAN_PARAMETER)
            self.parameter_values = column - self.lacks_parameters();
    }
    self.program.constrained_param_names(elements, true, true);
    for (const std::string &element : elements)
        self.columns.push_back(column_of(element, places));
}

const char *message_of(const std::exception &error)
{
    const char *text = error.what(), prefix[] = "Exception: ";
    while (std::strncmp(text, prefix, sizeof prefix - 1) == 0)
        text += sizeof prefix - 1;
    return text;
}

/* As in CmdStan, only a domain_error rejects. Its text alone tells what kind it is. */
mc_stan_fault kind_of(const std::exception &error)
{
    if (!dynamic_cast<const std::domain_error *>(&error))
        return MC_STAN_FATAL;
    for (const char *sign :
         {" nan", " -nan", "max_num_steps", "failed with error flag", "error estimate of integral",
          "algebra_solver", "linear solver", "laplace_marginal"})
        if (std::strstr(error.what(), sign))
            return MC_STAN_UNKNOWN;
    return MC_STAN_REJECTED;
}

template <typename Work> void attempt(mc_stan_call *call, Work work)
{
    const Instance &self = *static_cast<const Instance *>(call->instance);
    Tape tape;
    Printed printed{self.print};
    try {
        work(self);
    } catch (const std::exception &error) {
        call->fault(call, kind_of(error), 1, "%s", message_of(error));
    }
}

/* `refuse` does not return, so it is called when nothing is left to destroy. */
void *setup(mc_stan_setup *host)
{
    char message[2048];
    try {
        Tape tape;
        Printed printed{host->print};
        auto self = std::make_unique<Instance>(Data(host), host);
        declare_variables(*self, host);
        host->dim = self->program.num_params_r__ + self->lacks_parameters();
        return self.release();
    } catch (const Refused &) {
        return nullptr;
    } catch (const std::exception &error) {
        std::snprintf(message, sizeof message, "%s", message_of(error));
    }
    host->data->refuse(host->data, "%s", message);
}

void release(void *instance)
{
    delete static_cast<Instance *>(instance);
}

/* On plain doubles Stan would drop every term as a constant, so this always fills a tape. */
void density(mc_stan_call *call, const void *position, void *lp, void *gradient)
{
    attempt(call, [=](const Instance &self) {
        auto dim = static_cast<Eigen::Index>(self.program.num_params_r__ + self.lacks_parameters());
        Eigen::Matrix<stan::math::var, -1, 1> point =
            Eigen::VectorXd::Map(static_cast<const double *>(position), dim);
        stan::math::var result = 0;
        if (MC_NORMALISED || !self.lacks_parameters())
            result = self.program.log_prob<!MC_NORMALISED, true>(point, &Printed::stream());
        if (self.lacks_parameters())
            result += stan::math::std_normal_lpdf<!MC_NORMALISED>(point[0]);
        *static_cast<double *>(lp) = result.val();
        if (!gradient)
            return;
        result.grad();
        Eigen::VectorXd::Map(static_cast<double *>(gradient), dim) = point.adj();
    });
}

/* What Stan wrote before a fault is kept. The rest is NaN. */
void write_values(mc_stan_call *call, const void *position, Generator generator, void *values,
                  mc_stan_block block)
{
    const Instance &self = *static_cast<const Instance *>(call->instance);
    Eigen::VectorXd written;
    attempt(call, [&](const Instance &) {
        Eigen::VectorXd point = Eigen::VectorXd::Map(static_cast<const double *>(position),
                                                     self.program.num_params_r__);
        self.program.write_array(generator, point, written, true, block == MC_STAN_GENERATED,
                                 &Printed::stream());
    });
    if (self.lacks_parameters())
        *static_cast<double *>(values) = *static_cast<const double *>(position);
    for (Eigen::Index i = 0; i < written.size(); i++)
        static_cast<double *>(values)[self.columns[i]] = written[i];
}

void constrain(mc_stan_call *call, const void *position, void *values)
{
    write_values(call, position, {}, values, MC_STAN_TRANSFORMED);
}

void generate(mc_stan_call *call, const void *position, mc_rng rng, void *values)
{
    write_values(call, position, {rng}, values, MC_STAN_GENERATED);
}

void unconstrain(mc_stan_call *call, const void *values, void *position)
{
    attempt(call, [=](const Instance &self) {
        Eigen::VectorXd given(self.parameter_values), point;
        for (Eigen::Index i = 0; i < given.size(); i++)
            given[i] = static_cast<const double *>(values)[self.columns[i]];
        self.program.unconstrain_array(given, point, &Printed::stream());
        if (self.lacks_parameters())
            point = Eigen::VectorXd::Map(static_cast<const double *>(values), 1);
        std::copy_n(point.data(), point.size(), static_cast<double *>(position));
    });
}

mc_plugin describe_plugin()
{
    static const mc_stan_program program = {MC_BACKEND, MC_RANDOM_DATA, MC_NORMALISED,
                                            setup,      release,        density,
                                            constrain,  generate,       unconstrain};
    mc_plugin plugin = {};
    plugin.pointwise = true;
    plugin.stan = &program;
    return plugin;
}

} // namespace

#pragma GCC visibility push(default)
extern "C" const mc_export mc_plugin_portable = {MC_ABI_VERSION, describe_plugin};
extern "C" const uint64_t mc_model_hash = MC_MODEL_HASH;
