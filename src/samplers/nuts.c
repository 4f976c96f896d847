/* The No-U-Turn Sampler (Hoffman and Gelman 2014), with multinomial sampling and the generalised
 * U-turn criterion (Betancourt 2017), which is also applied across the seam of every two subtrees.
 *
 * There is no recursion. The points of a trajectory are numbered as they are made, the start being
 * 0, and finished subtrees wait on a stack that works like a binary counter: level k holds one of
 * 2^k points if bit k of the next number is set. The highest is the tree before the doubling. */
#include "adapt/gradient_warmup.h"
#include "base/size.h"

enum { TREE_DEPTH = MC_HAMILTONIAN_STAT_COUNT, REACHED_MAX_DEPTH };
static const struct mc_draw_stat stats[] = {
    MC_HAMILTONIAN_STATS, {"tree_depth", MC_STAT_INTEGER}, {"reached_max_treedepth", MC_STAT_BOOL}};

/* One coordinate of a subtree's momenta: at its ends, in the order of travel, and summed. */
struct span {
    mc_real first, last, sum;
};

/* One coordinate of a point that may be needed again. */
struct place {
    mc_real position, force;
};

/* Of one vector. The new half is the subtree that is doubling the trajectory. */
struct tree {
    mc_real steps, depth, acceptance_sum;
    mc_real size;         /* in points, once the new half is whole */
    mc_real least_energy; /* weights are relative to this, so that they cannot overflow */
    mc_real old_weight, new_weight;
    mc_real candidate_lp, candidate_energy;
};

struct nuts {
    struct mc_gradient_sampler base;
    size_t levels;
    const double *period; /* the model's */
    struct tree *trees;
    struct span *stack;                /* [vectors][levels][dim] */
    struct span *newest;               /* [dim]: the subtree that ends at the newest point */
    struct place *candidate, *far_end; /* [vectors][dim]; the first is drawn from the new half */
    mc_real *depth_hits;
};

#define SCRATCH(type, count)                                                                       \
    mc_layout_scratch(layout, mc_times(sizeof(type) / sizeof(mc_real), count))

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct nuts *nuts = self;
    mc_warmup_describe(&nuts->base, batch, layout, MC_COUNT(stats), 0);
    nuts->levels = mc_setting_of(batch->options, "max_depth").count;
    nuts->period = batch->model->period;
    nuts->trees = SCRATCH(struct tree, 1);
    nuts->stack = SCRATCH(struct span, nuts->levels * batch->dim);
    nuts->newest = SCRATCH(struct span, batch->dim);
    nuts->candidate = SCRATCH(struct place, batch->dim);
    nuts->far_end = SCRATCH(struct place, batch->dim);
    nuts->depth_hits = mc_layout_report(layout, MC_TOTAL, "depth_hits");
}

MC_INLINE void set(mc_mask lanes, mc_real *to, mc_real value)
{
    *to = mc_select(lanes, value, *to);
}

MC_INLINE void remember(const struct mc_leapfrog *end, size_t v, mc_mask lanes,
                        struct place *places)
{
    for (size_t dim = end->metric.dim, i = v * dim; i < (v + 1) * dim; i++) {
        set(lanes, &places[i].position, end->position[i]);
        set(lanes, &places[i].force, end->force[i]);
    }
}

/* The first doubling always goes forward: the momentum's sign is as random as a direction. */
static void begin(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    const struct nuts *nuts = (struct nuts *)self;
    size_t dim = batch->dim;
    struct tree *tree = &nuts->trees[v];
    set(lanes, &tree->steps, mc_splat(0));
    set(lanes, &tree->depth, mc_splat(0));
    set(lanes, &tree->acceptance_sum, mc_splat(0));
    set(lanes, &tree->size, mc_splat(2));
    set(lanes, &tree->least_energy, self->first_energy[v]);
    set(lanes, &tree->old_weight, mc_splat(1));
    set(lanes, &tree->new_weight, mc_splat(0));
    set(lanes, &batch->stats[v * MC_COUNT(stats) + MC_ENERGY], self->first_energy[v]);
    batch->moved[v] &= ~lanes;
    remember(&self->end, v, lanes, nuts->far_end);
    struct span *lowest = &nuts->stack[v * nuts->levels * dim];
    for (size_t i = 0; i < dim; i++)
        set(lanes, &lowest[i].sum, self->end.momentum[v * dim + i]);
}

