/* Array functions that are made of other ops. */
#include <inttypes.h>
#include <math.h>

#include <trainstop/arrays.h>

#include "engine/ops/support.h"

tstop_value tstop_stack_at(tstop_graph *g, tstop_source source, const tstop_value *parts, size_t count,
                           int64_t axis) {
    if (count < 1 || count > TSTOP_MAX_CONCAT)
        return tstop_graph_fail(g, source, TSTOP_INVALID, "stack takes 1 to %d tensors, not %zu",
                                TSTOP_MAX_CONCAT, count);
    tstop_value slices[TSTOP_MAX_CONCAT];
    for (size_t i = 0; i < count; i++) slices[i] = tstop_unsqueeze_at(g, source, parts[i], TSTOP_AXES(axis));
    return tstop_concat_at(g, source, slices, count, axis);
}

void tstop_split_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis, size_t count,
                    tstop_value *out) {
    const tstop_shape *shape = &tstop_value_type(x)->shape;
    tstop_error err;
    int own = 0;
    if (tstop_resolve_axis(axis, shape->rank, &own, &err) != TSTOP_OK)
        tstop_graph_fail(g, source, err.status, "split %s", err.message);
    else if (count == 0 || shape->dims[own] == TSTOP_ANY || (size_t)shape->dims[own] % count != 0)
        tstop_graph_fail(
            g, source, TSTOP_INVALID,
            "split cannot cut axis %d of %s into %zu equal parts. It needs a known size that they divide",
            own, tstop_shape_format(shape).text, count);
    for (size_t i = 0; i < count; i++) {
        int64_t size = shape->dims[own] / (int64_t)count, start = (int64_t)i * size;
        out[i] = tstop_slice_axis_at(g, source, x, axis, start, start + size, 1);
    }
}

/* `count` numbers from `start` on, of which the last is `last`. */
static tstop_value sequence(tstop_graph *g, tstop_source source, tstop_dtype dtype, double count,
                            double start, double step, double last) {
    if (count > (double)TSTOP_MAX_SEQUENCE)
        return tstop_graph_fail(g, source, TSTOP_LIMIT, "a sequence holds at most %d numbers, not %g",
                                TSTOP_MAX_SEQUENCE, count);
    tstop_tensor tensor;
    tstop_error err;
    if (tstop_tensor_alloc(&(tstop_type){dtype, TSTOP_SHAPE((int64_t)count)}, &tensor, &err) != TSTOP_OK)
        return tstop_graph_fail(g, source, err.status, "%s", err.message);
    for (size_t i = 0; i < (size_t)count; i++)
        tstop_tensor_set(&tensor, i, i + 1 == (size_t)count ? last : start + (double)i * step);
    tstop_value constant = tstop_constant_at(g, source, &tensor);
    tstop_tensor_release(&tensor);
    return constant;
}

tstop_value tstop_arange_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, double start, double stop,
                            double step) {
    if (!isfinite(stop - start) || !isfinite(step) || step == 0)
        return tstop_graph_fail(g, source, TSTOP_INVALID, "arange cannot go from %g to %g in steps of %g",
                                start, stop, step);
    double count = fmax(0, ceil((stop - start) / step));
    return sequence(g, source, dtype, count, start, step, start + (count - 1) * step);
}

tstop_value tstop_linspace_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, double start,
                              double stop, int64_t count) {
    if (!isfinite(stop - start) || count < 0)
        return tstop_graph_fail(g, source, TSTOP_INVALID,
                                "linspace cannot put %" PRId64 " numbers from %g to %g", count, start, stop);
    if (count < 2) return sequence(g, source, dtype, (double)count, start, 0, start);
    return sequence(g, source, dtype, (double)count, start, (stop - start) / (double)(count - 1), stop);
}
