/* The sum is cut into parts by the shape alone, and the parts are added in order, so every layout
 * gives the same bits. */
#include "reduce/covariance.h"

#include "base/size.h"
#include "base/tasks.h"
#include "parallel/ranks.h"
#include "reduce/products.h"

enum { TILE = 128, TILE_VALUES = 1 << 15, PART_VALUES = 1 << 18 };

/* Small matrices are summed in more parts, for more ranks. */
enum { MOST_LARGE_PARTS = 16, MOST_CELLS = 1 << 14 };

struct products {
    const struct mc_point *point;
    const struct mc_product_kernel *kernel;
    size_t columns;
    bool of_chains;
    size_t tiles, parts; /* of the columns and of the chains */
    size_t rows;         /* draws that are read at once */
    size_t part_size;
    double *sums;    /* [part]: the matrices on and above the diagonal, one after the other */
    double *buffers; /* [worker][4][TILE_VALUES] */
};

/* Some columns of some chains. */
struct tile {
    struct mc_range columns;
    double *values;     /* [column][chain][draw], centred */
    double *chain_sums; /* [column][chain], so far */
};

static double centre_and_sum(double *values, size_t count, double mean)
{
    enum { WAYS = 8 };
    double sums[WAYS] = {0};
    size_t i = 0;
    for (; i + WAYS <= count; i += WAYS)
        for (size_t way = 0; way < WAYS; way++)
            sums[way] += values[i + way] -= mean;
    for (; i < count; i++)
        sums[0] += values[i] -= mean;
    for (size_t way = 1; way < WAYS; way++)
        sums[0] += sums[way];
    return sums[0];
}

static int read_tile(const struct mc_point *point, struct mc_block_request block,
                     const struct tile *tile, struct mc_error *err)
{
    block.columns = tile->columns;
    MC_TRY(mc_read_block(point->step, &block, tile->values, err));
    for (size_t i = 0; i < block.columns.count * block.chains.count; i++) {
        double mean = point->variables[block.columns.first + i / block.chains.count].mean;
        double sum = centre_and_sum(tile->values + i * block.draws.count, block.draws.count, mean);
        tile->chain_sums[i] = block.draws.first ? tile->chain_sums[i] + sum : sum;
    }
    return MC_OK;
}

static int add_chains(const struct products *job, const struct tile *down,
                      const struct tile *across, struct mc_range chains, double *sums,
                      struct mc_error *err)
{
    size_t draws = job->point->shape->draws, cells = job->columns * job->columns;
    struct mc_product_block products = {
        .down_count = down->columns.count,
        .across_count = across->columns.count,
        .down = down->values,
        .across = across->values,
        .sums = sums + down->columns.first * job->columns + across->columns.first,
        .stride = job->columns,
    };
    for (size_t draw = 0; draw < draws; draw += job->rows) {
        struct mc_block_request block = {MC_POSTERIOR, .chains = chains,
                                         .draws = {draw, mc_smaller(job->rows, draws - draw)}};
        MC_TRY(read_tile(job->point, block, down, err));
        if (across != down)
            MC_TRY(read_tile(job->point, block, across, err));
        products.rows = chains.count * block.draws.count;
        job->kernel->add(&products);
    }
    if (!job->of_chains)
        return MC_OK;
    products.rows = chains.count;
    products.down = down->chain_sums;
    products.across = across->chain_sums;
    products.sums += cells;
    job->kernel->add(&products);
    for (size_t i = 0; across == down && i < down->columns.count * chains.count; i++)
        sums[2 * cells + down->columns.first + i / chains.count] += down->chain_sums[i];
    return MC_OK;
}

static struct tile tile_of(const struct products *job, size_t index, double *buffer)
{
    return (struct tile){{index * TILE, mc_smaller(TILE, job->columns - index * TILE)},
                         buffer,
                         buffer + TILE_VALUES};
}

