#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/thread.h"
#include "sample.h"

enum { STOP_BYTES = 10500 }; /* a little more than the dump of `type` takes */
static const tstop_type type = {TSTOP_F32, {1, {2500}}};

static void write_stop(const char *folder, uint64_t id, bool is_incident, tstop_quota *quota) {
    sample s;
    sample_init(&s, &type, 1);
    if (is_incident) s.stop.incident = &s.incident;
    tstop_error err;
    assert_ok(sample_write(&s, folder, id, quota, &err));
    sample_release(&s);
}

/* "1 3 4", with a ? after each that lacks values. */
static void assert_kept(const char *folder, const char *expected) {
    tstop_error err;
    tstop_series shelf;
    tstop_text ids = {0};
    assert_ok(tstop_shelf_read(test_path(folder), &shelf, &err));
    for (size_t i = 0; i < shelf.count; i++) {
        tstop_dump_label label;
        assert_ok(tstop_dump_peek(shelf.files[i].path, &label, &err));
        tstop_text_format(&ids, "%s%" PRIu64 "%s", i ? " " : "", shelf.files[i].number,
                          label.is_complete ? "" : "?");
        tstop_dump_label_release(&label);
    }
    assert_string_equal(tstop_text_string(&ids), expected);
    tstop_text_release(&ids);
    tstop_series_release(&shelf);
}

static void the_oldest_go_first_and_incidents_last(void **state) {
    (void)state;
    tstop_quota *quota = sample_quota(UINT64_C(3) * STOP_BYTES);
    for (uint64_t id = 1; id <= 6; id++) write_stop("order", id, id == 2, quota);
    assert_kept("order", "2 5 6");
    for (uint64_t id = 7; id <= 9; id++) write_stop("order", id, true, quota);
    assert_kept("order", "7 8 9");
    write_stop("order", 10, false, quota);
    assert_kept("order", "8 9 10");
    tstop_quota_free(quota);
}

static void a_jobs_latest_incident_makes_way_only_for_another_job(void **state) {
    (void)state;
    tstop_quota *quota = sample_quota(STOP_BYTES + STOP_BYTES / 2);
    write_stop("first", 1, true, quota);
    write_stop("first", 2, false, quota);
    assert_kept("first", "1 2?");
    write_stop("second", 1, false, quota);
    assert_kept("first", "");
    assert_kept("second", "1");
    tstop_quota_free(quota);
}

static void files_of_an_earlier_run_count_and_a_lower_limit_removes_some(void **state) {
    (void)state;
    tstop_quota *quota = sample_quota(UINT64_MAX);
    for (uint64_t id = 1; id <= 4; id++) write_stop("again", id, id == 1, quota);
    tstop_quota_free(quota);
    const char *bystander = test_write("again/stop-1.tsdump.notes", "mine");

    quota = sample_quota(UINT64_C(2) * STOP_BYTES);
    tstop_error err;
    tstop_series shelf;
    assert_ok(tstop_shelf_read(test_path("again"), &shelf, &err));
    assert_ok(tstop_quota_adopt(quota, &shelf, &err));
    tstop_quota_enforce(quota);
    assert_kept("again", "1 4");
    write_stop("again", 5, false, quota);
    assert_kept("again", "1 5");
    struct stat info;
    assert_int_equal(stat(bystander, &info), 0);
    tstop_series_release(&shelf);
    tstop_quota_free(quota);
}

typedef struct {
    sample stop;
    tstop_dump_options options;
    tstop_status status;
} writing;

static void *write_many(void *state) {
    writing *w = state;
    tstop_error err;
    for (w->stop.stop.id = 1; w->stop.stop.id <= 50 && w->status == TSTOP_OK; w->stop.stop.id++)
        w->status = tstop_dump_write(&w->stop.view, &w->options, &err);
    return NULL;
}

static void writers_share_one_quota(void **state) {
    (void)state;
    tstop_quota *quota = sample_quota(UINT64_C(4) * STOP_BYTES);
    writing writers[2] = {{.options = {test_path("a"), "a", "test", quota, NULL, NULL, NULL}},
                          {.options = {test_path("b"), "b", "test", quota, NULL, NULL, NULL}}};
    pthread_t threads[2];
    tstop_error err;
    for (size_t i = 0; i < 2; i++) {
        sample_init(&writers[i].stop, &type, 1);
        assert_ok(tstop_thread_start(&threads[i], "writer", write_many, &writers[i], &err));
    }
    for (size_t i = 0; i < 2; i++) tstop_thread_join(threads[i]);
    size_t kept = 0;
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(writers[i].status, TSTOP_OK);
        tstop_series shelf;
        assert_ok(tstop_shelf_read(writers[i].options.folder, &shelf, &err));
        kept += shelf.count;
        tstop_series_release(&shelf);
        sample_release(&writers[i].stop);
    }
    assert_int_equal(kept, 4);
    tstop_quota_free(quota);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_go_first_and_incidents_last),
        cmocka_unit_test(a_jobs_latest_incident_makes_way_only_for_another_job),
        cmocka_unit_test(files_of_an_earlier_run_count_and_a_lower_limit_removes_some),
        cmocka_unit_test(writers_share_one_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
