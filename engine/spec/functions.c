#include "engine/spec/functions.h"

#include <trainstop/optimizer.h>

#include "engine/spec/values.h"

static tstop_shape shape_of(const tstop_argument *argument) {
    tstop_shape shape = {.rank = (int)argument->integers.count};
    for (int i = 0; i < shape.rank; i++) shape.dims[i] = argument->integers.items[i];
    return shape;
}

static tstop_dtype dtype_or_float(const tstop_call_site *site, const tstop_argument *argument) {
    return argument->is_given ? (tstop_dtype)argument->integer : tstop_graph_float_type(site->g);
}

static tstop_value as_dtype(const tstop_call_site *site, tstop_value x, tstop_dtype dtype) {
    return tstop_value_type(x)->dtype == dtype ? x : tstop_cast_at(site->g, site->source, x, dtype);
}

static int64_t axis_or_last(const tstop_argument *argument) {
    return argument->is_given ? argument->integer : -1;
}

static tstop_value build_unary(const tstop_call_site *site, const tstop_argument *arguments) {
    return site->function->unary(site->g, site->source, arguments[0].tensor);
}

static tstop_value build_binary(const tstop_call_site *site, const tstop_argument *arguments) {
    return site->function->binary(site->g, site->source, arguments[0].tensor, arguments[1].tensor);
}

static tstop_value reduce(const tstop_call_site *site, tstop_value x, const tstop_argument *arguments) {
    /* To the op no axes means all of them, and to NumPy none. */
    if (arguments[1].is_given && arguments[1].integers.count == 0) return x;
    tstop_reduction reduction = {x, arguments[1].integers, arguments[2].integer != 0};
    return site->function->reduction(site->g, site->source, &reduction);
}

static tstop_value build_reduction(const tstop_call_site *site, const tstop_argument *arguments) {
    return reduce(site, arguments[0].tensor, arguments);
}

/* Integers are summed as int64, or a sum of pixels would wrap around. */
static tstop_value build_sum(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    return reduce(site, tstop_dtype_is_float(tstop_value_type(x)->dtype) ? x : as_dtype(site, x, TSTOP_I64),
                  arguments);
}

static tstop_value build_argmax(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_argmax_at(site->g, site->source, arguments[0].tensor, arguments[1].integer,
                           arguments[2].integer != 0);
}

static tstop_value build_square(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_mul_at(site->g, site->source, arguments[0].tensor, arguments[0].tensor);
}

static tstop_value build_clip(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    if (arguments[1].is_given) x = tstop_maximum_at(site->g, site->source, x, arguments[1].tensor);
    return arguments[2].is_given ? tstop_minimum_at(site->g, site->source, x, arguments[2].tensor) : x;
}

static tstop_value build_where(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_where_at(site->g, site->source, arguments[0].tensor, arguments[1].tensor,
                          arguments[2].tensor);
}

static tstop_value build_astype(const tstop_call_site *site, const tstop_argument *arguments) {
    return as_dtype(site, arguments[0].tensor, (tstop_dtype)arguments[1].integer);
}

static double count_fixed_elements(const tstop_shape *shape) {
    double count = 1;
    for (int i = 0; i < shape->rank; i++) count *= shape->dims[i] == TSTOP_ANY ? 1 : (double)shape->dims[i];
    return count;
}

static tstop_value build_reshape(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_shape shape = shape_of(&arguments[1]);
    /* The op leaves only one dimension open, so work out the -1 of x.reshape(x.shape[0], -1) here. */
    int batches = 0, rests = 0, rest = 0;
    for (int i = 0; i < shape.rank; i++) {
        batches += arguments[1].is_batch[i];
        if (arguments[1].is_batch[i] || shape.dims[i] != TSTOP_ANY) continue;
        rests++;
        rest = i;
    }
    double left =
        count_fixed_elements(&tstop_value_type(arguments[0].tensor)->shape) / count_fixed_elements(&shape);
    if (batches == 1 && rests == 1 && tstop_is_whole(left)) shape.dims[rest] = (int64_t)left;
    return tstop_reshape_at(site->g, site->source, arguments[0].tensor, shape);
}

