/* Picks tensors from a view, puts them in order, and prints them as a table. */
#ifndef DEBUG_INSPECT_LISTING_H
#define DEBUG_INSPECT_LISTING_H

#include "debug/inspect/page.h"
#include "debug/trace/view.h"

typedef enum {
    TSTOP_BY_TIME,
    TSTOP_BY_SIZE,
    TSTOP_BY_OP,
    TSTOP_BY_NAME,
    TSTOP_ORDER_COUNT
} tstop_tensor_order;

/* A zeroed query picks every tensor, in the order of execution; in the stepper, those that are
 * computed or injected. The patterns are those of pattern.h. */
typedef struct {
    const bool *passes; /* for each of the view's tensors */
    const Tstop__Node *node;
    const char *node_pattern, *op_pattern, *excluded_node_pattern;
    tstop_tensor_order order;
    bool is_reversed;
} tstop_tensor_query;

typedef struct {
    const tstop_view_tensor **tensors;
    size_t count;
} tstop_listing;

/* The listing lives in `arena`, and borrows from `view`. */
TSTOP_MUST_USE tstop_status tstop_listing_make(const tstop_view *view, const tstop_tensor_query *query,
                                               tstop_arena *arena, tstop_listing *out, tstop_error *err);
/* Names link to print_tensor. The head of each order's column links to its entry in `sort_commands`, unless
 * that is NULL. An empty listing prints nothing. */
void tstop_listing_print(tstop_page *page, const tstop_listing *listing,
                         const char *const sort_commands[TSTOP_ORDER_COUNT]);

#endif
