/* Clipping by the global norm: the sums of squares of each gradient's parts, the root of their total, and the
 * scale that the updates apply. All are float64, in which no float32 gradient can overflow. */
#include "engine/ops/update.h"

enum { LANES = 16 }; /* partial sums, so that every instruction set adds in the same order */

static tstop_status sums_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    const tstop_type *x = &call->inputs[0].type;
    int64_t parts = tstop_shape_is_known(&x->shape)
                        ? (int64_t)tstop_divide_up(tstop_shape_count(&x->shape), TSTOP_TILE_WORK)
                        : TSTOP_ANY;
    *out = (tstop_type){TSTOP_F64, TSTOP_SHAPE(parts)};
    return tstop_require_float(x->dtype, err);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_SUM_SQUARES(name, T)                                                     \
    TSTOP_VECTORIZED(name, (double *sum, const T *x, size_t count), (sum, x, count)) {  \
        double lanes[LANES] = {0};                                                      \
        size_t done = 0;                                                                \
        for (; done + LANES <= count; done += LANES)                                    \
            TSTOP_EACH(i, LANES) lanes[i] += (double)x[done + i] * (double)x[done + i]; \
        *sum = 0;                                                                       \
        for (size_t i = 0; i < LANES; i++) *sum += lanes[i];                            \
        for (; done < count; done++) *sum += (double)x[done] * (double)x[done];         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SUM_SQUARES(sum_squares_f32, float)
DEFINE_SUM_SQUARES(sum_squares_f64, double)

static size_t one_part(const tstop_call *call) {
    (void)call;
    return 1;
}

static double sum_part(const tstop_tensor *x, size_t first) {
    size_t count = tstop_size_min(TSTOP_TILE_WORK, tstop_shape_count(&x->type.shape) - first);
    double sum = 0;
    if (x->type.dtype == TSTOP_F32)
        sum_squares_f32(&sum, tstop_element(x, first), count);
    else
        sum_squares_f64(&sum, tstop_element(x, first), count);
    return sum;
}

void tstop_add_squares(double *total, const tstop_tensor *x) {
    for (size_t first = 0; first < tstop_shape_count(&x->type.shape); first += TSTOP_TILE_WORK)
        *total += sum_part(x, first);
}

static tstop_status sums(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    tstop_tensor_set(&call->outputs[0], tile.first, sum_part(&call->inputs[0], tile.first * TSTOP_TILE_WORK));
    return TSTOP_OK;
}

static tstop_reason norm_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"overflowed in the gradients' global norm, so they cannot be clipped",
                          "Lower the learning rate, or scale the loss down"};
}

const tstop_op tstop_op_sums_of_squares = {TSTOP_SIGNATURE("SumsOfSquares", 1), .shape = sums_shape,
                                           .kernel = sums, TSTOP_STRETCHES(one_part), .reason = norm_reason};

static tstop_status norm_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    for (size_t i = 0; i < call->node->input_count; i++)
        TSTOP_TRY(tstop_require_same_dtype(call->inputs[i].type.dtype, TSTOP_F64, err));
    *out = (tstop_type){.dtype = TSTOP_F64};
    return TSTOP_OK;
}

static tstop_status norm(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)tile, (void)err;
    double total = 0;
    for (size_t i = 0; i < call->node->input_count; i++) {
        const double *parts = call->inputs[i].data;
        for (size_t j = 0, count = tstop_shape_count(&call->inputs[i].type.shape); j < count; j++)
            total += parts[j];
    }
    tstop_tensor_set(&call->outputs[0], 0, sqrt(total));
    return TSTOP_OK;
}

const tstop_op tstop_op_global_norm = {.name = "GlobalNorm",
                                       .min_inputs = 1,
                                       .max_inputs = SIZE_MAX,
                                       .outputs = 1,
                                       .shape = norm_shape,
                                       .kernel = norm,
                                       .reason = norm_reason};

/* From the norm and its limit, as PyTorch's clip_grad_norm_. But an infinite norm gives NaN and not 0, with
 * which training would go on unnoticed and learn nothing. A limit of 0 turns clipping off. */
double tstop_clip_scale(double length, double limit) {
    double scale = isinf(length) ? NAN : limit / (length + 1e-6);
    return limit <= 0 || scale > 1 ? 1 : scale;
}

static tstop_status clip_scale(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)tile, (void)err;
    tstop_tensor_set(&call->outputs[0], 0,
                     tstop_clip_scale(tstop_update_scalar(call, 0), tstop_update_scalar(call, 1)));
    return TSTOP_OK;
}

const tstop_op tstop_op_clip_scale = {TSTOP_SIGNATURE("ClipScale", 2), .shape = tstop_scalars_shape,
                                      .kernel = clip_scale};
