#include "debug/trace/view.h"

#include "debug/trace/convert.h"
#include "support/test.h"

/* x -> hidden/Relu -> Mean, of which the stop captured the first two. */
typedef struct {
    Tstop__Node nodes[3], *node_pointers[3];
    Tstop__Input inputs[3], *input_pointers[3];
    Tstop__Tensor tensors[2], *tensor_pointers[2];
    int64_t length;
    Tstop__Graph graph;
    Tstop__Summaries summaries;
    Tstop__Run run;
    Tstop__Stop stop;
    tstop_graph_index index;
    tstop_view view;
} scene;

static void build(scene *s) {
    static const char *const names[] = {"x", "hidden/Relu", "Mean"};
    *s = (scene){.length = 4,
                 .graph = TSTOP__GRAPH__INIT,
                 .summaries = TSTOP__SUMMARIES__INIT,
                 .run = TSTOP__RUN__INIT,
                 .stop = TSTOP__STOP__INIT};
    for (uint32_t i = 0; i < 3; i++) {
        tstop__node__init(s->node_pointers[i] = &s->nodes[i]);
        tstop__input__init(s->input_pointers[i] = &s->inputs[i]);
        s->nodes[i].name = (char *)names[i];
        s->nodes[i].outputs = 1;
        s->nodes[i].inputs = &s->input_pointers[i];
        s->nodes[i].n_inputs = i > 0;
        s->inputs[i].node = i - 1;
    }
    for (uint32_t i = 0; i < 2; i++) {
        tstop__tensor__init(s->tensor_pointers[i] = &s->tensors[i]);
        s->tensors[i].node = i;
        s->tensors[i].dtype = TSTOP_F32;
        s->tensors[i].n_shape = 1;
        s->tensors[i].shape = &s->length;
    }
    s->graph.nodes = s->node_pointers;
    s->graph.n_nodes = 3;
    s->summaries.tensors = s->tensor_pointers;
    s->summaries.n_tensors = 2;
    s->run.number = 7;
    s->stop.run = &s->run;
    s->stop.computed = true;
}

static tstop_status open_view(scene *s, tstop_error *err) {
    TSTOP_TRY(tstop_graph_index_init(&s->index, &s->graph, err));
    const Tstop__Summaries *part = &s->summaries;
    tstop_status status =
        tstop_view_init(&s->view, &s->index, &s->stop, &part, 1, (tstop_view_source){0}, err);
    if (status != TSTOP_OK) tstop_graph_index_release(&s->index);
    return status;
}

static void lookups_find_tensors_or_say_why_not(void **state) {
    (void)state;
    scene s;
    tstop_error err;
    const tstop_view_tensor *tensor;
    build(&s);
    assert_ok(open_view(&s, &err));
    assert_ok(tstop_view_find(&s.view, "hidden/Relu", &tensor, &err));
    assert_string_equal(tensor->name, "hidden/Relu:0");
    size_t count;
    assert_int_equal(tstop_graph_index_recipients(&s.index, 1, &count)->node, 2);
    assert_int_equal(count, 1);
    tstop_slice all = tstop_slice_all(&tensor->type.shape);
    assert_fails(tstop_view_read(&s.view, tensor, &all, 2, SIZE_MAX, NULL, &err), TSTOP_RANGE, "has 4");
    assert_fails(tstop_view_find(&s.view, "hiden/Relu:0", &tensor, &err), TSTOP_NOT_FOUND,
                 "Did you mean \"hidden/Relu:0\"?");
    assert_fails(tstop_view_find(&s.view, "Mean:0", &tensor, &err), TSTOP_NOT_FOUND,
                 "run #7 did not compute it");
    s.stop.computed = false;
    assert_fails(tstop_view_find(&s.view, "Mean:0", &tensor, &err), TSTOP_NOT_FOUND, "has not started");
    tstop_view_release(&s.view);
    tstop_graph_index_release(&s.index);
}

#define assert_refused(damage, status, part)             \
    do {                                                 \
        build(&s);                                       \
        damage;                                          \
        assert_fails(open_view(&s, &err), status, part); \
    } while (0)

static void damaged_messages_are_refused(void **state) {
    (void)state;
    scene s;
    tstop_error err;
    assert_refused(s.inputs[1].node = 2, TSTOP_CORRUPT, "not an output of an earlier node");
    assert_refused(s.inputs[1].output = 1, TSTOP_CORRUPT, "not an output of an earlier node");
    assert_refused(s.nodes[2].name = s.nodes[0].name, TSTOP_CORRUPT, "two nodes named x");
    assert_refused(s.tensors[1].node = 3, TSTOP_CORRUPT, "which the graph lacks");
    assert_refused(s.tensors[1].node = 0, TSTOP_CORRUPT, "lists x:0 twice");
    assert_refused(s.tensors[1].dtype = 99, TSTOP_CORRUPT, "not a dtype");
    assert_refused(s.tensors[1].n_shape = 99, TSTOP_LIMIT, "99 dimensions");
    assert_refused(s.length = INT64_MAX, TSTOP_LIMIT, "too large");
    assert_refused(s.stop.run = NULL, TSTOP_CORRUPT, "which run");
    assert_refused(s.summaries.stop_id = 9, TSTOP_CORRUPT, "summaries of stop 9");
}

static void a_run_is_described_in_the_words_of_tfdbg(void **state) {
    (void)state;
    Tstop__Run run = TSTOP__RUN__INIT;
    run.number = 1;
    run.fetches = run.feeds = (char *[]){(char *)"accuracy/accuracy/Mean:0", (char *)"y:0"};
    run.n_fetches = 1;
    run.n_feeds = 2;
    tstop_text text = {0};
    tstop_run_describe(&run, &text);
    assert_string_equal(tstop_text_string(&text), "run #1: 1 fetch (accuracy/accuracy/Mean:0); 2 feeds");
    tstop_text_release(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lookups_find_tensors_or_say_why_not),
        cmocka_unit_test(damaged_messages_are_refused),
        cmocka_unit_test(a_run_is_described_in_the_words_of_tfdbg),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
