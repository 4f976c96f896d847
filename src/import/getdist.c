/* GetDist's form, as CosmoMC, MontePython and Cobaya write it: ROOT_1.txt or ROOT.1.txt has a row
 * for each move, with its weight, minus the log posterior, and the parameters. Their names are in
 * ROOT.paramnames, or in Cobaya's header. */
#include "base/path.h"
#include "base/size.h"
#include "base/text.h"
#include "import/text/columns.h"
#include "input/file.h"
#include "input/yaml.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEADING = 2 };

/* Returns the length of ROOT, and the chain's number or else 1. */
static int root_of(const char *path, int64_t *number)
{
    const char *end = mc_extension_of(path), *digits;
    end = *end ? end : path + strlen(path);
    for (digits = end; digits > path && isdigit((unsigned char)digits[-1]);)
        digits--;
    bool numbered = digits < end && digits > path && strchr("_.", digits[-1]);
    *number = numbered ? strtoll(digits, NULL, 10) : 1;
    return (int)((numbered ? digits - 1 : end) - path);
}

/* NULL if there is none. */
static const char *file_beside(const struct mc_input *input, const char *ending)
{
    const char *path = input->source->path;
    int64_t number;
    int roots[] = {(int)(strlen(path) - strlen(mc_extension_of(path))), root_of(path, &number)};
    for (size_t i = 0; i < MC_COUNT(roots); i++) {
        const char *names = mc_sprintf(input->scratch, "%.*s%s", roots[i], path, ending);
        if (access(names, F_OK) == 0)
            return names;
    }
    return NULL;
}

static bool has_own_names(const struct mc_table *table)
{
    return mc_find_column(table, "weight") == 0 && mc_find_column(table, "minuslogpost") == 1 &&
           !mc_names_chains(table);
}

static bool recognises(const struct mc_input *input)
{
    const struct mc_table *table = &input->text->table;
    bool may_be =
        !table->names || (mc_has_extension(table->path, ".txt") && !mc_names_chains(table));
    return has_own_names(table) || (may_be && file_beside(input, ".paramnames"));
}

/* Each line has a name, with a star if it is derived, and then a label. */
static int read_names(const struct mc_input *input, bool *derived)
{
    struct mc_table *table = &input->text->table;
    const char *path = file_beside(input, ".paramnames");
    struct mc_span text;
    MC_TRY(mc_read_text(input->scratch, path, "list of names", MC_MAX_DATA_BYTES, &text,
                        input->opener->err));
    table->names = MC_NEW(input->scratch, const char *, table->columns + LEADING);
    table->names[0] = "weight";
    table->names[1] = "minuslogpost";
    size_t count = LEADING;
    char *rest = mc_span_copy(input->scratch, text);
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        line += strspn(line, " \t");
        size_t length = strcspn(line, "* \t");
        if (length == 0 || *line == '#' || count++ >= table->columns)
            continue;
        derived[count - 1] = line[length] == '*';
        line[length] = '\0';
        table->names[count - 1] = line;
    }
    if (count == table->columns)
        return MC_OK;
    return mc_fail(input->opener->err, MC_BAD_INPUT,
                   "%s has %zu columns, but the %zu names in %s, a weight and a log posterior make "
                   "%zu",
                   table->path, table->columns, count - LEADING, path, count);
}

static const struct mc_node *child(const struct mc_node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == MC_NODE_MAP && i < map->count; i++)
        if (strcmp(map->children[i].key, key) == 0)
            return &map->children[i];
    return NULL;
}

/* Cobaya samples the parameters that have a prior in ROOT.updated.yaml. Without that, only the
 * parts of the posterior are known to be derived. Returns the temperature that it states. */
