#include "debug/probe/link/metrics.h"

#include "support/test.h"

typedef struct {
    size_t received;
    int64_t last_step;
    uint64_t last_sequence, dropped;
} tally;

static void deliver(tstop_outbox *outbox, tally *seen) {
    tstop_text bytes = {0};
    for (; tstop_outbox_take(outbox, (char *)"job", &bytes); tstop_text_truncate(&bytes, 0)) {
        tstop_error err;
        Tstop__ProbeMessage *message;
        assert_ok(tstop_wire_unpack_probe(bytes.bytes, bytes.length, &message, &err));
        assert_int_equal(message->sequence, ++seen->last_sequence);
        seen->received += message->metrics->n_steps;
        seen->last_step = message->metrics->steps[message->metrics->n_steps - 1];
        seen->dropped = message->metrics->dropped;
        tstop_wire_free(message);
    }
    tstop_text_release(&bytes);
}

enum { STEPS = 500000, STEPS_PER_FLUSH = 10000 };

/* The server acknowledges nothing. */
static tally train_unheard(bool server_reads) {
    tstop_metrics *metrics = calloc(1, sizeof *metrics);
    assert_non_null(metrics);
    tstop_outbox outbox;
    tstop_outbox_init(&outbox);
    tally seen = {0};
    for (int64_t step = 0; step < STEPS; step++) {
        if (step % STEPS_PER_FLUSH == 0) tstop_metrics_flush(metrics, &outbox, false);
        if (server_reads) deliver(&outbox, &seen);
        tstop_metrics_record(metrics, step, 1);
    }
    tstop_metrics_flush(metrics, &outbox, true);
    assert_true(outbox.kept_bytes < 5 << 20);
    deliver(&outbox, &seen);
    assert_true(seen.dropped > 0);
    assert_int_equal(seen.received + seen.dropped, STEPS);
    tstop_outbox_acknowledge(&outbox, seen.last_sequence);
    assert_int_equal(outbox.kept_bytes, 0);
    free(metrics);
    return seen;
}

static void with_no_server_the_oldest_steps_are_dropped_and_counted(void **state) {
    (void)state;
    assert_int_equal(train_unheard(false).last_step, STEPS - 1);
}

static void a_server_that_never_acknowledges_cannot_fill_the_memory(void **state) {
    (void)state;
    assert_true(train_unheard(true).received < STEPS * 2 / 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_server_the_oldest_steps_are_dropped_and_counted),
        cmocka_unit_test(a_server_that_never_acknowledges_cannot_fill_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
