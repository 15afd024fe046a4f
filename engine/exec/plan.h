/* A plan: how to compute one set of fetches from feeds of certain shapes, with all the memory that takes.
 *
 * An observed plan runs one node at a time, and gives each tensor memory of its own. A fused plan runs
 * element-wise nodes on the tiles of the node before them, shares memory between tensors whose lives do not
 * overlap, and leaves updates to the commit, which does them in place.
 *
 *     order.c    which nodes, in which order        compute.c   the first phase of a run
 *     plan.c     shapes, views and fusion           updates.c   the second, and the check between them
 *     buffers.c  memory                             cache.c     keeping plans for later runs
 *     recompute.c  one tensor at a time             stepping.c  going through a run again, node by node */
#ifndef ENGINE_EXEC_PLAN_H
#define ENGINE_EXEC_PLAN_H

#include "engine/exec/operation.h"
#include "engine/exec/state.h"
#include "engine/observe.h"

typedef struct {
    const tstop_value *fetches;
    size_t fetch_count;
    const tstop_node *train_op;       /* the one among the fetches, or NULL */
    const tstop_tensor *const *feeds; /* by node id; NULL where there is none */
    bool is_observed;
    bool is_lean; /* node by node as an observed plan, but it reuses memory, and never commits */
} tstop_plan_request;

enum { TSTOP_MAX_DERIVING_INPUTS = 4 };

typedef struct tstop_plan_node tstop_plan_node;
typedef struct tstop_buffer tstop_buffer;

typedef struct tstop_plan_tensor {
    tstop_plan_node *producer;
    tstop_tensor *tensor;              /* among the producer's outputs */
    tstop_gauge *gauge;                /* the same */
    struct tstop_plan_tensor *storage; /* whose bytes it shows: itself, unless it is an alias */
    bool is_fetched;                   /* or is the loss */
    bool is_read;                      /* by a node */

    /* Of a storage. */
    bool is_pinned;  /* it must outlast the compute */
    bool is_checked; /* the check of the updates needs its magnitude */
    bool is_derived; /* its magnitude is cheaper to bound from those of its node's inputs */
    const tstop_plan_node *last_reader;
    tstop_buffer *buffer;
    bool holds_buffer; /* while memory is being assigned */

    /* A bound on the magnitudes, or NaN while none is known: a constant's, or this run's of an update. */
    double bound;
    tstop_tensor scratch; /* of a deferred update, made when bounds first prove nothing */

    /* While the run is stepped through (stepping.c). */
    uint64_t changed_at; /* 0 if it is as the compute left it */
    bool is_injected;
} tstop_plan_tensor;

typedef enum {
    TSTOP_ROLE_GIVEN,    /* nothing to run: a feed, a constant, a variable, or the train op */
    TSTOP_ROLE_ALIAS,    /* a view that shows its input's bytes */
    TSTOP_ROLE_LEADER,   /* runs in its turn */
    TSTOP_ROLE_FOLLOWER, /* runs on a leader's tiles */
    TSTOP_ROLE_DEFERRED, /* an update that is left to the commit */
} tstop_plan_role;

struct tstop_plan_node {
    const tstop_node *node;
    tstop_plan_role role;
    tstop_operation operation;
    tstop_plan_tensor **inputs, *outputs;
    tstop_held *held; /* of a variable, slot or hyperparameter */
    bool is_updated;  /* the same, if the train op changes it */

    tstop_plan_node *leader;          /* of a leader, itself */
    tstop_plan_node *follower, *last; /* the next to run on the leader's tiles; a leader knows the last */

    /* In the current run. */
    bool is_pending; /* a deferred update that has not been computed */
    bool is_ahead;   /* of the stepper, so its outputs are not to be looked at */
    tstop_timing timing;
};

typedef struct {
    tstop_plan_request request; /* without its feeds */
    uint64_t seed;
    size_t count;
    const tstop_node **order;
    tstop_plan_node *nodes;  /* in that order */
    tstop_plan_node **by_id; /* NULL for nodes that are not needed */
    tstop_plan_node **placeholders, **updates;
    size_t placeholder_count, update_count;
    tstop_operation **pending; /* room for the commit's list */
    double *bounds;            /* room for those of any update's inputs and outputs */
    tstop_buffer **buffers;    /* the largest first */
    size_t buffer_count, bytes;
    tstop_arena arena;
} tstop_plan;

