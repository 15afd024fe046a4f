#include "debug/probe/journal/course.h"

#include <string.h>

#include "protocol/journal.h"
#include "support/test.h"

static int set_up(void **state) {
    *state = test_calloc(1, sizeof(tstop_course));
    return 0;
}

static int tear_down(void **state) {
    tstop_course_release(*state);
    test_free(*state);
    return 0;
}

/* `fields` are more of the entry, as JSON with ' for ". */
static tstop_status offer(tstop_course *course, int step, const char *action, const char *fields,
                          tstop_error *err) {
    tstop_text line = {0};
    tstop_text_format(&line, "{'version':1,'step':%d,'action':'%s',%s}", step, action, fields);
    for (char *quote = line.bytes; (quote = strchr(quote, '\''));) *quote = '"';
    json_t *object = json_loads(line.bytes, 0, NULL);
    assert_non_null(object);
    tstop_arena arena = {0};
    Tstop__JournalEntry *entry;
    tstop_status status = tstop_journal_entry_from_json(object, &arena, &entry, err);
    if (status == TSTOP_OK) status = tstop_course_take(course, entry, err);
    tstop_arena_release(&arena);
    json_decref(object);
    tstop_text_release(&line);
    return status;
}

static void take(tstop_course *course, int step, const char *action, const char *fields) {
    tstop_error err;
    if (offer(course, step, action, fields, &err) != TSTOP_OK) fail_msg("%s", err.message);
}

static void take_value(tstop_course *course, int step, const char *action, const char *fields) {
    take(course, step, "value", "'part':{'dtype':'float32','shape':[1],'data':'AACAPw=='}");
    take(course, step, action, fields);
}

static void assert_rate(const tstop_course *course, int64_t step, double rate) {
    assert_true(tstop_course_track_at(&course->tracks[0], step) == rate);
}

static void a_rewind_keeps_the_values_of_their_time_and_brings_the_current_ones_back(void **state) {
    tstop_course *course = *state;
    take(course, 10, "set", "'tensor':'rate','setting':{'before':1,'after':2}");
    take(course, 20, "set", "'tensor':'rate','setting':{'before':2,'after':3}");
    take(course, 30, "set", "'tensor':'rate','setting':{'before':3,'after':4}");
    take(course, 30, "skip", "'steps':{'first':12,'last':17}");
    take(course, 30, "skip", "'records':[{'file':'a.csv','record':5,'number':5}]");
    assert_false(tstop_course_skips(course, 16));
    assert_int_equal(tstop_course_left_out(course, 29), 0);

    take(course, 40, "rewind", "'steps':{'first':15,'last':39}");
    assert_rate(course, 9, 1);
    assert_rate(course, 14, 2);
    assert_rate(course, 15, 4);
    assert_rate(course, 25, 4);
    for (int64_t step = 0; step < 40; step++) {
        assert_int_equal(tstop_course_skips(course, step), step >= 15 && step <= 17);
        assert_int_equal(tstop_course_left_out(course, step), step >= 15);
    }
}

static void after_a_restart_a_new_setting_overrules_one_that_lies_ahead(void **state) {
    tstop_course *course = *state;
    take(course, 20, "set", "'tensor':'rate','setting':{'before':1,'after':2}");
    take(course, 10, "set", "'tensor':'rate','setting':{'before':1,'after':3}");
    assert_rate(course, 9, 1);
    assert_rate(course, 20, 3);
}

static void a_rewind_drops_later_values_but_not_an_assignment_at_its_step(void **state) {
    tstop_course *course = *state;
    take_value(course, 5, "assign", "'number':1,'tensor':'w'");
    take_value(course, 5, "inject", "'number':2,'tensor':'x:0'");
    take(course, 5, "commit", "'injections':[2]");
    take_value(course, 6, "assign", "'number':4,'tensor':'w'");
    assert_int_equal(course->value_count, 3);
    take(course, 9, "rewind", "'steps':{'first':5,'last':8}");
    assert_int_equal(course->value_count, 1);
    assert_int_equal(course->values[0].number, 1);
    assert_true(tstop_tensor_get(&course->values[0].tensor, 0) == 1);
}

static void retries_outlast_rewinds_and_restarts_but_not_a_new_model_from_step_0(void **state) {
    tstop_course *course = *state;
    take(course, 0, "start", "'start':{'model':'a'}");
    take(course, 9, "retry", "'why':'nan'");
    take(course, 9, "rewind", "'steps':{'first':0,'last':8}");
    take(course, 0, "start", "'start':{'model':'a'}");
    take(course, 4, "retry", "'why':'nan'");
    take(course, 4, "start", "'start':{'model':'b'}");
    assert_int_equal(tstop_course_retries(course, "nan"), 2);
    assert_int_equal(tstop_course_retries(course, "spike"), 0);
    assert_int_equal(course->model_since, 4);
    take(course, 0, "start", "'start':{'model':'c'}");
    assert_int_equal(tstop_course_retries(course, "nan"), 0);
}

static void entries_that_make_no_sense_are_refused(void **state) {
    static const char *const cases[][3] = {
        {"dance", "'who':null", "there is no action \"dance\""},
        {"set", "'tensor':'rate'", "has no \"setting\""},
        {"set", "'setting':{'after':'fast'}", "\"after\" must be a number"},
        {"set", "'setting':{'after':'NaN'}", "is NaN"},
        {"skip", "'records':[7]", "\"records\" must be an object"},
        {"rewind", "'steps':{'first':-1}", "cannot be negative"},
        {"assign", "'tensor':'w'", "do not hold the value"},
        {"value", "'part':{'dtype':'float32','data':'A'}", "must be base64"},
        {"value", "'part':{'dtype':'float32','offset':8}", "an earlier part"},
        {"value", "'part':{'dtype':'float32','shape':[1,1,1,1,1,1,1,1,1,1,1,1,1]}", "over 12 axes"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tstop_error err;
        assert_int_equal(offer(*state, 0, cases[i][0], cases[i][1], &err), TSTOP_CORRUPT);
        if (!strstr(err.message, cases[i][2])) fail_msg("%s", err.message);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_rewind_keeps_the_values_of_their_time_and_brings_the_current_ones_back),
        TEST(after_a_restart_a_new_setting_overrules_one_that_lies_ahead),
        TEST(a_rewind_drops_later_values_but_not_an_assignment_at_its_step),
        TEST(retries_outlast_rewinds_and_restarts_but_not_a_new_model_from_step_0),
        TEST(entries_that_make_no_sense_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
