/* Functions that make, convert and rearrange tensors. */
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

static tstop_value build_concatenate(const tstop_call_site *site, const tstop_argument *arguments) {
    const tstop_operand *list = arguments[0].list, *operands[TSTOP_MAX_CONCAT];
    for (size_t i = 0; i < list->count; i++) operands[i] = &list->items[i];
    tstop_dtype dtype =
        tstop_common_dtype(operands, list->count, TSTOP_TAKES_VALUES, tstop_graph_float_type(site->g));
    tstop_value parts[TSTOP_MAX_CONCAT];
    for (size_t i = 0; i < list->count; i++) parts[i] = tstop_site_cast(site, list->items[i].tensor, dtype);
    return tstop_concat_at(site->g, site->source, parts, list->count, arguments[1].integer);
}

static tstop_value build_one_hot(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_one_hot_at(site->g, site->source, arguments[0].tensor, arguments[1].integer,
                            tstop_argument_dtype(site, &arguments[2]));
}

static tstop_value build_full(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_fill_at(site->g, site->source, tstop_argument_dtype(site, &arguments[2]),
                         tstop_argument_shape(&arguments[0]), arguments[1].number);
}

const tstop_function tstop_spec_arrays[] = {
    FUNCTION("astype", build_astype, NEEDS("x", TENSOR), NEEDS("dtype", DTYPE)),
    FUNCTION("reshape", build_reshape, NEEDS("x", VALUES), NEEDS("shape", INTEGERS)),
    FUNCTION("transpose", build_transpose, NEEDS("x", VALUES), MAY_HAVE("axes", INTEGERS)),
    FUNCTION("concatenate", build_concatenate, NEEDS("tensors", TENSORS), MAY_HAVE("axis", INTEGER)),
    FUNCTION("one_hot", build_one_hot, NEEDS("indices", TENSOR), NEEDS("depth", INTEGER),
             MAY_HAVE("dtype", DTYPE)),
    FUNCTION("full", build_full, NEEDS("shape", INTEGERS), NEEDS("fill_value", NUMBER),
             MAY_HAVE("dtype", DTYPE)),
    {0},
};
