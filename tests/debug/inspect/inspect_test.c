/* tests/server/commands/test_printing.py holds slices and their text to NumPy's. These are the promises that
 * cannot be seen from outside. */
#include <math.h>
#include <string.h>

#include "debug/inspect/print.h"
#include "engine/pattern.h"
#include "support/test.h"

static tstop_error err;

/* A view of one float32 tensor, "x:0", that is never stored: each element is its first index. */
typedef struct {
    Tstop__Node node, *nodes[1];
    Tstop__Graph graph;
    Tstop__Run run;
    Tstop__Stop stop;
    tstop_graph_index index;
    tstop_view view;
    size_t elements_read;
    bool is_gone;
} fixture;

static tstop_status read_elements(void *state, size_t tensor, const tstop_slice *slice, size_t first,
                                  size_t count, void *out, tstop_error *failure) {
    (void)tensor;
    fixture *job = state;
    if (job->is_gone) return tstop_fail(failure, TSTOP_UNAVAILABLE, "the job has gone");
    size_t row_length = tstop_slice_count(slice) / (size_t)slice->axes[0].count;
    for (size_t i = 0; i < count; i++) {
        int64_t row = slice->axes[0].start + (int64_t)((first + i) / row_length) * slice->axes[0].step;
        ((float *)out)[i] = (float)row;
    }
    job->elements_read += count;
    return TSTOP_OK;
}

static void open_view(fixture *job, tstop_shape shape) {
    *job = (fixture){.node = TSTOP__NODE__INIT,
                     .graph = TSTOP__GRAPH__INIT,
                     .run = TSTOP__RUN__INIT,
                     .stop = TSTOP__STOP__INIT};
    job->node.name = (char *)"x";
    job->node.outputs = 1;
    job->nodes[0] = &job->node;
    job->graph.nodes = job->nodes;
    job->graph.n_nodes = 1;
    job->stop.run = &job->run;
    Tstop__Summary summary = TSTOP__SUMMARY__INIT;
    summary.count = tstop_shape_count(&shape);
    Tstop__Tensor tensor = TSTOP__TENSOR__INIT;
    tensor.dtype = TSTOP_F32;
    tensor.shape = shape.dims;
    tensor.n_shape = (size_t)shape.rank;
    tensor.summary = &summary;
    Tstop__Summaries part = TSTOP__SUMMARIES__INIT;
    part.tensors = (Tstop__Tensor *[]){&tensor};
    part.n_tensors = 1;
    assert_ok(tstop_graph_index_init(&job->index, &job->graph, &err));
    assert_ok(tstop_view_init(&job->view, &job->index, &job->stop, (const Tstop__Summaries *[]){&part}, 1,
                              (tstop_view_source){.state = job, .read = read_elements}, &err));
}

static void close_view(fixture *job) {
    tstop_view_release(&job->view);
    tstop_graph_index_release(&job->index);
}

static tstop_status excerpt_of(fixture *job, const char *text, bool whole, tstop_excerpt *out) {
    tstop_selection selection;
    assert_ok(tstop_select(&job->view, text, &selection, &err));
    return tstop_excerpt_read(&job->view, &selection, whole, out, &err);
}

static void a_huge_tensor_costs_only_the_elements_shown(void **state) {
    (void)state;
    fixture job;
    tstop_excerpt excerpt;
    open_view(&job, TSTOP_SHAPE(1000000, 1000000));
    assert_ok(excerpt_of(&job, "x[::-2]", false, &excerpt));
    assert_int_equal(job.elements_read, 36);
    assert_close(tstop_tensor_get(&excerpt.shown, 0), 999999, 0);
    assert_close(tstop_tensor_get(&excerpt.shown, 35), 1, 0);
    tstop_tensor_release(&excerpt.shown);
    close_view(&job);
}