static double read_cobaya_settings(const struct mc_input *input, bool *derived)
{
    const struct mc_table *table = &input->text->table;
    const char *path = file_beside(input, ".updated.yaml");
    struct mc_span text;
    struct mc_node root = {0};
    struct mc_error err;
    if (path && (mc_read_text(input->scratch, path, "settings", MC_MAX_CONFIG_BYTES, &text, &err) ||
                 mc_yaml_parse(input->scratch, path, text, &root, &err))) {
        mc_note("%s; so nothing tells which parameters are derived", err.message);
        root = (struct mc_node){0};
    }
    for (size_t i = 0; i < table->columns; i++) {
        const char *name = table->names[i];
        const struct mc_node *parameter = child(child(&root, "params"), name);
        derived[i] = (parameter && !child(parameter, "prior")) ||
                     mc_has_word("minuslogprior chi2", name) ||
                     mc_starts_with(name, "minuslogprior__") || mc_starts_with(name, "chi2__");
    }
    const struct mc_node *heat = child(child(child(&root, "sampler"), "mcmc"), "temperature");
    /* Cobaya's post-processing cools a chain. */
    return heat && heat->text && !child(&root, "post") ? strtod(heat->text, NULL) : 1;
}

/* Cobaya divides the log posterior by the temperature, but not its parts. So they tell of a chain
 * that lacks its settings, or has been cooled since. */
static double temperature_of(const struct mc_table *table, double stated)
{
    size_t columns[] = {1, mc_find_column(table, "minuslogprior"), mc_find_column(table, "chi2")};
    double x[MC_COUNT(columns)][MC_SAMPLED_ROWS], posts = 0, parts = 0, products = 0;
    size_t rows = MC_SAMPLED_ROWS;
    for (size_t i = 0; i < MC_COUNT(columns); i++) {
        if (columns[i] == MC_NO_SLOT)
            return stated;
        rows = mc_smaller(rows, mc_sample_column(table, columns[i], x[i]));
    }
    for (size_t row = 0; row < rows; row++) {
        double post = x[0][row], sum = x[1][row] + x[2][row] / 2;
        posts += post * post;
        parts += sum * sum;
        products += post * sum;
    }
    bool proportional = products * products > (1 - 1e-10) * posts * parts;
    return proportional ? products / posts : stated;
}

static int read_getdist(const struct mc_input *input)
{
    const struct mc_table *table = &input->text->table;
    bool *derived = MC_NEW(input->scratch, bool, table->columns);
    double temperature = 1;
    if (has_own_names(table))
        temperature = read_cobaya_settings(input, derived);
    else
        MC_TRY(read_names(input, derived));
    temperature = temperature_of(table, temperature);
    if (temperature > 0 && fabs(temperature - 1) > 1e-3)
        return mc_fail(input->opener->err, MC_BAD_INPUT,
                       "%s was sampled at temperature %.4g, so its draws are not of the posterior; "
                       "cool it first, with Cobaya's post or GetDist's cool",
                       table->path, temperature);
    double weights[MC_SAMPLED_ROWS];
    struct mc_csv start = table->rows;
    if (mc_csv_next_row(&start) && mc_sample_column(table, 0, weights) == 0)
        return mc_fail(input->opener->err, MC_BAD_INPUT,
                       "%s, line %zu does not begin with a weight", table->path, start.line);
    struct mc_text_rows rows = mc_empty_rows(input->scratch, input->text->table.columns);
    MC_TRY(mc_read_wide(input, derived, &rows));
    mc_locate_wide(input, &rows, 0, 1);
    root_of(table->path, &input->source->chains->number);
    return MC_OK;
}

static const char *companion(const char *path)
{
    static const char endings[] = ".paramnames .ranges .covmat .bestfit .progress .checkpoint "
                                  ".yaml .ini .inputparams .param .locked .dill_pickle "
                                  ".py_mcsamples .converge_stat .chk";
    return mc_has_word(endings, mc_extension_of(path)) ? "a file of settings, names or progress"
                                                       : NULL;
}

const struct mc_file_format mc_getdist_format = {
    .recognises = recognises, .read = read_getdist, .companion = companion};
