/* The op that a node of a view names. */
#ifndef DEBUG_TRACE_NODE_OP_H
#define DEBUG_TRACE_NODE_OP_H

#include "engine/op.h"
#include "protocol/probe.pb-c.h"

/* Whether the node's op is among `names`, which are separated by spaces. */
bool tstop_op_is(const Tstop__Node *node, const char *names);

/* The engine's op of that name, or NULL. */
const tstop_op *tstop_view_op(const Tstop__Node *node);

#endif
