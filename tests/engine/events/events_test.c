/* Refusals and failures. test_tensorboard.py has TensorBoard read what we write. */
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include <trainstop/events.h>

#include "base/log.h"
#include "engine/events/history.h"
#include "engine/png.h"
#include "support/test.h"

static tstop_error err;

static tstop_graph *graph_with(tstop_shape shape, tstop_value *x) {
    tstop_graph *g;
    assert_ok(tstop_graph_new(NULL, &g, &err));
    *x = tstop_placeholder(g, "x", TSTOP_F32, shape);
    return g;
}

static void assert_graph_fails(tstop_graph *g, const char *part) {
    assert_fails(tstop_graph_status(g, &err), TSTOP_INVALID, part);
    assert_contains(err.message, "events_test.c:");
    tstop_graph_free(g);
}

static void a_bad_summary_is_refused_at_its_line(void **state) {
    (void)state;
    tstop_value x;
    tstop_graph *g = graph_with(TSTOP_SHAPE(TSTOP_ANY), &x);
    tstop_summary_scalar(g, "s", x);
    assert_graph_fails(g, "x:0 has the shape (?,). Take its mean");
    g = graph_with(TSTOP_SHAPE(TSTOP_ANY, 3, 32, 32), &x);
    tstop_summary_images(g, "s", x, 0);
    assert_graph_fails(g, "not (?, 3, 32, 32)");
    g = graph_with(TSTOP_SCALAR, &x);
    tstop_summary_scalar(g, "s", x);
    tstop_summary_histogram(g, "s", x);
    assert_graph_fails(g, "another summary has this tag");
    g = graph_with(TSTOP_SCALAR, &x);
    tstop_summary_histogram(g, "s", (tstop_value){0});
    assert_graph_fails(g, "is missing");
}

static void a_png_takes_only_bytes_with_some_pixels(void **state) {
    (void)state;
    tstop_text png = {0};
    uint8_t pixel[4] = {0};
    assert_fails(tstop_png_encode(&(tstop_tensor){{TSTOP_F32, TSTOP_SHAPE(1, 1)}, pixel}, &png, &err),
                 TSTOP_INVALID, "not float32");
    assert_fails(tstop_png_encode(&(tstop_tensor){{TSTOP_U8, TSTOP_SHAPE(0, 1)}, pixel}, &png, &err),
                 TSTOP_LIMIT, "(0, 1)");
    assert_ok(tstop_png_encode(&(tstop_tensor){{TSTOP_U8, TSTOP_SHAPE(2, 2)}, pixel}, &png, &err));
    assert_memory_equal(png.bytes, "\x89PNG", 4);
    tstop_text_release(&png);
}

static void count_in_order(void *state, int64_t step, double value) {
    int64_t *count = state;
    assert_int_equal(step, (*count)++);
    assert_close(value, (double)step / 2, 0);
}

static void a_full_disk_costs_one_warning_and_no_earlier_event(void **state) {
    (void)state;
    tstop_events *events;
    assert_ok(tstop_events_open(test_path("new/model"), &events, &err));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}), 0);
    for (int step = 0; step < 100; step++) tstop_events_scalar(events, step, "loss", step / 2.0);
    tstop_events_close(events);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);

    char log[TSTOP_LOG_TAIL_BYTES + 1];
    uint64_t lines = 0;
    assert_true(tstop_log_tail(&lines, log));
    assert_int_equal(lines, 1);
    assert_contains(log, "No more summaries go into this event file");
    int64_t count = 0;
    assert_ok(tstop_events_visit_scalars(test_path("new/model"), "loss", count_in_order, &count, &err));
    assert_in_range(count, 20, 25); /* of 42 bytes each */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_summary_is_refused_at_its_line),
        cmocka_unit_test(a_png_takes_only_bytes_with_some_pixels),
        cmocka_unit_test(a_full_disk_costs_one_warning_and_no_earlier_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
