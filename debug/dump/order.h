/* The order in which a dump takes the tensors. writer.h states it. */
#ifndef DEBUG_DUMP_ORDER_H
#define DEBUG_DUMP_ORDER_H

#include "debug/trace/view.h"

typedef struct {
    size_t position, bytes; /* of a tensor in the view */
    int urgency;
} tstop_dump_turn;

/* One turn for each tensor, or NULL when memory runs out. */
TSTOP_MUST_USE tstop_dump_turn *tstop_dump_order(const tstop_view *view, tstop_arena *arena);

#endif