static tstop_value build_transpose(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_transpose_at(site->g, site->source, arguments[0].tensor, arguments[1].integers);
}

static tstop_value build_concatenate(const tstop_call_site *site, const tstop_argument *arguments) {
    const tstop_operand *list = arguments[0].list, *operands[TSTOP_MAX_CONCAT];
    for (size_t i = 0; i < list->count; i++) operands[i] = &list->items[i];
    tstop_dtype dtype =
        tstop_common_dtype(operands, list->count, TSTOP_TAKES_VALUES, tstop_graph_float_type(site->g));
    tstop_value parts[TSTOP_MAX_CONCAT];
    for (size_t i = 0; i < list->count; i++) parts[i] = as_dtype(site, list->items[i].tensor, dtype);
    return tstop_concat_at(site->g, site->source, parts, list->count, arguments[1].integer);
}

static tstop_value build_one_hot(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_one_hot_at(site->g, site->source, arguments[0].tensor, arguments[1].integer,
                            dtype_or_float(site, &arguments[2]));
}

static tstop_value build_softmax(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_softmax_at(site->g, site->source, arguments[0].tensor, axis_or_last(&arguments[1]));
}

static tstop_value build_log_softmax(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_log_softmax_at(site->g, site->source, arguments[0].tensor, axis_or_last(&arguments[1]));
}

static tstop_value build_cross_entropy(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value logits = arguments[0].tensor, labels = arguments[1].tensor;
    if (tstop_dtype_is_float(tstop_value_type(labels)->dtype))
        labels = as_dtype(site, labels, tstop_value_type(logits)->dtype);
    return tstop_softmax_cross_entropy_at(site->g, site->source, logits, labels);
}

static tstop_value build_full(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_fill_at(site->g, site->source, dtype_or_float(site, &arguments[2]), shape_of(&arguments[0]),
                         arguments[1].number);
}

static tstop_value draw(const tstop_call_site *site, tstop_shape shape, tstop_initializer initializer) {
    tstop_dtype dtype = tstop_graph_float_type(site->g);
    double scale = initializer.scale;
    switch (initializer.kind) {
    case TSTOP_INIT_UNIFORM: return tstop_uniform_at(site->g, site->source, dtype, shape, -scale, scale);
    case TSTOP_INIT_NORMAL: return tstop_normal_at(site->g, site->source, dtype, shape, 0, scale);
    case TSTOP_INIT_TRUNCATED_NORMAL:
        return tstop_truncated_normal_at(site->g, site->source, dtype, shape, 0, scale);
    default: return tstop_fill_at(site->g, site->source, dtype, shape, scale);
    }
}

static tstop_value build_random(const tstop_call_site *site, const tstop_argument *arguments) {
    return draw(site, shape_of(&arguments[0]), arguments[1].initializer);
}

static tstop_value build_variable(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_variable_options options = {.frozen = arguments[2].is_given && !arguments[2].integer};
    return tstop_variable_at(site->g, site->source, build_random(site, arguments), &options);
}

static tstop_value build_dense(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_dense_options options = {.name = "",
                                   .units = arguments[1].integer,
                                   .activation = (tstop_activation)arguments[2].integer,
                                   .weights = arguments[3].initializer,
                                   .biases = arguments[4].initializer};
    tstop_value x = as_dtype(site, arguments[0].tensor, tstop_graph_float_type(site->g));
    return tstop_dense_at(site->g, site->source, x, &options);
}

static tstop_value build_sgd(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_sgd_at(site->g, site->source, arguments[0].tensor,
                        &(tstop_sgd_options){site->learning_rate});
}

