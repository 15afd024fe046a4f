/* A listing as the rows of a tree of scopes, of which some are open. In "encoder.layer.0/dense/MatMul:0" the
 * scopes are encoder, encoder.layer, encoder.layer.0 and encoder.layer.0/dense. */
#ifndef DEBUG_INSPECT_OUTLINE_H
#define DEBUG_INSPECT_OUTLINE_H

#include "debug/inspect/listing.h"

enum { TSTOP_OUTLINE_DEPTH = 32 };

typedef struct {
    size_t max_depth; /* of scopes: 0 for a flat list, or TSTOP_OUTLINE_DEPTH */
    bool is_expanded;
    const tstop_names *toggled; /* the paths of the scopes that are the other way */
} tstop_folding;

typedef struct tstop_outline_row {
    const char *path, *label;        /* the label is the end of the path */
    const tstop_view_tensor *tensor; /* NULL for a scope */
    const struct tstop_outline_row *parent;
    size_t depth, tensor_count;
    const tstop_summary *summary;
    bool is_open;
} tstop_outline_row;

typedef struct {
    tstop_outline_row *rows;
    size_t count;
} tstop_outline;

/* A scope stands where its first tensor would, and one with a single child shares that child's row. The
 * outline lives in `arena`, and borrows from the listing's view. */
TSTOP_MUST_USE tstop_status tstop_outline_make(const tstop_listing *listing, const tstop_folding *folding,
                                               tstop_arena *arena, tstop_outline *out, tstop_error *err);

#endif
