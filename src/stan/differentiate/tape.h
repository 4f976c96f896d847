/* How the reverse sweep gets the values of the forward one.
 * A block with a `prologue` is reversed later than it runs. The prologue opens its reverse, and
 * recomputes values or pops them. Any other block is reversed at its own end, and has them still.
 */
#pragma once

#include "stan/ir/ir.h"

/* The same value, for use in the reverse of its block or of one inside. */
struct ir *recall(struct compilation *c, struct ir *value);
/* Adds a push by `forward`, and returns its pop. */
struct ir *push_and_pop(struct ir_builder *forward, struct ir_builder *reverse, struct ir *value);