static tstop_value number_if_given(const tstop_call_site *site, const tstop_argument *argument) {
    if (!argument->is_given) return (tstop_value){0};
    return tstop_scalar_at(site->g, site->source, tstop_graph_float_type(site->g), argument->number);
}

static tstop_value build_adam(const tstop_call_site *site, const tstop_argument *arguments) {
    for (size_t i = 1; i <= 2; i++)
        if (!(arguments[i].number >= 0 && arguments[i].number < 1))
            return tstop_graph_fail(site->g, site->source, TSTOP_RANGE,
                                    "%s must be at least 0 and below 1, not %g",
                                    site->function->parameters[i].name, arguments[i].number);
    tstop_adam_options options = {.learning_rate = site->learning_rate};
    options.beta1 = number_if_given(site, &arguments[1]);
    options.beta2 = number_if_given(site, &arguments[2]);
    options.epsilon = number_if_given(site, &arguments[3]);
    return tstop_adam_at(site->g, site->source, arguments[0].tensor, &options);
}

#define LAYER(function, builder, ...) \
    {.name = function, .parameters = {__VA_ARGS__}, .build = (builder), .makes_variables = true}
#define UNARY(function, sign, kind, builder) \
    {function, {NEEDS("x", kind)}, TSTOP_OPERATOR_##sign, build_unary, .unary = (builder)}
#define BINARY(function, sign, kind, builder) \
    {function, {NEEDS("a", kind), NEEDS("b", kind)}, TSTOP_OPERATOR_##sign, build_binary, .binary = (builder)}
#define REDUCTION(function, kind, own_builder, builder)                          \
    {function,                                                                   \
     {NEEDS("x", kind), MAY_HAVE("axis", INTEGERS), MAY_HAVE("keepdims", FLAG)}, \
     .build = (own_builder),                                                     \
     .reduction = (builder)}
#define INITIALIZER(function, scale, kind) {function, {NEEDS(scale, NUMBER)}, .initializer = (kind)}

const tstop_function tstop_spec_functions[] = {
    BINARY("add", ADD, NUMBERS, tstop_add_at),
    BINARY("subtract", SUBTRACT, NUMBERS, tstop_sub_at),
    BINARY("multiply", MULTIPLY, NUMBERS, tstop_mul_at),
    BINARY("divide", DIVIDE, FLOATS, tstop_div_at),
    BINARY("power", POWER, NUMBERS, tstop_pow_at),
    BINARY("matmul", MATMUL, FLOATS, tstop_matmul_at),
    BINARY("maximum", NONE, NUMBERS, tstop_maximum_at),
    BINARY("minimum", NONE, NUMBERS, tstop_minimum_at),
    UNARY("negative", NEGATIVE, NUMBERS, tstop_neg_at),
    UNARY("identity", POSITIVE, TENSOR, tstop_identity_at),
    UNARY("abs", NONE, NUMBERS, tstop_abs_at),
    UNARY("sign", NONE, NUMBERS, tstop_sign_at),
    UNARY("relu", NONE, NUMBERS, tstop_relu_at),
    UNARY("exp", NONE, FLOATS, tstop_exp_at),
    UNARY("log", NONE, FLOATS, tstop_log_at),
    UNARY("sqrt", NONE, FLOATS, tstop_sqrt_at),
    UNARY("tanh", NONE, FLOATS, tstop_tanh_at),
    UNARY("sigmoid", NONE, FLOATS, tstop_sigmoid_at),
    FUNCTION("square", build_square, NEEDS("x", NUMBERS)),
    FUNCTION("clip", build_clip, NEEDS("x", NUMBERS), MAY_HAVE("min", NUMBERS), MAY_HAVE("max", NUMBERS)),

    BINARY("equal", EQUAL, VALUES, tstop_equal_at),
    BINARY("not_equal", NOT_EQUAL, VALUES, tstop_not_equal_at),
    BINARY("less", LESS, NUMBERS, tstop_less_at),
    BINARY("less_equal", LESS_EQUAL, NUMBERS, tstop_less_equal_at),
    BINARY("greater", GREATER, NUMBERS, tstop_greater_at),
    BINARY("greater_equal", GREATER_EQUAL, NUMBERS, tstop_greater_equal_at),
    BINARY("logical_and", BIT_AND, CONDITION, tstop_and_at),
    BINARY("logical_or", BIT_OR, CONDITION, tstop_or_at),
    BINARY("logical_xor", BIT_XOR, CONDITION, tstop_not_equal_at),
    UNARY("logical_not", INVERT, CONDITION, tstop_not_at),
    FUNCTION("where", build_where, NEEDS("condition", CONDITION), NEEDS("a", VALUES), NEEDS("b", VALUES)),

    REDUCTION("sum", TENSOR, build_sum, tstop_sum_at),
    REDUCTION("mean", FLOATS, build_reduction, tstop_mean_at),
    REDUCTION("max", NUMBERS, build_reduction, tstop_max_at),
    REDUCTION("min", NUMBERS, build_reduction, tstop_min_at),
    FUNCTION("argmax", build_argmax, NEEDS("x", NUMBERS), NEEDS("axis", INTEGER), MAY_HAVE("keepdims", FLAG)),

    FUNCTION("astype", build_astype, NEEDS("x", TENSOR), NEEDS("dtype", DTYPE)),
    FUNCTION("reshape", build_reshape, NEEDS("x", VALUES), NEEDS("shape", INTEGERS)),
    FUNCTION("transpose", build_transpose, NEEDS("x", VALUES), MAY_HAVE("axes", INTEGERS)),
    FUNCTION("concatenate", build_concatenate, NEEDS("tensors", TENSORS), MAY_HAVE("axis", INTEGER)),
    FUNCTION("one_hot", build_one_hot, NEEDS("indices", TENSOR), NEEDS("depth", INTEGER),
             MAY_HAVE("dtype", DTYPE)),
    FUNCTION("full", build_full, NEEDS("shape", INTEGERS), NEEDS("fill_value", NUMBER),
             MAY_HAVE("dtype", DTYPE)),
    FUNCTION("random", build_random, NEEDS("shape", INTEGERS), NEEDS("initializer", INITIALIZER)),

    FUNCTION("softmax", build_softmax, NEEDS("x", FLOATS), MAY_HAVE("axis", INTEGER)),
    FUNCTION("log_softmax", build_log_softmax, NEEDS("x", FLOATS), MAY_HAVE("axis", INTEGER)),
    FUNCTION("softmax_cross_entropy", build_cross_entropy, NEEDS("logits", FLOATS), NEEDS("labels", TENSOR)),
    LAYER("dense", build_dense, NEEDS("x", TENSOR), NEEDS("units", INTEGER),
          MAY_HAVE("activation", ACTIVATION), MAY_HAVE("weights", INITIALIZER),
          MAY_HAVE("biases", INITIALIZER)),
    LAYER("variable", build_variable, NEEDS("shape", INTEGERS), MAY_HAVE("initializer", INITIALIZER),
          MAY_HAVE("trainable", FLAG)),
    INITIALIZER("uniform", "limit", TSTOP_INIT_UNIFORM),
    INITIALIZER("normal", "deviation", TSTOP_INIT_NORMAL),
    INITIALIZER("truncated_normal", "deviation", TSTOP_INIT_TRUNCATED_NORMAL),
    {0},
};

const tstop_function tstop_spec_optimizers[] = {
    FUNCTION("sgd", build_sgd, NEEDS("loss", FLOATS)),
    FUNCTION("adam", build_adam, NEEDS("loss", FLOATS), MAY_HAVE("beta1", NUMBER), MAY_HAVE("beta2", NUMBER),
             MAY_HAVE("epsilon", NUMBER)),
    {0},
};
