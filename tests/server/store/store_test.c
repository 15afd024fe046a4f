#include "server/store/store.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <sqlite3.h>

#include "base/file.h"
#include "support/test.h"

static const char *make_folder(const char *name) {
    tstop_error err;
    const char *folder = test_path(name);
    assert_ok(tstop_make_folders(folder, 0700, &err));
    return folder;
}

static tstop_store *open_store(const char *folder) {
    tstop_error err;
    tstop_store *store;
    assert_ok(tstop_store_open(folder, NULL, NULL, &store, &err));
    return store;
}

static void add_events(tstop_store *store, int count) {
    tstop_changes changes = {0};
    for (int i = 0; i < count; i++) tstop_changes_add_event(&changes, "a", "tick", json_pack("{si}", "i", i));
    assert_true(tstop_store_submit(store, &changes));
}

static void assert_json(json_t *actual, const char *expected) {
    char *text = json_dumps(actual, JSON_COMPACT);
    assert_string_equal(text, expected);
    free(text);
    json_decref(actual);
}

static void sessions_come_back_in_order_with_their_latest_incident(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = make_folder("sessions");
    tstop_store *store = open_store(folder);
    tstop_changes changes = {0};
    tstop_changes_put_session(&changes, "z'", json_pack("{si}", "v", 1));
    tstop_changes_put_session(&changes, "a", json_pack("{sf}", "v", 0.1 + 0.2));
    tstop_changes_put_session(&changes, "z'", json_pack("{si}", "v", 2));
    tstop_changes_add_incident(&changes, "a", json_pack("{si}", "step", 1));
    tstop_changes_add_incident(&changes, "a", json_pack("{si}", "step", 2));
    tstop_changes_put_sequence(&changes, "a", 3, 8);
    tstop_changes_put_sequence(&changes, "a", 3, 9);
    assert_true(tstop_store_submit(store, &changes));
    tstop_store_close(store);

    store = open_store(folder);
    json_t *rows;
    assert_ok(tstop_store_sessions(store, &rows, &err));
    assert_json(rows,
                "[{\"record\":{\"v\":2},\"incident\":null,\"sequences\":[]},"
                "{\"record\":{\"v\":0.30000000000000004},\"incident\":{\"step\":2},\"sequences\":[[3,9]]}]");
    tstop_store_close(store);
}

static void cursors_go_on_after_a_restart_and_old_events_are_forgotten(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = make_folder("events");
    tstop_store *store = open_store(folder);
    add_events(store, 2);
    tstop_store_close(store);

    store = open_store(folder);
    assert_int_equal(tstop_store_cursor(store), 2);
    add_events(store, TSTOP_STORE_KEPT_EVENTS);
    assert_ok(tstop_store_flush(store, &err));
    assert_int_equal(tstop_store_cursor(store), TSTOP_STORE_KEPT_EVENTS + 2);
    json_t *events;
    assert_ok(tstop_store_events(store, 0, 1, &events, &err));
    assert_int_equal(json_array_size(events), 1);
    assert_int_equal(json_integer_value(json_object_get(json_array_get(events, 0), "cursor")), 3);
    json_decref(events);
    tstop_store_close(store);
}

static void assert_request(tstop_store *store, const char *session, const char *id, const char *expected) {
    tstop_error err;
    json_t *records;
    assert_ok(tstop_store_request(store, session, id, &records, &err));
    assert_json(records, expected);
}

static void each_session_keeps_its_latest_requests(void **state) {
    (void)state;
    tstop_error err;
    tstop_store *store = open_store(make_folder("requests"));
    tstop_changes changes = {0};
    tstop_changes_put_request(&changes, "quiet", "0", json_pack("{si}", "v", -1));
    for (int i = 0; i <= TSTOP_STORE_KEPT_REQUESTS; i++) {
        char id[16];
        (void)snprintf(id, sizeof id, "%d", i);
        tstop_changes_put_request(&changes, "busy", id, json_pack("{si}", "v", i));
    }
    tstop_changes_put_request(&changes, "busy", "2", json_object());
    assert_true(tstop_store_submit(store, &changes));
    assert_ok(tstop_store_flush(store, &err));
    assert_request(store, "busy", "0", "[]");
    assert_request(store, "busy", "1", "[{\"v\":1}]");
    assert_request(store, "busy", "2", "[{}]");
    assert_request(store, "quiet", "0", "[{\"v\":-1}]");
    tstop_store_close(store);
}

enum { BATCHES = 300 }; /* more than two pages */

static void check_batch(void *state, const Tstop__Metrics *batch, uint64_t total_steps) {
    int64_t *next_step = state;
    assert_int_equal(total_steps, BATCHES);
    assert_int_equal(batch->steps[0], (*next_step)++);
    assert_close(batch->series[0]->values[0], NAN, 0);
}

