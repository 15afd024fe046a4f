/* The functions of floats that go in steps, and so pass no gradient: Floor, Ceil, Round, IsNaN, IsInf and
 * IsFinite. */
#include <tgmath.h>

#include <trainstop/math.h>

#include "engine/ops/elementwise.h"

#define DEFINE_ROUNDING(name, op_name, formula)                                                        \
    TSTOP_FOR_FLOATS(TSTOP_UNARY, name, formula)                                                       \
    const tstop_op tstop_op_##name = {TSTOP_ELEMENTWISE(op_name, 1), .map = {TSTOP_FLOAT_MAPS(name)}}; \
    TSTOP_UNARY_BUILDER(name)

DEFINE_ROUNDING(floor, "Floor", floor(x))
DEFINE_ROUNDING(ceil, "Ceil", ceil(x))
DEFINE_ROUNDING(round, "Round", rint(x))

static tstop_status test_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    TSTOP_TRY(tstop_elementwise_shape(call, outputs, err));
    outputs[0].dtype = TSTOP_BOOL;
    return TSTOP_OK;
}

#define TEST_KERNEL(name, T, formula)                 \
    TSTOP_MAP_KERNEL(name) {                          \
        const T *inputs = in[0];                      \
        TSTOP_EACH(i, count) {                        \
            const T x = inputs[i];                    \
            ((uint8_t *)out)[i] = (uint8_t)(formula); \
        }                                             \
    }

#define DEFINE_TEST(name, op_name, formula)                                             \
    TSTOP_FOR_FLOATS(TEST_KERNEL, name, formula)                                        \
    const tstop_op tstop_op_##name = {TSTOP_SIGNATURE(op_name, 1), .shape = test_shape, \
                                      .map = {TSTOP_FLOAT_MAPS(name)}};                 \
    TSTOP_UNARY_BUILDER(name)

DEFINE_TEST(is_nan, "IsNaN", isnan(x) != 0)
DEFINE_TEST(is_inf, "IsInf", fabs(x) == INFINITY)
DEFINE_TEST(is_finite, "IsFinite", fabs(x) < INFINITY)
