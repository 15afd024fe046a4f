/* The bookkeeping of an optimiser: its count of steps, and the train op that stands for all its updates. */
#include "engine/ops/support.h"

static tstop_status count_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    *out = call->inputs[0].type;
    if (out->dtype == TSTOP_I64 && out->shape.rank == 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "counts in an int64 scalar");
}

static tstop_status count_up(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)tile, (void)err;
    int64_t count = *(const int64_t *)call->inputs[0].data;
    *(int64_t *)call->outputs[0].data = count < INT64_MAX ? count + 1 : count;
    return TSTOP_OK;
}

/* An integer is always finite, and its bound is 0 by tstop_max_abs's convention. */
static bool count_bound(const tstop_call *call, const double *in, double *out) {
    (void)call, (void)in;
    out[0] = 0;
    return true;
}

const tstop_op tstop_op_count_up = {TSTOP_SIGNATURE("CountUp", 1), .shape = count_shape, .kernel = count_up,
                                    .bound = count_bound};

static tstop_status no_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    (void)call, (void)out, (void)err;
    return TSTOP_OK;
}

const tstop_op tstop_op_no_op = {.name = "NoOp", .shape = no_shape};
