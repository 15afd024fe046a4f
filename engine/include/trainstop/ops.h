/* <trainstop/ops.h>: the ops and layers that a graph is built from.
 *
 *     tstop_value hidden = tstop_dense(g, image, .name = "hidden", .units = 500, .activation = TSTOP_RELU);
 *     tstop_value logits = tstop_dense(g, hidden, .name = "output", .units = 10);
 *     tstop_value loss = tstop_mean(g, tstop_softmax_cross_entropy(g, logits, label));
 *     tstop_value totals = tstop_sum(g, logits, .axes = TSTOP_AXES(1), .keepdims = true);
 *
 * Semantics are ONNX's. Shapes broadcast as in NumPy, but dtypes must match: use tstop_cast. A negative axis
 * counts from the last. Each macro hands its own line to a function of the same name with _at. Errors stick
 * to the graph, which owns every node; one thread builds it. */
#ifndef TRAINSTOP_OPS_H
#define TRAINSTOP_OPS_H

#include <trainstop/graph.h>

typedef tstop_value tstop_unary_builder(tstop_graph *g, tstop_source source, tstop_value x);
typedef tstop_value tstop_binary_builder(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b);

/* Arithmetic, on any dtype but bool. NaN always propagates. Integers wrap around; their quotients round
 * towards zero, and are 0 for a divisor of 0. */
#define tstop_add(g, a, b) tstop_add_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_add_at;
#define tstop_sub(g, a, b) tstop_sub_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_sub_at;
#define tstop_mul(g, a, b) tstop_mul_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_mul_at;
#define tstop_div(g, a, b) tstop_div_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_div_at;
#define tstop_pow(g, a, b) tstop_pow_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_pow_at;
#define tstop_maximum(g, a, b) tstop_maximum_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_maximum_at;
#define tstop_minimum(g, a, b) tstop_minimum_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_minimum_at;
#define tstop_neg(g, x) tstop_neg_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_neg_at;
#define tstop_abs(g, x) tstop_abs_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_abs_at;
#define tstop_sign(g, x) tstop_sign_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_sign_at;
#define tstop_relu(g, x) tstop_relu_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_relu_at;

/* On floats. */
#define tstop_exp(g, x) tstop_exp_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_exp_at;
#define tstop_log(g, x) tstop_log_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_log_at;
#define tstop_sqrt(g, x) tstop_sqrt_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_sqrt_at;
#define tstop_tanh(g, x) tstop_tanh_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_tanh_at;
#define tstop_sigmoid(g, x) tstop_sigmoid_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_sigmoid_at;

/* Comparisons give bool. */
#define tstop_equal(g, a, b) tstop_equal_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_equal_at;
#define tstop_not_equal(g, a, b) tstop_not_equal_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_not_equal_at;
#define tstop_less(g, a, b) tstop_less_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_less_at;
#define tstop_less_equal(g, a, b) tstop_less_equal_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_less_equal_at;
#define tstop_greater(g, a, b) tstop_greater_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_greater_at;
#define tstop_greater_equal(g, a, b) tstop_greater_equal_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_greater_equal_at;

/* On bool. */
#define tstop_and(g, a, b) tstop_and_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_and_at;
#define tstop_or(g, a, b) tstop_or_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_or_at;
#define tstop_not(g, x) tstop_not_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_not_at;

/* `a` where the condition holds, else `b`. */
#define tstop_where(g, condition, a, b) tstop_where_at((g), TSTOP_HERE, (condition), (a), (b))
tstop_value tstop_where_at(tstop_graph *g, tstop_source source, tstop_value condition, tstop_value a,
                           tstop_value b);

/* A float becomes the nearest integer towards zero that the dtype holds, and NaN becomes 0. */
#define tstop_cast(g, x, dtype) tstop_cast_at((g), TSTOP_HERE, (x), (dtype))
tstop_value tstop_cast_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_dtype dtype);

#define tstop_identity(g, x) tstop_identity_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_identity_at;

/* One dimension may be TSTOP_ANY, and takes what is left. */
#define tstop_reshape(g, x, shape) tstop_reshape_at((g), TSTOP_HERE, (x), (shape))
tstop_value tstop_reshape_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_shape shape);

typedef struct {
    size_t count;
    int64_t items[TSTOP_MAX_RANK];
} tstop_axes;

#define TSTOP_AXES(...) ((tstop_axes){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
#define TSTOP_ALL_AXES ((tstop_axes){0})

/* Adds dimensions of 1, which become these axes of the result. */
#define tstop_unsqueeze(g, x, axes) tstop_unsqueeze_at((g), TSTOP_HERE, (x), (axes))
tstop_value tstop_unsqueeze_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_axes axes);