static void too_much_to_print_is_refused_before_any_read(void **state) {
    (void)state;
    fixture job;
    tstop_excerpt excerpt;
    open_view(&job, TSTOP_SHAPE(6, 6, 6, 6, 6, 6, 6, 6, 6)); /* no axis is long enough to be shortened */
    assert_fails(excerpt_of(&job, "x", false, &excerpt), TSTOP_LIMIT, "the limit is 1000000");
    assert_fails(excerpt_of(&job, "x[0]", true, &excerpt), TSTOP_LIMIT, "1679616 elements of x:0");
    assert_int_equal(job.elements_read, 0);
    close_view(&job);
}

static void a_failed_read_leaves_nothing_to_release(void **state) {
    (void)state;
    fixture job;
    tstop_excerpt excerpt;
    open_view(&job, TSTOP_SHAPE(100, 100));
    job.is_gone = true;
    assert_fails(excerpt_of(&job, "x", false, &excerpt), TSTOP_UNAVAILABLE, "has gone");
    assert_null(excerpt.shown.data);
    close_view(&job);
}

static void only_nan_and_inf_are_styled(void **state) {
    (void)state;
    float values[] = {1.5F, NAN, -INFINITY};
    tstop_page page = {0};
    tstop_print_array(
        &page, &(tstop_excerpt){.shape = TSTOP_SHAPE(3), .shown = {{TSTOP_F32, TSTOP_SHAPE(3)}, values}});
    assert_string_equal(tstop_text_string(&page.text), "array([ 1.5,  nan, -inf], dtype=float32)\n");
    tstop_text styled = {0};
    for (const tstop_span *span = page.spans; span < page.spans + page.span_count; span++)
        if (span->style == TSTOP_STYLE_NONFINITE)
            tstop_text_append_bytes(&styled, page.text.bytes + span->start, span->length);
    assert_string_equal(tstop_text_string(&styled), "nan-inf");
    tstop_text_release(&styled);
    tstop_page_release(&page);
}

static void a_name_cannot_steer_a_terminal_or_forge_a_line(void **state) {
    (void)state;
    const char *name = "a\x1b[2J\n\xff";
    tstop_page page = {0};
    tstop_page_link(&page, TSTOP_STYLE_NAME, name, "pt", name);
    assert_string_equal(tstop_text_string(&page.text), "a\xEF\xBF\xBD[2J \xEF\xBF\xBD");
    assert_int_equal(page.column, 7);
    assert_null(page.spans[0].command);
    tstop_page_release(&page);
}

static tstop_status match(const char *text, const char *name, bool *matches) {
    tstop_pattern *pattern = NULL;
    TSTOP_TRY(tstop_pattern_compile(text, &pattern, &err));
    tstop_status status = tstop_pattern_match(pattern, name, matches, &err);
    tstop_pattern_free(pattern);
    return status;
}

static void a_pattern_is_anchored_at_the_start_only(void **state) {
    (void)state;
    bool matches = false;
    assert_ok(match("cross", "cross_entropy/Log", &matches));
    assert_true(matches);
    assert_ok(match("x|Log", "cross_entropy/Log", &matches));
    assert_false(matches);
    assert_ok(match(".*Log", "cross_entropy/Log", &matches));
    assert_true(matches);
}

static void a_pattern_that_is_wrong_or_runs_away_is_refused(void **state) {
    (void)state;
    bool matches = false;
    assert_fails(match("*Log", "Log", &matches), TSTOP_INVALID, "at character 1. Write .* for any text");
    assert_fails(match("(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", &matches), TSTOP_LIMIT,
                 "takes too long");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_huge_tensor_costs_only_the_elements_shown),
        cmocka_unit_test(too_much_to_print_is_refused_before_any_read),
        cmocka_unit_test(a_failed_read_leaves_nothing_to_release),
        cmocka_unit_test(only_nan_and_inf_are_styled),
        cmocka_unit_test(a_name_cannot_steer_a_terminal_or_forge_a_line),
        cmocka_unit_test(a_pattern_is_anchored_at_the_start_only),
        cmocka_unit_test(a_pattern_that_is_wrong_or_runs_away_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