/* Returns where the newest point becomes the candidate, by its share of the new half's weight. */
MC_INLINE mc_mask weigh_point(const struct nuts *nuts, size_t v, mc_mask lanes, mc_real uniform)
{
    const struct mc_hamiltonian *self = &nuts->base.hamiltonian;
    struct tree *tree = &nuts->trees[v];
    mc_real energy = mc_leapfrog_energy(&self->end, v);
    tree->acceptance_sum += mc_select(lanes, mc_hamiltonian_chance(self, v), mc_splat(0));

    mc_mask least = energy < tree->least_energy;
    mc_real ratio = mc_exp_of_negative(-mc_abs(energy - tree->least_energy));
    mc_real weight = mc_select(least, mc_splat(1), ratio);
    mc_real shrink = mc_select(least, ratio, mc_splat(1));
    set(least, &tree->least_energy, energy);
    tree->old_weight *= shrink;
    tree->new_weight = mc_fma(tree->new_weight, shrink, weight);

    mc_mask chosen = uniform * tree->new_weight <= weight;
    set(chosen, &tree->candidate_lp, self->end.lp[v]);
    set(chosen, &tree->candidate_energy, energy);
    return chosen;
}

/* Starts the newest subtree from the newest point and, in the lanes of `paired`, the one before,
 * of which level 0 keeps only the sum. Returns where the pair has turned. */
MC_INLINE mc_mask join_points(const mc_real *momentum, struct span *lowest, struct span *newest,
                              size_t dim, mc_mask paired)
{
    mc_real along_first = {0}, along_last = {0};
    for (size_t i = 0; i < dim; i++) {
        mc_real first = lowest[i].sum, sum = first + momentum[i];
        along_first = mc_fma(first, sum, along_first);
        along_last = mc_fma(momentum[i], sum, along_last);
        newest[i].first = first;
        newest[i].sum = sum;
        lowest[i].sum = momentum[i];
    }
    return paired & ((along_first <= 0) | (along_last <= 0));
}

/* Puts the subtree that came before in front of the newest. Returns where the whole has turned, or
 * either part together with the nearest point of the other. */
MC_INLINE mc_mask join_subtrees(const mc_real *momentum, const struct span *before,
                                struct span *newest, size_t dim, mc_mask lanes)
{
    mc_real along[6] = {0};
    for (size_t i = 0; i < dim; i++) {
        struct span a = before[i], b = {newest[i].first, momentum[i], newest[i].sum};
        mc_real whole = a.sum + b.sum, front = a.sum + b.first, back = a.last + b.sum;
        along[0] = mc_fma(a.first, whole, along[0]);
        along[1] = mc_fma(b.last, whole, along[1]);
        along[2] = mc_fma(a.first, front, along[2]);
        along[3] = mc_fma(b.first, front, along[3]);
        along[4] = mc_fma(a.last, back, along[4]);
        along[5] = mc_fma(b.last, back, along[5]);
        newest[i].first = mc_select(lanes, a.first, b.first);
        newest[i].sum = whole;
    }
    mc_real least = mc_min(mc_min(along[0], along[1]), mc_min(along[2], along[3]));
    return lanes & (mc_min(least, mc_min(along[4], along[5])) <= 0);
}

MC_INLINE void push(const mc_real *momentum, const struct span *newest, struct span *level,
                    size_t dim, mc_mask lanes, mc_mask reversed)
{
    for (size_t i = 0; i < dim; i++) {
        set(lanes, &level[i].first, mc_select(reversed, momentum[i], newest[i].first));
        set(lanes, &level[i].last, mc_select(reversed, newest[i].first, momentum[i]));
        set(lanes, &level[i].sum, newest[i].sum);
    }
}