static void metrics_keep_their_order_their_rank_and_nan(void **state) {
    (void)state;
    tstop_error err;
    tstop_store *store = open_store(make_folder("metrics"));
    int64_t step;
    double time = 0, loss = NAN;
    Tstop__Series series = TSTOP__SERIES__INIT, *list = &series;
    Tstop__Metrics metrics = TSTOP__METRICS__INIT;
    series.n_values = metrics.n_steps = metrics.n_times = metrics.n_series = 1;
    series.values = &loss;
    metrics.steps = &step;
    metrics.times = &time;
    metrics.series = &list;
    for (step = 0; step < BATCHES; step++) {
        tstop_changes changes = {0};
        tstop_changes_add_metrics(&changes, "a", 0, &metrics);
        tstop_changes_add_metrics(&changes, "a", 1, &metrics);
        tstop_changes_add_metrics(&changes, "b", 0, &metrics);
        assert_true(tstop_store_submit(store, &changes));
    }
    assert_ok(tstop_store_flush(store, &err));
    step = 0;
    assert_ok(tstop_store_metrics(store, "a", 0, check_batch, &step, &err));
    assert_int_equal(step, BATCHES);
    tstop_store_close(store);
}

static void count_receipt(void *state, bool stored) {
    *(atomic_int *)state += stored;
}

static void a_full_disk_delays_the_receipt_and_loses_nothing(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = make_folder("full");
    tstop_store *store = open_store(folder);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max}), 0);
    atomic_int receipts = 0;
    tstop_changes changes = {0};
    tstop_changes_add_event(&changes, "a", "tick", json_object());
    tstop_changes_add_receipt(&changes, count_receipt, &receipts);
    bool submitted = tstop_store_submit(store, &changes);
    tstop_status status = tstop_store_flush(store, &err);
    int early_receipts = receipts;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);

    assert_true(submitted);
    assert_fails(status, TSTOP_IO, TSTOP_STORE_FILE);
    assert_int_equal(early_receipts, 0);
    tstop_store_close(store);
    assert_int_equal(receipts, 1);
    store = open_store(folder);
    assert_int_equal(tstop_store_cursor(store), 1);
    tstop_store_close(store);
}

static void a_later_format_is_refused_and_left_untouched(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = make_folder("later"), *path = test_path("later/" TSTOP_STORE_FILE);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, "PRAGMA user_version = 99", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    tstop_text before = {0}, after = {0};
    assert_ok(tstop_file_read(path, SIZE_MAX, &before, &err));
    tstop_store *store;
    assert_fails(tstop_store_open(folder, NULL, NULL, &store, &err), TSTOP_VERSION,
                 TSTOP_STORE_FILE " has format version 99");
    assert_ok(tstop_file_read(path, SIZE_MAX, &after, &err));
    assert_int_equal(after.length, before.length);
    assert_memory_equal(after.bytes, before.bytes, before.length);
    tstop_text_release(&before);
    tstop_text_release(&after);
}

static void a_file_that_is_no_database_is_named(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = make_folder("damaged");
    test_write("damaged/" TSTOP_STORE_FILE, "This is a note that somebody saved under the wrong name.");
    tstop_store *store;
    assert_fails(tstop_store_open(folder, NULL, NULL, &store, &err), TSTOP_CORRUPT, "Move it away");
}

static void the_file_is_private_to_one_user_and_one_server(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = make_folder("private");
    tstop_store *store = open_store(folder), *second;
    assert_fails(tstop_store_open(folder, NULL, NULL, &second, &err), TSTOP_STATE, "another server");
    struct stat info;
    assert_int_equal(stat(test_path("private/" TSTOP_STORE_FILE), &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);
    tstop_store_close(store);
}

static void network_disks_get_no_write_ahead_log(void **state) {
    (void)state;
    const unsigned long ext4 = 0xEF53, nfs = 0x6969, lustre = 0x0BD00BD0, gpfs = 0x47504653,
                        fuse = 0x65735546;
    assert_true(tstop_store_is_local(ext4));
    assert_false(tstop_store_is_local(nfs) || tstop_store_is_local(lustre) || tstop_store_is_local(gpfs) ||
                 tstop_store_is_local(fuse));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sessions_come_back_in_order_with_their_latest_incident),
        cmocka_unit_test(each_session_keeps_its_latest_requests),
        cmocka_unit_test(cursors_go_on_after_a_restart_and_old_events_are_forgotten),
        cmocka_unit_test(metrics_keep_their_order_their_rank_and_nan),
        cmocka_unit_test(a_full_disk_delays_the_receipt_and_loses_nothing),
        cmocka_unit_test(a_later_format_is_refused_and_left_untouched),
        cmocka_unit_test(a_file_that_is_no_database_is_named),
        cmocka_unit_test(the_file_is_private_to_one_user_and_one_server),
        cmocka_unit_test(network_disks_get_no_write_ahead_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
