/* Rewrites that keep a function's results, but for rounding. */
#pragma once

#include "stan/ir/ir.h"

/* Readies a function that has just been lowered. On lanes, its control flow then depends on data
 * alone. */
void simplify(struct compilation *c, struct ir_function *f);
/* Tidies what differentiation added, and completes the target. */
void simplify_gradient(struct compilation *c, struct ir_function *f);

/* The steps of those. Each needs a fresh ir_survey, and those that return bool say if they did
 * anything. */

/* Folds constants, shares equal values, forwards stores, and moves what it can out of loops. */
void rewrite(struct compilation *c, struct ir_function *f);
/* Turns branches on parameters into selections. */
void apply_masks(struct compilation *c, struct ir_function *f);
/* Joins a loop to the one that uses its results. */
bool fuse_loops(struct ir_function *f);
/* Turns an array into scalars if each of its indices is fixed. */
bool contract_arrays(struct compilation *c, struct ir_function *f);
/* Computes a costly function of an array's elements once, where loops would come back to them. */
void tabulate(struct compilation *c, struct ir_function *f);
/* Lets the terms of a sum that ends in the target go straight there. */
bool redirect_sums(struct compilation *c, struct ir_function *f);
/* Whether an index follows the loop's own, without going through an array. */
bool moves_with(const struct ir *index, const struct ir *loop);
/* Replaces the rows of a linear model's sum of squares by their sufficient statistics. */
void compress_squares(struct compilation *c, struct ir_function *f);