/* A trajectory that goes round a circle need never turn, so a full circuit of the newest subtree
 * counts as a turn. Like the other criteria, that does not depend on where the subtree was begun.
 */
static mc_mask has_circled(const struct nuts *nuts, size_t v)
{
    const struct mc_leapfrog *end = &nuts->base.hamiltonian.end;
    mc_mask circled = {0};
    for (size_t dim = end->metric.dim, i = 0; i < dim; i++)
        if (nuts->period[i] > 0)
            circled |= mc_abs(end->step[v] * end->metric.scale[v * dim + i] * nuts->newest[i].sum) >
                       nuts->period[i];
    return circled;
}

struct turns {
    mc_mask inside, whole; /* within the new half, and of the doubled trajectory */
};

/* Adds the newest point to the stack. A trajectory that is whole and will grow at its other end
 * next is stored `reversed`. */
MC_INLINE struct turns count_point(const struct nuts *nuts, size_t v, mc_mask lanes,
                                   mc_mask reversed)
{
    size_t dim = nuts->base.hamiltonian.end.metric.dim;
    const mc_real *momentum = &nuts->base.hamiltonian.end.momentum[v * dim];
    struct span *level = &nuts->stack[v * nuts->levels * dim];
    mc_bits number = (mc_bits)(nuts->trees[v].steps + 0x1p52) & UINT32_MAX;
    struct turns turns = {0};
    lanes &= (number & 1) != 0;
    if (!mc_any(lanes)) {
        for (size_t i = 0; i < dim; i++)
            level[i].sum = momentum[i];
        return turns;
    }
    mc_mask turned = join_points(momentum, level, nuts->newest, dim, lanes);
    for (size_t k = 1;; k++) {
        if (nuts->period)
            turned |= lanes & has_circled(nuts, v);
        number >>= 1;
        turns.whole |= turned & (number == 0);
        turns.inside |= turned & (number != 0);
        lanes &= ~turned;
        if (k == nuts->levels || !mc_any(lanes))
            return turns;
        level += dim;
        mc_mask occupied = (number & 1) != 0;
        if (mc_any(lanes & ~occupied))
            push(momentum, nuts->newest, level, dim, lanes & ~occupied, reversed);
        lanes &= occupied;
        if (!mc_any(lanes))
            return turns;
        turned = join_subtrees(momentum, level, nuts->newest, dim, lanes);
    }
}

/* The chain moves to the candidate with the ratio of the halves' weights, which favours far points.
 */
MC_INLINE void adopt_new_half(const struct nuts *nuts, struct mc_batch *batch, size_t v,
                              mc_mask lanes, mc_real uniform)
{
    struct tree *tree = &nuts->trees[v];
    mc_mask moved = lanes & (uniform * tree->old_weight < tree->new_weight);
    for (size_t dim = batch->dim, i = v * dim; i < (v + 1) * dim; i++) {
        set(moved, &batch->position[i], nuts->candidate[i].position);
        set(moved, &nuts->base.hamiltonian.force[i], nuts->candidate[i].force);
    }
    set(moved, &batch->lp[v], tree->candidate_lp);
    set(moved, &batch->stats[v * MC_COUNT(stats) + MC_ENERGY], tree->candidate_energy);
    batch->moved[v] |= moved;
    set(lanes, &tree->old_weight, tree->old_weight + tree->new_weight);
    set(lanes, &tree->new_weight, mc_splat(0));
    set(lanes, &tree->size, 2 * tree->size);
    tree->depth += mc_indicator(lanes);
}

