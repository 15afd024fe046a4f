#include <trainstop/ops.h>

#include "engine/vector/half.h"
#include "evaluate.h"

static void every_float16_survives_a_round_trip_and_ties_go_to_even(void **state) {
    (void)state;
    for (uint16_t half = 0; half < (uint16_t)(TSTOP_HALF_INFINITY - 1); half++) {
        double value = tstop_half_to_double(half), next = tstop_half_to_double(half + 1);
        assert_true(value < next);
        assert_int_equal(tstop_half_from_double(value), half);
        assert_int_equal(tstop_half_from_double(-value), half | TSTOP_HALF_SIGN);
        assert_int_equal(tstop_half_from_double((value + next) / 2), half + (half & 1));
        assert_int_equal(tstop_half_from_double(nextafter((value + next) / 2, INFINITY)), half + 1);
    }
}

static void every_bfloat16_survives_a_round_trip_and_ties_go_to_even(void **state) {
    (void)state;
    const uint16_t largest = 0x7F7F;
    for (uint16_t bits = 0; bits < largest; bits++) {
        double value = tstop_bfloat_to_double(bits), next = tstop_bfloat_to_double(bits + 1);
        assert_true(value < next);
        assert_int_equal(tstop_bfloat_from_double(value), bits);
        assert_int_equal(tstop_bfloat_from_double(-value), bits | TSTOP_HALF_SIGN);
        assert_int_equal(tstop_bfloat_from_double((value + next) / 2), bits + (bits & 1));
        assert_int_equal(tstop_bfloat_from_double(nextafter((value + next) / 2, INFINITY)), bits + 1);
    }
    assert_int_equal(tstop_bfloat_from_double(nextafter(0x1.FFp127, 0)), largest);
    assert_true(tstop_bfloat_to_double(tstop_bfloat_from_double(0x1.FFp127)) == INFINITY);
    assert_true(isnan(tstop_bfloat_to_double(tstop_bfloat_from_double(NAN))));
}

static void every_dtype_is_stored_and_summarized(void **state) {
    (void)state;
    for (tstop_dtype dtype = TSTOP_NO_DTYPE; dtype < TSTOP_DTYPE_LIMIT; dtype++) {
        if (!tstop_dtype_size(dtype) || dtype == TSTOP_BOOL) continue;
        uint64_t data[3];
        tstop_tensor tensor = {{dtype, TSTOP_SHAPE(3)}, data};
        for (size_t i = 0; i < 3; i++) tstop_tensor_set(&tensor, i, 60.0 * (double)i);
        tstop_summary summary = tstop_summarize(&tensor);
        assert_close(tstop_tensor_get(&tensor, 1), 60, 0);
        assert_close(summary.max, 120, 0);
        assert_close(summary.mean, 60, 0);
    }
}

static void a_graph_refuses_the_dtypes_that_it_cannot_compute_in(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g = NULL;
    assert_fails(tstop_graph_new(&(tstop_graph_options){.float_type = TSTOP_F16}, &g, &err), TSTOP_INVALID,
                 "not float16");
    assert_ok(tstop_graph_new(NULL, &g, &err));
    tstop_cast(g, tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(2)), TSTOP_F16);
    assert_fails(tstop_graph_status(g, &err), TSTOP_UNSUPPORTED,
                 "Cast cannot be float16. A graph computes in");
    tstop_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_float16_survives_a_round_trip_and_ties_go_to_even),
        cmocka_unit_test(every_bfloat16_survives_a_round_trip_and_ties_go_to_even),
        cmocka_unit_test(every_dtype_is_stored_and_summarized),
        cmocka_unit_test(a_graph_refuses_the_dtypes_that_it_cannot_compute_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