/* Drops these axes, whose sizes must be 1. */
#define tstop_squeeze(g, x, axes) tstop_squeeze_at((g), TSTOP_HERE, (x), (axes))
tstop_value tstop_squeeze_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_axes axes);

/* Python's start:stop:step along one axis. TSTOP_OMITTED stands for a bound that is left out. */
#define TSTOP_OMITTED INT64_MIN
#define tstop_slice_axis(g, x, axis, start, stop, step) \
    tstop_slice_axis_at((g), TSTOP_HERE, (x), (axis), (start), (stop), (step))
tstop_value tstop_slice_axis_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis,
                                int64_t start, int64_t stop, int64_t step);

/* tstop_concat(g, -1, a, b, c) joins them along the last axis. */
enum { TSTOP_MAX_CONCAT = 256 };
#define tstop_concat(g, axis, ...)                                 \
    tstop_concat_at((g), TSTOP_HERE, (tstop_value[]){__VA_ARGS__}, \
                    sizeof((tstop_value[]){__VA_ARGS__}) / sizeof(tstop_value), (axis))
tstop_value tstop_concat_at(tstop_graph *g, tstop_source source, const tstop_value *parts, size_t count,
                            int64_t axis);

/* Axis i of the result is axis order[i] of `x`. TSTOP_ALL_AXES reverses them. */
#define tstop_transpose(g, x, order) tstop_transpose_at((g), TSTOP_HERE, (x), (order))
tstop_value tstop_transpose_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_axes order);

/* As NumPy's matmul: leading axes broadcast, and a vector is taken as a row or a column. */
#define tstop_matmul(g, a, b) tstop_matmul_at((g), TSTOP_HERE, (a), (b))
tstop_binary_builder tstop_matmul_at;

/* tstop_sum(g, x) reduces all axes, and tstop_sum(g, x, .axes = TSTOP_AXES(0, -1)) those given. */
typedef struct {
    tstop_value x;
    tstop_axes axes;
    bool keepdims; /* leaves a dimension of 1 for each axis that is reduced */
} tstop_reduction;
typedef tstop_value tstop_reduction_builder(tstop_graph *g, tstop_source source, const tstop_reduction *args);

#define tstop_sum(g, ...) tstop_sum_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__})
tstop_reduction_builder tstop_sum_at;
#define tstop_mean(g, ...) tstop_mean_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__})
tstop_reduction_builder tstop_mean_at;
#define tstop_max(g, ...) tstop_max_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__})
tstop_reduction_builder tstop_max_at;
#define tstop_min(g, ...) tstop_min_at((g), TSTOP_HERE, &(tstop_reduction){.x = __VA_ARGS__})
tstop_reduction_builder tstop_min_at;

/* The index, as int64, of the first NaN or else the first largest element along an axis. */
#define tstop_argmax(g, x, axis) tstop_argmax_at((g), TSTOP_HERE, (x), (axis), false)
tstop_value tstop_argmax_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis, bool keepdims);

/* Adds a last axis of `depth` floats. An index outside [-depth, depth) gives zeros. */
#define tstop_one_hot(g, indices, depth) \
    tstop_one_hot_at((g), TSTOP_HERE, (indices), (depth), tstop_graph_float_type(g))
tstop_value tstop_one_hot_at(tstop_graph *g, tstop_source source, tstop_value indices, int64_t depth,
                             tstop_dtype dtype);

/* Along the last axis. The functions take any. */
#define tstop_softmax(g, x) tstop_softmax_at((g), TSTOP_HERE, (x), -1)
tstop_value tstop_softmax_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis);
#define tstop_log_softmax(g, x) tstop_log_softmax_at((g), TSTOP_HERE, (x), -1)
tstop_value tstop_log_softmax_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis);

/* One loss for each row of `logits`, whose last axis holds the classes. `labels` are integers, one for each
 * row, or floats of the logits' shape, such as one-hot rows. */
#define tstop_softmax_cross_entropy(g, logits, labels) \
    tstop_softmax_cross_entropy_at((g), TSTOP_HERE, (logits), (labels))
tstop_binary_builder tstop_softmax_cross_entropy_at;

/* These read only the shape of `like`, as each run finds it. They broadcast `x` to that shape, sum away what
 * broadcasting from it would add, and reshape. */
#define tstop_expand_like(g, x, like) tstop_expand_like_at((g), TSTOP_HERE, (x), (like))
tstop_binary_builder tstop_expand_like_at;
#define tstop_sum_like(g, x, like) tstop_sum_like_at((g), TSTOP_HERE, (x), (like))
tstop_binary_builder tstop_sum_like_at;
#define tstop_reshape_like(g, x, like) tstop_reshape_like_at((g), TSTOP_HERE, (x), (like))
tstop_binary_builder tstop_reshape_like_at;