MC_INLINE void change_ends(const struct nuts *nuts, size_t v, mc_mask lanes)
{
    const struct mc_leapfrog *end = &nuts->base.hamiltonian.end;
    for (size_t dim = end->metric.dim, i = 0, at = v * dim; i < dim; i++, at++) {
        struct place far = nuts->far_end[at];
        set(lanes, &nuts->far_end[at].position, end->position[at]);
        set(lanes, &nuts->far_end[at].force, end->force[at]);
        set(lanes, &end->position[at], far.position);
        set(lanes, &end->force[at], far.force);
        set(lanes, &end->momentum[at], nuts->newest[i].first);
    }
    set(lanes, &end->step[v], -end->step[v]);
}

static mc_mask extend(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    const struct nuts *nuts = (struct nuts *)self;
    struct tree *tree = &nuts->trees[v];
    struct mc_random stream = batch->random[v];
    mc_bits for_point = mc_random_bits(&stream), for_half = mc_random_bits(&stream);
    mc_random_keep(&batch->random[v], &stream, lanes);

    tree->steps += 1;
    mc_mask sound = lanes & ~mc_hamiltonian_lost(self, v), doubled = tree->steps + 1 == tree->size;
    mc_mask reversed = doubled & ((for_half >> 11 & 1) != 0); /* a bit that the uniform leaves */
    mc_mask chosen = weigh_point(nuts, v, sound, mc_uniform_of_bits(for_point));
    struct turns turns = count_point(nuts, v, sound, reversed);
    remember(&self->end, v, chosen, nuts->candidate); /* late, since it waits for an exp */
    sound &= ~turns.inside;
    doubled &= sound;
    mc_mask going = sound & ~turns.whole;
    mc_mask cut = going & doubled &
                  ((tree->depth + 1 >= (double)nuts->levels) | (tree->steps >= self->step_limit));
    going &= ~cut;
    if (mc_any(doubled))
        adopt_new_half(nuts, batch, v, doubled, mc_uniform_of_bits(for_half));
    if (mc_any(going & reversed))
        change_ends(nuts, v, going & reversed);

    mc_mask finished = lanes & ~going;
    if (mc_any(finished)) {
        mc_real *stat = &batch->stats[v * MC_COUNT(stats)];
        batch->acceptance[v] = stat[MC_ACCEPTANCE_RATE] = tree->acceptance_sum / tree->steps;
        stat[MC_N_STEPS] = tree->steps;
        stat[TREE_DEPTH] = tree->depth;
        stat[REACHED_MAX_DEPTH] = mc_indicator(cut);
        nuts->depth_hits[v] += mc_indicator(cut);
        mc_hamiltonian_note_divergence(self, batch, v, finished);
    }
    return finished;
}

static void advance(void *self, struct mc_batch *batch, uint64_t count)
{
    /* Lanes in phase join their larger subtrees in the same pass. */
    struct mc_trajectory_rule rule = {.begin = begin, .extend = extend, .keeps_beat = true};
    mc_warmup_advance(&((struct nuts *)self)->base.warmup, batch, count, rule);
}

// clang-format off
static const struct mc_setting settings[] = {
    {"max_depth", "N", "A trajectory has fewer than 2^N leapfrog steps.",
     MC_SETTING_COUNT, .least = 1, .most = 30, .fallback = "10"},
    MC_METRIC_SETTING,
    {"warmup", .fallback = "1000"},
    {"draws", .fallback = "2000"},
    {0},
};
// clang-format on

const struct mc_sampler MC_VARIANT(mc_sampler_nuts) = {
    .name = "nuts",
    .summary = "the No-U-Turn Sampler, which finds each trajectory's length itself",
    .version = 4,
    .vectors = 1, /* step sizes differ in cost, and small batches keep all threads busy */
    .self_size = sizeof(struct nuts),
    .uses_gradient = true,
    .long_moves = true,
    .stats = stats,
    .stat_count = MC_COUNT(stats),
    .prepare = mc_warmup_prepare,
    .settings = settings,
    .describe = describe,
    .start = mc_warmup_start,
    .advance = advance,
};
