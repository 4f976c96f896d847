/* The sample covariance of all draws of one step size. The sum is cut into parts by the shape
 * alone, and the parts are added in order, so every layout gives the same bits. */
#include "base/size.h"
#include "parallel/ranks.h"
#include "reduce/passes.h"
#include "reduce/products.h"

enum { TILE = 128, TILE_VALUES = 1 << 15, MOST_PARTS = 16, PART_VALUES = 1 << 18 };

struct products {
    const struct mc_point *point;
    const struct mc_product_kernel *kernel;
    size_t tiles, parts; /* of the columns and of the chains */
    size_t rows;         /* draws that are read at once */
    double *sums;        /* [part][column][column], on and above the diagonal */
    double *buffers;     /* [worker][2][TILE_VALUES] */
};

static int read_centred(const struct mc_point *point, const struct mc_block_request *block,
                        double *values, struct mc_error *err)
{
    MC_TRY(mc_read_block(point->step, block, values, err));
    size_t rows = block->chains.count * block->draws.count;
    for (size_t i = 0; i < block->columns.count; i++) {
        double mean = point->variables[block->columns.first + i].mean;
        for (size_t row = 0; row < rows; row++)
            values[i * rows + row] -= mean;
    }
    return MC_OK;
}

static int add_block(const struct products *job, struct mc_block_request block,
                     struct mc_range across, double *buffer, double *sums, struct mc_error *err)
{
    const struct mc_point *point = job->point;
    struct mc_range down = block.columns;
    bool diagonal = down.first == across.first;
    double *other = diagonal ? buffer : buffer + TILE_VALUES;
    MC_TRY(read_centred(point, &block, buffer, err));
    block.columns = across;
    if (!diagonal)
        MC_TRY(read_centred(point, &block, other, err));
    job->kernel->add(&(struct mc_product_block){
        .rows = block.chains.count * block.draws.count,
        .down_count = down.count,
        .across_count = across.count,
        .down = buffer,
        .across = other,
        .sums = sums + down.first * point->shape->columns + across.first,
        .stride = point->shape->columns,
    });
    return MC_OK;
}

static struct mc_range tile_columns(size_t tile, size_t columns)
{
    return (struct mc_range){tile * TILE, mc_smaller(TILE, columns - tile * TILE)};
}

static int sum_tile(void *context, size_t index, size_t worker, struct mc_error *err)
{
    const struct products *job = context;
    const struct mc_point_shape *shape = job->point->shape;
    size_t task = mc_rank() + index * mc_rank_count(), part = task % job->parts;
    size_t down = task / job->parts / job->tiles, across = task / job->parts % job->tiles;
    if (down >= job->tiles || across < down)
        return MC_OK;
    size_t end = (part + 1) * shape->chains / job->parts;
    size_t at_once = mc_larger(1, job->rows / shape->draws);
    for (size_t chain = part * shape->chains / job->parts; chain < end; chain += at_once)
        for (size_t draw = 0; draw < shape->draws; draw += job->rows) {
            struct mc_block_request block = {
                MC_POSTERIOR,
                tile_columns(down, shape->columns),
                {chain, mc_smaller(at_once, end - chain)},
                {draw, mc_smaller(job->rows, shape->draws - draw)},
            };
            MC_TRY(add_block(job, block, tile_columns(across, shape->columns),
                             job->buffers + worker * 2 * TILE_VALUES,
                             job->sums + part * shape->columns * shape->columns, err));
        }
    return MC_OK;
}

int mc_compute_covariance(struct mc_arena *arena, struct mc_point *point,
                          const struct mc_resources *resources, struct mc_error *err)
{
    if (point->step->whole) { /* over the same draws as the means */
        struct mc_point whole = *point;
        struct mc_point_shape shape = *point->shape;
        whole.step = point->step->whole;
        whole.shape = &shape;
        shape.chains = 1;
        shape.draws = whole.step->draws;
        MC_TRY(mc_compute_covariance(arena, &whole, resources, err));
        point->covariance = whole.covariance;
        return MC_OK;
    }
    size_t columns = point->shape->columns, cells = columns * columns;
    size_t total = point->shape->chains * point->shape->draws;
    size_t parts = mc_smaller(mc_smaller(MOST_PARTS, point->shape->chains),
                              mc_divide_up(total * columns, PART_VALUES));
    MC_SCOPED_ARENA(scratch);
    struct products job = {
        .point = point,
        .kernel = MC_PICK_VARIANT(struct mc_product_kernel, mc_product_kernel, resources->simd),
        .tiles = mc_divide_up(columns, TILE),
        .parts = columns > TILE ? 1 : parts,
        .rows = TILE_VALUES / mc_smaller(columns, TILE),
    };
    size_t tasks = mc_divide_up(job.parts * job.tiles * job.tiles, mc_rank_count());
    size_t threads = mc_smaller(resources->threads, tasks);
    double *covariance = MC_NEW(arena, double, cells);
    job.sums = job.parts > 1 ? MC_NEW(&scratch, double, job.parts *cells) : covariance;
    job.buffers = MC_NEW(&scratch, double, threads * 2 * TILE_VALUES);
    MC_TRY(mc_agree(mc_run_tasks(tasks, threads, sum_tile, &job, err), err));
    mc_merge(job.sums, job.parts * cells * sizeof(double));

    for (size_t i = 0; i < columns; i++)
        for (size_t j = i; j < columns; j++) {
            double sum = 0;
            for (size_t part = 0; part < job.parts; part++)
                sum += job.sums[part * cells + i * columns + j];
            covariance[i * columns + j] = covariance[j * columns + i] = sum / (double)(total - 1);
        }
    point->covariance = covariance;
    return MC_OK;
}
