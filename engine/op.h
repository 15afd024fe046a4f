/* What an op is: shape rule, kernel, gradient, and the reasons it can go non-finite. Each lives in one file
 * under ops/, and one line of ops/ops.def registers it. Semantics are ONNX's. */
#ifndef ENGINE_OP_H
#define ENGINE_OP_H

#include "engine/node.h"

enum { TSTOP_MAX_ELEMENTWISE_INPUTS = 4 };
#define TSTOP_ALL_BUT_THE_FIRST SIZE_MAX

/* One use of an op. A shape rule sees only the inputs' types. While the graph is built those may hold
 * TSTOP_ANY; the rule runs again with the real ones before any kernel does. */
typedef struct {
    const tstop_node *node;
    const tstop_tensor *inputs;
    const tstop_tensor *outputs;
    uint64_t random_key; /* from the seed, the step and the node's name */
    int64_t step;
    bool is_training; /* whether the run fetches a train op */
    double clip;      /* for an update: the most that its gradient is scaled by, or 0 for no limit */
} tstop_call;

/* Part of a tensor: `rows` stretches of `length` elements, `stride` apart, from the position `first`. */
typedef struct {
    size_t first, length, rows, stride;
} tstop_tile;

/* out[i] = f(in[0][i], in[1][i], ...), where the engine has done the broadcasting. An element's bits must not
 * depend on `count` or on its place in the stretch. `out` may be one of the inputs. */
typedef void tstop_map_kernel(const tstop_node *node, void *out, const void *const *in, size_t count);

/* Writes one tile of the outputs. Tiles run in any order, on any thread. It fails only on bad data, such as
 * an index out of range, and the engine adds the node's name and line. */
typedef tstop_status tstop_tile_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err);

/* Why an element whose inputs were finite is not. Both are NULL if the op knows no reason. */
typedef struct {
    const char *cause;  /* completes "NODE ...": "took the log of 0" */
    const char *remedy; /* a sentence without its full stop: "Use log_softmax, or add a small epsilon" */
} tstop_reason;

struct tstop_op {
    const char *name;
    size_t min_inputs, max_inputs, outputs;
    /* So many of the last inputs, or TSTOP_ALL_BUT_THE_FIRST, are read only for their shapes. They carry no
     * gradient and no fault. */
    size_t shape_inputs;
    /* The output holds the first input's bytes, unmoved, so it needs no kernel: Identity, Reshape. */
    bool is_view;
    /* The same holds whenever the output has as many elements as that input, as it has where an open
     * dimension turns out not to be broadcast: SumLike, ExpandLike. */
    bool may_be_view;
    /* Only such an op is given a random key. */
    bool is_random;
    bool applies_gradient; /* an optimiser's update, whose inputs are as ops/update.h tells */

    /* A message completes "FILE:LINE: NODE ...": "cannot multiply (100, 500) by (784, 10): ...". */
    tstop_status (*shape)(const tstop_call *call, tstop_type *outputs, tstop_error *err);

    /* An element-wise op has `map`, indexed by the dtype of its last input. */
    tstop_map_kernel *map[TSTOP_DTYPE_LIMIT];

    /* Any other has `kernel`, and cuts its first output into tiles by its shapes alone, never by the number
     * of threads. Without `tile_count` and `tile`, the whole output is one tile. */
    tstop_tile_kernel *kernel;
    size_t (*tile_count)(const tstop_call *call);
    tstop_tile (*tile)(const tstop_call *call, size_t index);
    /* The length of each tile, for an op whose tiles are plain stretches: see TSTOP_STRETCHES. */
    size_t (*stretch)(const tstop_call *call);

    /* Sets dx[i] for each input i that is `wanted`, from ordinary nodes. The engine has set their scope, and
     * sums away broadcasting for element-wise ops. NULL means that no gradient flows through the op. */
    void (*gradient)(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                     tstop_value *dx);

    /* An element-wise op is given the inputs of one bad element. Any other is given NULL. */
    tstop_reason (*reason)(const double *inputs);

    /* From a finite upper bound on each input's magnitude, sets such bounds for the outputs, or returns false
     * if they may not be finite. It spares the guard a look at an update, or at a gradient much larger than
     * the op's inputs. */
    bool (*bound)(const tstop_call *call, const double *inputs, double *outputs);
};

static inline bool tstop_op_is_elementwise(const tstop_op *op) {
    for (size_t dtype = 0; dtype < TSTOP_DTYPE_LIMIT; dtype++)
        if (op->map[dtype]) return true;
    return false;
}

/* Fails with the nearest name. */
TSTOP_MUST_USE tstop_status tstop_op_find(const char *name, const tstop_op **out, tstop_error *err);
/* Every registered op. */
const tstop_op *const *tstop_ops(size_t *count);

#define TSTOP_OP(name) extern const tstop_op tstop_op_##name;
#include "engine/ops/ops.def"
#undef TSTOP_OP

#endif
