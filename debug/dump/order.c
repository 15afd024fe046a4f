#include "debug/dump/order.h"

#include <stdlib.h>

enum { SMALL_BYTES = 64 << 10 };
enum { ORDINARY, VARIABLE, IN_CHAIN, SMALL };

static int compare_turns(const void *left, const void *right) {
    const tstop_dump_turn *a = left, *b = right;
    if (a->urgency != b->urgency) return b->urgency - a->urgency;
    if (a->bytes != b->bytes) return a->bytes < b->bytes ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

tstop_dump_turn *tstop_dump_order(const tstop_view *view, tstop_arena *arena) {
    tstop_dump_turn *turns = tstop_arena_new(arena, tstop_dump_turn, view->tensor_count);
    if (!turns) return NULL;
    for (size_t i = 0; i < view->tensor_count; i++) {
        const tstop_view_tensor *tensor = &view->tensors[i];
        size_t bytes = tstop_view_tensor_bytes(tensor);
        int urgency = tensor->node->role == TSTOP__ROLE__ROLE_VARIABLE ? VARIABLE : ORDINARY;
        if (tensor->node->role == TSTOP__ROLE__ROLE_FEED) urgency = IN_CHAIN;
        turns[i] = (tstop_dump_turn){i, bytes, bytes <= SMALL_BYTES ? SMALL : urgency};
    }
    const Tstop__Incident *incident = view->stop->incident;
    for (size_t i = 0, position; incident && i < incident->n_chain; i++)
        if (tstop_names_get(&view->by_name, incident->chain[i]->tensor, &position) &&
            turns[position].urgency < IN_CHAIN)
            turns[position].urgency = IN_CHAIN;
    qsort(turns, view->tensor_count, sizeof *turns, compare_turns);
    return turns;
}
