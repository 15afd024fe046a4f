/* Runs one op at once, on tensors, with no plan. Its bits are those that a plan gives. */
#ifndef ENGINE_EXEC_EAGER_H
#define ENGINE_EXEC_EAGER_H

#include "base/pool.h"
#include "engine/op.h"

/* The node need not be part of a graph: its name, op, input_count and attributes are enough, if the op takes
 * that many inputs. It must compute something, so it is no placeholder, constant or variable.
 *
 * Allocates each of the op's outputs, which the caller releases; after a failure there is nothing to release.
 * `pool` may be NULL. */
TSTOP_MUST_USE tstop_status tstop_eager_run(const tstop_node *node, const tstop_tensor *inputs,
                                            uint64_t random_key, tstop_pool *pool, tstop_tensor *outputs,
                                            tstop_error *err);

#endif