/* New tensors, whose shapes hold no TSTOP_ANY. Random ones are drawn anew at each step. */
#define tstop_fill(g, dtype, shape, number) tstop_fill_at((g), TSTOP_HERE, (dtype), (shape), (number))
tstop_value tstop_fill_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, tstop_shape shape,
                          double number);
#define tstop_uniform(g, dtype, shape, low, high) \
    tstop_uniform_at((g), TSTOP_HERE, (dtype), (shape), (low), (high))
tstop_value tstop_uniform_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, tstop_shape shape,
                             double low, double high);
#define tstop_normal(g, dtype, shape, mean, deviation) \
    tstop_normal_at((g), TSTOP_HERE, (dtype), (shape), (mean), (deviation))
tstop_value tstop_normal_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, tstop_shape shape,
                            double mean, double deviation);
/* Within two deviations of the mean. */
#define tstop_truncated_normal(g, dtype, shape, mean, deviation) \
    tstop_truncated_normal_at((g), TSTOP_HERE, (dtype), (shape), (mean), (deviation))
tstop_value tstop_truncated_normal_at(tstop_graph *g, tstop_source source, tstop_dtype dtype,
                                      tstop_shape shape, double mean, double deviation);

/* The activations that a layer can end in: the constant, its word in specs, and its builder. */
#define TSTOP_ACTIVATIONS(X)                                     \
    X(TSTOP_LINEAR, "linear", tstop_identity_at)                 \
    X(TSTOP_RELU, "relu", tstop_relu_at)                         \
    X(TSTOP_TANH, "tanh", tstop_tanh_at)                         \
    X(TSTOP_SIGMOID, "sigmoid", tstop_sigmoid_at)                \
    X(TSTOP_GELU, "gelu", tstop_gelu_at)                         \
    X(TSTOP_GELU_TANH, "gelu_tanh", tstop_gelu_tanh_at)          \
    X(TSTOP_SILU, "silu", tstop_silu_at)                         \
    X(TSTOP_SOFTPLUS, "softplus", tstop_softplus_at)             \
    X(TSTOP_MISH, "mish", tstop_mish_at)                         \
    X(TSTOP_HARD_SIGMOID, "hard_sigmoid", tstop_hard_sigmoid_at) \
    X(TSTOP_HARD_SWISH, "hard_swish", tstop_hard_swish_at)       \
    X(TSTOP_LEAKY_RELU, "leaky_relu", tstop_leaky_relu_at)       \
    X(TSTOP_ELU, "elu", tstop_elu_at)                            \
    X(TSTOP_SELU, "selu", tstop_selu_at)

#define TSTOP_ACTIVATION_CONSTANT(constant, word, builder) constant,
typedef enum { TSTOP_ACTIVATIONS(TSTOP_ACTIVATION_CONSTANT) } tstop_activation;

/* Indexed by the constant, and ended by NULL. */
extern const char *const tstop_activation_words[];

#define tstop_activate(g, activation, x) tstop_activate_at((g), TSTOP_HERE, (activation), (x))
tstop_value tstop_activate_at(tstop_graph *g, tstop_source source, tstop_activation activation,
                              tstop_value x);

typedef enum {
    TSTOP_INIT_DEFAULT,          /* Glorot's uniform for weights, and zeros for biases */
    TSTOP_INIT_CONSTANT,         /* all `scale` */
    TSTOP_INIT_UNIFORM,          /* between -scale and scale */
    TSTOP_INIT_NORMAL,           /* around 0, with the deviation `scale` */
    TSTOP_INIT_TRUNCATED_NORMAL, /* the same, within two deviations */
    /* For these, `scale` multiplies the values, and is 1 if left out. */
    TSTOP_INIT_GLOROT_UNIFORM, /* of the variance 2 / (fan in + fan out) */
    TSTOP_INIT_GLOROT_NORMAL,
    TSTOP_INIT_HE_UNIFORM, /* of the variance 2 / fan in, which suits ReLU */
    TSTOP_INIT_HE_NORMAL,
} tstop_initializer_kind;

typedef struct {
    tstop_initializer_kind kind;
    double scale;
} tstop_initializer;

typedef struct {
    const char *name; /* of its scope; "dense" if left out */
    int64_t units;
    tstop_activation activation;
    tstop_initializer weights, biases; /* .weights = {TSTOP_INIT_TRUNCATED_NORMAL, 0.1} */
} tstop_dense_options;

/* activation(x @ NAME/weights/Variable + NAME/biases/Variable). A linear layer ends in NAME/Identity.
 * An empty name builds it in the current scope. */
#define tstop_dense(g, x, ...) tstop_dense_at((g), TSTOP_HERE, (x), &(tstop_dense_options){__VA_ARGS__})
tstop_value tstop_dense_at(tstop_graph *g, tstop_source source, tstop_value x,
                           const tstop_dense_options *options);

#endif
