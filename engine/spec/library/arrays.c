/* Functions that make, convert and rearrange tensors. */
#include <inttypes.h>

#include <trainstop/arrays.h>
#include <trainstop/math.h>

#include "engine/node.h"
#include "engine/spec/library/family.h"
#include "engine/spec/values.h"

static tstop_value build_astype(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_site_cast(site, arguments[0].tensor, (tstop_dtype)arguments[1].integer);
}

static double count_fixed_elements(const tstop_shape *shape) {
    double count = 1;
    for (int i = 0; i < shape->rank; i++) count *= shape->dims[i] == TSTOP_ANY ? 1 : (double)shape->dims[i];
    return count;
}

static tstop_value build_reshape(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_shape shape = tstop_argument_shape(&arguments[1]);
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

typedef tstop_value joiner(tstop_graph *g, tstop_source source, const tstop_value *parts, size_t count,
                           int64_t axis);

static tstop_value join(const tstop_call_site *site, const tstop_argument *arguments, joiner *builder) {
    const tstop_operand *list = arguments[0].list, *operands[TSTOP_MAX_CONCAT];
    for (size_t i = 0; i < list->count; i++) operands[i] = &list->items[i];
    tstop_dtype dtype =
        tstop_common_dtype(operands, list->count, TSTOP_TAKES_VALUES, tstop_graph_float_type(site->g));
    tstop_value parts[TSTOP_MAX_CONCAT];
    for (size_t i = 0; i < list->count; i++) parts[i] = tstop_site_cast(site, list->items[i].tensor, dtype);
    return builder(site->g, site->source, parts, list->count, arguments[1].integer);
}

static tstop_value build_concatenate(const tstop_call_site *site, const tstop_argument *arguments) {
    return join(site, arguments, tstop_concat_at);
}

static tstop_value build_stack(const tstop_call_site *site, const tstop_argument *arguments) {
    return join(site, arguments, tstop_stack_at);
}

static tstop_operand build_split(const tstop_call_site *site, const tstop_argument *arguments) {
    const tstop_operand *sections = arguments[1].list;
    const tstop_axes *cuts = &arguments[1].integers;
    bool is_equal = sections->kind != TSTOP_OPERAND_LIST;
    int64_t count = is_equal ? cuts->items[0] : (int64_t)cuts->count + 1, axis = arguments[2].integer;
    if (count < 1 || count > TSTOP_MAX_CONCAT)
        return tstop_operand_of_tensor(tstop_graph_fail(site->g, site->source, TSTOP_INVALID,
                                                        "split makes 1 to %d parts, not %" PRId64,
                                                        TSTOP_MAX_CONCAT, count));
    tstop_operand *items = tstop_arena_new(tstop_graph_arena(site->g), tstop_operand, (size_t)count);
    if (!items)
        return tstop_operand_of_tensor(
            tstop_graph_fail(site->g, site->source, TSTOP_NO_MEMORY, "out of memory"));

    tstop_value x = arguments[0].tensor, parts[TSTOP_MAX_CONCAT];
    if (is_equal) tstop_split_at(site->g, site->source, x, axis, (size_t)count, parts);
    for (int64_t i = 0; i < count; i++) {
        if (!is_equal)
            parts[i] = tstop_slice_axis_at(site->g, site->source, x, axis, i > 0 ? cuts->items[i - 1] : 0,
                                           i + 1 < count ? cuts->items[i] : TSTOP_OMITTED, 1);
        items[i] = tstop_operand_of_tensor(parts[i]);
    }
    return (tstop_operand){.kind = TSTOP_OPERAND_LIST, .items = items, .count = (size_t)count};
}

static tstop_value build_one_hot(const tstop_call_site *site, const tstop_argument *arguments) {
    bool is_strict = !arguments[3].is_given || arguments[3].integer;
    return (is_strict ? tstop_one_hot_labels_at
                      : tstop_one_hot_at)(site->g, site->source, arguments[0].tensor, arguments[1].integer,
                                          tstop_argument_dtype(site, &arguments[2]));
}

static tstop_value build_full(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_fill_at(site->g, site->source, tstop_argument_dtype(site, &arguments[2]),
                         tstop_argument_shape(&arguments[0]), arguments[1].number);
}

static tstop_value build_full_like(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    tstop_value number =
        tstop_scalar_at(site->g, site->source, tstop_value_type(x)->dtype, arguments[1].number);
    return tstop_broadcast_to_at(site->g, site->source, number, x, tstop_value_type(x)->shape);
}

static tstop_value build_zeros_like(const tstop_call_site *site, const tstop_argument *arguments) {
    return build_full_like(site, (tstop_argument[]){arguments[0], {.number = 0}});
}

static tstop_value build_ones_like(const tstop_call_site *site, const tstop_argument *arguments) {
    return build_full_like(site, (tstop_argument[]){arguments[0], {.number = 1}});
}

static tstop_value build_expand_dims(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_unsqueeze_at(site->g, site->source, arguments[0].tensor, arguments[1].integers);
}

static tstop_value build_squeeze(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_squeeze_at(site->g, site->source, arguments[0].tensor, arguments[1].integers);
}

static tstop_value build_broadcast_to(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor, like = arguments[2].tensor;
    const tstop_shape *own = &tstop_value_type(x)->shape;
    for (int i = 0; !like.node && i < own->rank; i++)
        if (own->dims[i] == TSTOP_ANY) like = x;
    return tstop_broadcast_to_at(site->g, site->source, x, like, tstop_argument_shape(&arguments[1]));
}

static tstop_value build_tile(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    const tstop_axes *repeats = &arguments[1].integers;
    int64_t count = (int64_t)repeats->count;
    for (int64_t rank = tstop_value_type(x)->shape.rank; rank < count; rank++)
        x = tstop_unsqueeze_at(site->g, site->source, x, TSTOP_AXES(0));
    for (int64_t back = 1; back <= count; back++)
        if (repeats->items[count - back] != 1)
            x = tstop_tile_axis_at(site->g, site->source, x, -back, repeats->items[count - back]);
    return x;
}

static tstop_value build_pad(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    const tstop_operand *widths = arguments[1].list;
    const tstop_shape *shape = &tstop_value_type(x)->shape;
    bool is_list = widths->kind == TSTOP_OPERAND_LIST;
    bool is_for_each_axis = is_list && (widths->count == 0 || widths->items[0].kind == TSTOP_OPERAND_LIST);
    if (is_for_each_axis && widths->count != (size_t)shape->rank)
        return tstop_graph_fail(
            site->g, site->source, TSTOP_INVALID,
            "pad needs a pair for each of the %d axes of %s, not %zu. Give (0, 0) for an axis to leave alone",
            shape->rank, tstop_shape_format(shape).text, widths->count);
    for (int axis = 0; axis < shape->rank; axis++) {
        const tstop_operand *pair = is_for_each_axis ? &widths->items[axis] : widths;
        tstop_pad_options options = {axis, (int64_t)(is_list ? pair->items[0].number : pair->number),
                                     (int64_t)(is_list ? pair->items[1].number : pair->number),
                                     (tstop_pad_mode)arguments[2].integer, arguments[3].number};
        if (options.before != 0 || options.after != 0)
            x = tstop_pad_axis_at(site->g, site->source, x, &options);
    }
    return x;
}

static tstop_value build_arange(const tstop_call_site *site, const tstop_argument *arguments) {
    double start = arguments[1].is_given ? arguments[0].number : 0,
           stop = arguments[arguments[1].is_given].number,
           step = arguments[2].is_given ? arguments[2].number : 1;
    bool is_integer =
        !arguments[3].is_given && tstop_is_whole(start) && tstop_is_whole(stop) && tstop_is_whole(step);
    return tstop_arange_at(site->g, site->source,
                           is_integer ? TSTOP_I64 : tstop_argument_dtype(site, &arguments[3]), start, stop,
                           step);
}

static tstop_value build_linspace(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_linspace_at(site->g, site->source, tstop_argument_dtype(site, &arguments[3]),
                             arguments[0].number, arguments[1].number, arguments[2].integer);
}

const tstop_function tstop_spec_arrays[] = {
    FUNCTION("astype", build_astype, NEEDS("x", TENSOR), NEEDS("dtype", DTYPE)),
    FUNCTION("reshape", build_reshape, NEEDS("x", VALUES), NEEDS("shape", INTEGERS)),
    FUNCTION("transpose", build_transpose, NEEDS("x", VALUES), MAY_HAVE("axes", INTEGERS)),
    FUNCTION("concatenate", build_concatenate, NEEDS("tensors", TENSORS), MAY_HAVE("axis", INTEGER)),
    FUNCTION("one_hot", build_one_hot, NEEDS("indices", TENSOR), NEEDS("depth", INTEGER),
             MAY_HAVE("dtype", DTYPE), MAY_HAVE("strict", FLAG)),
    FUNCTION("full", build_full, NEEDS("shape", INTEGERS), NEEDS("fill_value", NUMBER),
             MAY_HAVE("dtype", DTYPE)),
    FUNCTION("full_like", build_full_like, NEEDS("x", VALUES), NEEDS("fill_value", NUMBER)),
    FUNCTION("zeros_like", build_zeros_like, NEEDS("x", VALUES)),
    FUNCTION("ones_like", build_ones_like, NEEDS("x", VALUES)),
    FUNCTION("stack", build_stack, NEEDS("tensors", TENSORS), MAY_HAVE("axis", INTEGER)),
    {"split",
     {NEEDS("x", VALUES), NEEDS("sections", INTEGERS), MAY_HAVE("axis", INTEGER)},
     .build_list = build_split},
    FUNCTION("expand_dims", build_expand_dims, NEEDS("x", VALUES), NEEDS("axis", INTEGERS)),
    FUNCTION("squeeze", build_squeeze, NEEDS("x", VALUES), NEEDS("axis", INTEGERS)),
    FUNCTION("broadcast_to", build_broadcast_to, NEEDS("x", VALUES), NEEDS("shape", INTEGERS),
             MAY_HAVE("like", TENSOR)),
    FUNCTION("tile", build_tile, NEEDS("x", VALUES), NEEDS("reps", INTEGERS)),
    FUNCTION("pad", build_pad, NEEDS("x", VALUES), NEEDS("pad_width", PAIRS),
             MAY_HAVE_WORD("mode", "constant", "reflect", "edge", "wrap"),
             MAY_HAVE("constant_values", NUMBER)),
    FUNCTION("arange", build_arange, NEEDS("start", NUMBER), MAY_HAVE("stop", NUMBER),
             MAY_HAVE("step", NUMBER), MAY_HAVE("dtype", DTYPE)),
    FUNCTION("linspace", build_linspace, NEEDS("start", NUMBER), NEEDS("stop", NUMBER), NEEDS("num", INTEGER),
             MAY_HAVE("dtype", DTYPE)),
    UNARY("stop_gradient", NONE, VALUES, tstop_stop_gradient_at),
    {0},
};