/* The fetches and feeds have been checked. The plan borrows `state`. It shares what memory it can with
 * `peer`, unless that is NULL, so a run of either spoils all that the other computed but its fetches. The
 * caller frees `*out`, before or after `peer`. */
TSTOP_MUST_USE tstop_status tstop_plan_new(tstop_state *state, const tstop_plan_request *request,
                                           const tstop_plan *peer, tstop_plan **out, tstop_error *err);
void tstop_plan_free(tstop_plan *plan); /* Accepts NULL. */
/* NULL if the plan does not need it. */
tstop_plan_tensor *tstop_plan_find(const tstop_plan *plan, tstop_value value);

/* Parts of making and freeing one. */
TSTOP_MUST_USE tstop_status tstop_plan_order(tstop_plan *plan, const tstop_state *state, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_plan_assign_buffers(tstop_plan *plan, const tstop_plan *peer,
                                                      tstop_error *err);
void tstop_plan_release_buffers(tstop_plan *plan);

/* Which tensors have their largest magnitude taken while they are in cache. */
typedef enum { TSTOP_GAUGE_NONE, TSTOP_GAUGE_GRADIENTS, TSTOP_GAUGE_ALL } tstop_gauging;

typedef struct {
    const tstop_tensor *const *feeds; /* by node id */
    int64_t step, draw;
    tstop_gauging gauging;
    tstop_tap tap; /* optional */
    tstop_pool *pool;
} tstop_compute_args;

/* Reads the state, and writes only the plan's own memory. */
TSTOP_MUST_USE tstop_status tstop_plan_compute(tstop_plan *plan, const tstop_compute_args *args,
                                               tstop_error *err);
/* The parts of a compute, for one that is to stop on the way. */
void tstop_plan_rewind(tstop_plan *plan, const tstop_compute_args *args);
TSTOP_MUST_USE tstop_status tstop_plan_run_node(tstop_plan_node *planned, tstop_pool *pool, tstop_error *err);
/* After a compute: an upper bound on a tensor's magnitudes, which is finite if and only if they all are. The
 * tensor must be given, pinned or gauged. */
double tstop_plan_bound(tstop_plan_tensor *tensor);
/* After a compute: the first output of an update that is not finite, or no value. */
TSTOP_MUST_USE tstop_status tstop_plan_check_updates(tstop_plan *plan, tstop_pool *pool, tstop_value *bad,
                                                     tstop_error *err);
/* After a compute (clip.c): the gradients' joint norm, and having the updates scale them down to `limit`.
 * That returns whether the scale has changed, and then the updates that are computed already must be redone.
 */
double tstop_plan_gradient_norm(const tstop_plan *plan);
bool tstop_plan_clip(tstop_plan *plan, double limit);
TSTOP_MUST_USE tstop_status tstop_plan_redo_updates(tstop_plan *plan, tstop_pool *pool, tstop_error *err);
/* After a compute, once: changes the state. */
TSTOP_MUST_USE tstop_status tstop_plan_commit(tstop_plan *plan, tstop_pool *pool, tstop_error *err);

/* Room for training and evaluation, each observed or not, and each with a short last batch. */
enum { TSTOP_CACHED_PLANS = 12 };

/* A zeroed one is empty and ready. */
typedef struct {
    tstop_plan *plans[TSTOP_CACHED_PLANS]; /* the most recently used first */
} tstop_plan_cache;

/* Finds the plan or makes it. It is borrowed, and outlasts at least the next call. */
TSTOP_MUST_USE tstop_status tstop_plan_cache_get(tstop_plan_cache *cache, tstop_state *state,
                                                 const tstop_plan_request *request, tstop_plan **out,
                                                 tstop_error *err);
void tstop_plan_cache_release(tstop_plan_cache *cache);

#endif
