/* What the files that build a graph share: its insides, and control over how new nodes are labelled. */
#ifndef ENGINE_GRAPH_BUILDER_H
#define ENGINE_GRAPH_BUILDER_H

#include "base/arena.h"
#include "base/names.h"
#include "base/text.h"
#include "engine/op.h"

/* What new nodes are part of. While `forward` is set, they take its source line. */
typedef struct {
    tstop_phase phase;
    const tstop_node *forward;
} tstop_graph_role;

/* The current scope is the part of the graph's `scope_text` from `start` to `end`. It ends in a slash. */
typedef struct {
    size_t start, end;
} tstop_scope;

/* One use of shared variables, from tstop_sharing_begin to its end. */
typedef struct tstop_sharing {
    const char *name;
    size_t start; /* in `scope_text`, of the scopes that were opened since */
    const struct tstop_sharing *outer;
} tstop_sharing;

typedef struct {
    const tstop_node *node;
    const tstop_sharing *taken_by; /* of a shared variable: its latest use */
    size_t namesakes;              /* the last suffix given to a node that wanted this one's name */
} tstop_graph_entry;

typedef struct tstop_device_scope {
    const char *device; /* NULL where the pin is lifted */
    const struct tstop_device_scope *outer;
} tstop_device_scope;

struct tstop_graph {
    tstop_graph_options options;
    tstop_error error;
    tstop_arena arena;

    tstop_graph_entry *entries;
    size_t count, capacity;
    tstop_names ids;

    tstop_text scope_text;
    tstop_scope scope, *outer_scopes;
    size_t depth, depth_capacity;

    const tstop_sharing *sharing;
    const tstop_device_scope *device_scope;
    struct tstop_declared_summary *summaries; /* a list; see engine/events/declared.h */

    tstop_graph_role role;
    size_t gradient_count;
    const char *last_file; /* the copy that neighbouring nodes share */
};

static inline bool tstop_graph_failed(const tstop_graph *g) {
    return g->error.status != TSTOP_OK;
}

/* What new nodes are pinned to, or NULL. */
static inline const char *tstop_graph_device(const tstop_graph *g) {
    return g->device_scope ? g->device_scope->device : NULL;
}

/* As tstop_graph_add, but returns the node, for the caller to finish at once. NULL after a failure. */
tstop_node *tstop_graph_append(tstop_graph *g, tstop_source source, const tstop_node_args *args);
/* Whether `value` is a tensor of this graph. If not, fails with "WHAT is ...". */
bool tstop_graph_require_tensor(tstop_graph *g, tstop_source source, tstop_value value, const char *what);
/* Zeroed memory that the graph owns. NULL after a failure, which the graph keeps. */
void *tstop_graph_alloc(tstop_graph *g, size_t count, size_t size);

/* Opens a scope that ignores those around it. tstop_scope_end closes it. */
TSTOP_PRINTF(2, 3) void tstop_scope_begin_at_root(tstop_graph *g, const char *format, ...);
/* The full name, owned by the graph, that the next node to ask for `name` gets. NULL after a failure. */
const char *tstop_graph_unused_name(tstop_graph *g, tstop_source source, const char *name);

/* Adds the updates of the moving averages of each batch norm that `loss` depends on. Returns a list, owned by
 * the graph, of those and then the `*count` given, and sets `*count`. NULL after a failure. */
const tstop_node **tstop_with_statistics(tstop_graph *g, tstop_value loss, const tstop_node *const *updates,
                                         size_t *count);

/* Whether `name` will do for a node or a scope. If not, fails the graph. */
bool tstop_graph_require_name(tstop_graph *g, tstop_source source, const char *name);

/* The variable that an earlier use made where this one is about to make `name`, or else no value. */
tstop_value tstop_shared_variable(tstop_graph *g, tstop_source source, const char *name,
                                  const tstop_type *type);
static inline bool tstop_variable_is_shared(const tstop_graph *g, const tstop_node *variable) {
    return g->entries[variable->id].taken_by != NULL;
}
/* Between them, nodes lie where a new variable does. Only sharing makes that another scope. */
void tstop_variable_home_begin(tstop_graph *g);
void tstop_variable_home_end(tstop_graph *g);

/* An optimiser's variable, named OWNER/NAME, which starts at zero. */
tstop_value tstop_slot_at(tstop_graph *g, tstop_source source, const char *owner, const char *name,
                          const tstop_type *type);
/* Begins a scope that is the root, and returns the name of the one that it left, or `fallback` if that was
 * the root too. So a node can be given the scope's own name. */
const char *tstop_scope_step_outside(tstop_graph *g, const char *fallback);

#endif
