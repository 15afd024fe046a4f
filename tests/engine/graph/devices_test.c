#include <trainstop/ops.h>

#include "base/log.h"
#include "engine/node.h"
#include "support/test.h"

static tstop_error err;

static void each_spelling_names_the_same_device(void **state) {
    (void)state;
    const char *const spellings[][2] = {{"cpu", "/device:CPU:0"},
                                        {"/gpu:1", "/device:GPU:1"},
                                        {"GPU:01", "/device:GPU:1"},
                                        {"/device:GPU:1", "/device:GPU:1"},
                                        {"gpu:", NULL},
                                        {"gpu:-1", NULL},
                                        {"/", NULL},
                                        {"gpu:0 ", NULL},
                                        {"gpu:99999", NULL}};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        tstop_graph *g;
        assert_ok(tstop_graph_new(NULL, &g, &err));
        tstop_device_begin(g, spellings[i][0]);
        tstop_value one = tstop_number(g, 1);
        if (spellings[i][1])
            assert_string_equal(one.node->device, spellings[i][1]);
        else
            assert_fails(tstop_graph_status(g, &err), TSTOP_INVALID, "is not the name of a device");
        tstop_graph_free(g);
    }
}

static void an_absent_device_is_an_error_unless_placement_is_soft(void **state) {
    (void)state;
    tstop_graph *g;
    assert_ok(tstop_graph_new(NULL, &g, &err));
    tstop_device_begin(g, "/cpu:0");
    tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SCALAR), gradient;
    assert_ok(tstop_graph_place(g, false, false, &err));
    tstop_device_begin(g, "/gpu:0");
    tstop_value y = tstop_exp(g, x);
    tstop_device_begin(g, "");
    assert_null(tstop_neg(g, x).node->device);
    tstop_device_end(g);
    tstop_device_end(g);
    assert_string_equal(tstop_abs(g, x).node->device, "/device:CPU:0");
    tstop_device_end(g);
    tstop_gradients(g, y, &x, 1, &gradient);
    assert_string_equal(gradient.node->device, "/device:GPU:0");

    assert_fails(tstop_graph_place(g, false, false, &err), TSTOP_UNSUPPORTED,
                 "Exp is pinned to /device:GPU:0");
    assert_contains(err.message, "devices_test.c:");
    char log[TSTOP_LOG_TAIL_BYTES + 1];
    uint64_t seen = 0;
    assert_ok(tstop_graph_place(g, true, false, &err));
    assert_false(tstop_log_tail(&seen, log));
    assert_ok(tstop_graph_place(g, true, true, &err));
    assert_true(tstop_log_tail(&seen, log));
    assert_contains(log, "x (Placeholder): /device:CPU:0\n");
    assert_contains(log, "Exp (Exp): /device:CPU:0, in place of /device:GPU:0\n");

    tstop_device_end(g);
    assert_fails(tstop_graph_status(g, &err), TSTOP_INVALID, "has no tstop_device_begin");
    tstop_graph_free(g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_spelling_names_the_same_device),
        cmocka_unit_test(an_absent_device_is_an_error_unless_placement_is_soft),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