static int sum_tile(void *context, size_t index, size_t worker, struct mc_error *err)
{
    const struct products *job = context;
    const struct mc_point_shape *shape = job->point->shape;
    size_t task = mc_rank() + index * mc_rank_count(), part = task % job->parts;
    size_t row = task / job->parts / job->tiles, column = task / job->parts % job->tiles;
    if (row >= job->tiles || column < row)
        return MC_OK;
    double *buffer = job->buffers + worker * 4 * TILE_VALUES;
    struct tile down = tile_of(job, row, buffer),
                across = tile_of(job, column, buffer + (size_t)2 * TILE_VALUES);
    size_t end = (part + 1) * shape->chains / job->parts;
    size_t at_once = mc_larger(1, job->rows / shape->draws);
    for (size_t chain = part * shape->chains / job->parts; chain < end; chain += at_once)
        MC_TRY(add_chains(job, &down, row == column ? &down : &across,
                          (struct mc_range){chain, mc_smaller(at_once, end - chain)},
                          job->sums + part * job->part_size, err));
    return MC_OK;
}

static void add_triangle(const double *upper, size_t n, double *into)
{
    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++)
            into[j * n + i] = into[i * n + j] += upper[i * n + j];
}

int mc_sum_products(const struct mc_point *point, const struct mc_resources *resources,
                    const struct mc_scatter_matrices *into, struct mc_error *err)
{
    size_t columns = into->columns, cells = columns * columns;
    size_t values = point->shape->chains * point->shape->draws * columns;
    size_t most = mc_larger(MOST_LARGE_PARTS, MOST_CELLS / cells);
    size_t parts =
        mc_smaller(mc_smaller(most, point->shape->chains), mc_divide_up(values, PART_VALUES));
    MC_SCOPED_ARENA(scratch);
    struct products job = {
        .point = point,
        .kernel = MC_PICK_VARIANT(struct mc_product_kernel, mc_product_kernel, resources->simd),
        .columns = columns,
        .of_chains = into->of_chains != NULL,
        .tiles = mc_divide_up(columns, TILE),
        .parts = columns > TILE ? 1 : parts,
        .rows = TILE_VALUES / mc_smaller(columns, TILE),
        .part_size = into->of_chains ? 2 * cells + columns : cells,
    };
    size_t tasks = mc_divide_up(job.parts * job.tiles * job.tiles, mc_rank_count());
    size_t threads = mc_smaller(resources->threads, tasks);
    /* A covariance may fill the memory by itself. */
    bool in_place = job.parts == 1 && !job.of_chains;
    job.sums = in_place ? into->total : MC_NEW(&scratch, double, job.parts *job.part_size);
    job.buffers = mc_buffer(&scratch, threads * 4 * TILE_VALUES, sizeof(double));
    MC_TRY(mc_agree(mc_run_tasks(tasks, threads, sum_tile, &job, err), err));
    mc_merge(job.sums, job.parts * job.part_size * sizeof(double));

    for (size_t i = 0; in_place && i < cells; i++)
        job.sums[i] = job.sums[mc_smaller(i, i % columns * columns + i / columns)];
    for (size_t part = 0; !in_place && part < job.parts; part++) {
        const double *sums = job.sums + part * job.part_size;
        add_triangle(sums, columns, into->total);
        if (into->of_chains)
            add_triangle(sums + cells, columns, into->of_chains);
        for (size_t i = 0; into->of_chains && i < columns; i++)
            into->sum[i] += sums[2 * cells + i];
    }
    return MC_OK;
}

int mc_compute_covariance(struct mc_arena *arena, struct mc_point *point,
                          const struct mc_resources *resources, struct mc_error *err)
{
    struct mc_point all = *point; /* the draws that the means are of */
    struct mc_point_shape shape = *point->shape;
    if (point->step->whole) {
        all.step = point->step->whole;
        all.shape = &shape;
        shape.chains = 1;
        shape.draws = all.step->draws;
    }
    size_t columns = shape.columns, draws = shape.chains * shape.draws;
    double *covariance = MC_NEW(arena, double, columns *columns);
    MC_TRY(mc_sum_products(&all, resources,
                           &(struct mc_scatter_matrices){columns, .total = covariance}, err));
    for (size_t i = 0; i < columns * columns; i++)
        covariance[i] /= (double)(draws - 1);
    point->covariance = covariance;
    return MC_OK;
}
