#include "debug/inspect/replacement.h"

#include <math.h>

#include "engine/eval/array.h"

static bool broadcasts_to(const tstop_shape *from, const tstop_shape *to) {
    if (from->rank > to->rank) return false;
    const int64_t *aligned = to->dims + (to->rank - from->rank);
    for (int axis = 0; axis < from->rank; axis++)
        if (from->dims[axis] != 1 && from->dims[axis] != aligned[axis]) return false;
    return true;
}

static bool survives(double before, double after, tstop_dtype dtype) {
    return tstop_dtype_is_float(dtype) ? isfinite(after) || !isfinite(before) : after == before;
}

tstop_status tstop_replacement_make(tstop_eval *eval, const tstop_eval_value *value, const char *name,
                                    const tstop_type *type, tstop_tensor *out) {
    tstop_tensor given;
    TSTOP_TRY(tstop_eval_as_array(eval, value, &given));
    if (!broadcasts_to(&given.type.shape, &type->shape))
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "%s has the shape %s, and a value of shape %s does not broadcast to it. "
                               "Reshape or slice the value",
                               name, tstop_shape_format(&type->shape).text,
                               tstop_shape_format(&given.type.shape).text);
    TSTOP_TRY(tstop_eval_cast(eval, &given, type->dtype, out));
    size_t count = given.type.dtype == type->dtype ? 0 : tstop_shape_count(&given.type.shape);
    for (size_t i = 0; i < count; i++) {
        TSTOP_TRY(tstop_eval_tick(eval, 1));
        double before = tstop_tensor_get(&given, i);
        if (!survives(before, tstop_tensor_get(out, i), type->dtype))
            return tstop_eval_fail(eval, TSTOP_RANGE,
                                   "%s is %s, which cannot hold %g. If you mean it, cast with astype", name,
                                   tstop_dtype_name(type->dtype), before);
    }
    return TSTOP_OK;
}
