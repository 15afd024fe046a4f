#include "protocol/wire.h"

#include "support/test.h"

static tstop_status send_and_receive(Tstop__ProbeMessage message, tstop_error *err) {
    tstop_text bytes = {0};
    Tstop__ProbeMessage *received = NULL;
    tstop_status status = tstop_wire_pack(&message.base, TSTOP_WIRE_MAX_PROBE_MESSAGE, &bytes, err);
    if (status == TSTOP_OK) status = tstop_wire_unpack_probe(bytes.bytes, bytes.length, &received, err);
    if (received) assert_int_equal(received->body_case, message.body_case);
    tstop_wire_free(received);
    tstop_text_release(&bytes);
    return status;
}

static void text_must_be_utf8(void **state) {
    (void)state;
    tstop_error err;
    Tstop__Hello hello = TSTOP__HELLO__INIT;
    hello.name = (char *)"caf\xc3\xa9";
    assert_ok(send_and_receive(TSTOP_PROBE_MESSAGE(HELLO, hello, &hello), &err));
    hello.name = (char *)"caf\xe9";
    assert_fails(send_and_receive(TSTOP_PROBE_MESSAGE(HELLO, hello, &hello), &err), TSTOP_CORRUPT,
                 "hello: name: the text is not UTF-8");
}

static void an_enum_must_have_a_known_value(void **state) {
    (void)state;
    tstop_error err;
    Tstop__Stop stop = TSTOP__STOP__INIT;
    stop.reason = (Tstop__Stop__Reason)77;
    assert_fails(send_and_receive(TSTOP_PROBE_MESSAGE(STOP, stop, &stop), &err), TSTOP_CORRUPT, "reason: 77");
}

static void metrics_must_have_even_columns(void **state) {
    (void)state;
    tstop_error err;
    Tstop__Metrics metrics = TSTOP__METRICS__INIT;
    metrics.steps = (int64_t[]){1};
    metrics.n_steps = 1;
    assert_fails(send_and_receive(TSTOP_PROBE_MESSAGE(METRICS, metrics, &metrics), &err), TSTOP_CORRUPT,
                 "column");
}

static void garbage_is_refused(void **state) {
    (void)state;
    tstop_error err;
    Tstop__ProbeMessage *message;
    assert_fails(tstop_wire_unpack_probe("\xff\xff\xff", 3, &message, &err), TSTOP_CORRUPT,
                 "not a ProbeMessage");
    assert_null(message);
}

static void a_small_message_cannot_unpack_to_a_huge_one(void **state) {
    (void)state;
    enum { COUNT = 100000 };
    static Tstop__Node empty = TSTOP__NODE__INIT, *nodes[COUNT];
    for (size_t i = 0; i < COUNT; i++) nodes[i] = &empty;
    Tstop__Graph graph = TSTOP__GRAPH__INIT;
    graph.nodes = nodes;
    graph.n_nodes = COUNT;
    tstop_error err;
    assert_fails(send_and_receive(TSTOP_PROBE_MESSAGE(GRAPH, graph, &graph), &err), TSTOP_LIMIT,
                 "too much memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_must_be_utf8),
        cmocka_unit_test(an_enum_must_have_a_known_value),
        cmocka_unit_test(metrics_must_have_even_columns),
        cmocka_unit_test(garbage_is_refused),
        cmocka_unit_test(a_small_message_cannot_unpack_to_a_huge_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
