#include "engine/ops/bad_value.h"

#include <inttypes.h>

#include "engine/strided.h"

static size_t index_along(const tstop_shape *shape, int axis, size_t position) {
    return position / (size_t)tstop_shape_stride(shape, axis) % (size_t)shape->dims[axis];
}

static void append_element(const tstop_tensor *tensor, size_t position, tstop_error *err) {
    if (tensor->type.dtype == TSTOP_I64)
        tstop_error_append(err, "%" PRId64, ((const int64_t *)tensor->data)[position]);
    else
        tstop_error_append(err, "%.10g", tstop_tensor_get(tensor, position));
}

tstop_status tstop_fail_bad_value(const tstop_call *call, size_t input, size_t position, const char *noun,
                                  tstop_error *err, const char *format, ...) {
    tstop_value value = call->node->inputs[input];
    const tstop_shape *shape = &call->inputs[input].type.shape, *declared = &tstop_value_type(value)->shape;
    tstop_error_set(err, TSTOP_RANGE, "was given the %s ", noun);
    append_element(&call->inputs[input], position, err);
    tstop_error_append(err, " at %s", tstop_value_name(value));
    for (int axis = 0; axis < shape->rank; axis++) {
        size_t index = index_along(shape, axis, position);
        tstop_error_append(err, "%s%zu%s", axis == 0 ? "[" : ", ", index, axis == shape->rank - 1 ? "]" : "");
        if (declared->dims[axis] != TSTOP_ANY || err->rows != 0) continue;
        err->row = index;
        err->rows = (size_t)shape->dims[axis];
    }

    tstop_error rest;
    va_list arguments;
    va_start(arguments, format);
    tstop_error_vset(&rest, TSTOP_RANGE, format, arguments);
    va_end(arguments);
    tstop_error_append(err, ", but %s", rest.message);
    return TSTOP_RANGE;
}
