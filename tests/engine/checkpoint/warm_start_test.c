/* Warm start from our own checkpoints. test_safetensors.py has files that the safetensors library wrote. */
#include <trainstop/warm_start.h>

#include "base/checked.h"
#include "base/log.h"
#include "trainee.h"

#define VARIABLES(...) \
    .variables = (const char *[]){__VA_ARGS__}, .variable_count = TSTOP_COUNT(((const char *[]){__VA_ARGS__}))
#define RULE(...) .names = &(tstop_name_rule){__VA_ARGS__}, .name_count = 1

static const char *source;

static int make_source(void **state) {
    (void)state;
    source = trainee_folder("source", 1);
    return 0;
}

static void the_step_and_the_optimiser_start_afresh(void **state) {
    (void)state;
    tstop_error err;
    trainee t = trainee_new((trainee_options){0});
    assert_ok(tstop_warm_start_apply(&(tstop_warm_start){.from = source}, t.runner, NULL, &err));
    assert_close(trainee_weight(&t), 0.75, 1e-6);
    assert_int_equal(tstop_runner_step(t.runner), 0);
    trainee_train(&t, 1, 1);
    assert_close(trainee_weight(&t), 0.5, 1e-6); /* only Adam's first step is exactly the rate */
    trainee_free(&t);
}

static void the_report_accounts_for_every_variable_and_tensor(void **state) {
    (void)state;
    tstop_error err;
    trainee t = trainee_new((trainee_options){.name = "new_w"});
    const tstop_name_rule names[] = {
        {"new", .source = "partial"}, {"(old_)?new_(.)", .source = "$1$2"}, {"new_w|mask", .source = "$0$$"}};
    const tstop_warm_start settings = {source, VARIABLES("ne", "mask", "lags"), names, 3,
                                       .allow_missing = true};
    tstop_warm_report *report;
    assert_ok(tstop_warm_start_apply(&settings, t.runner, &report, &err));
    assert_close(trainee_weight(&t), 0.75, 1e-6);
    assert_string_equal(report->path, trainee_file(source, 1));
    const tstop_warm_entry expected[] = {{TSTOP_WARM_NOT_SELECTED, "flags", .source = NULL},
                                         {TSTOP_WARM_MISSING, "mask", .source = "mask$"},
                                         {TSTOP_WARM_LOADED, "new_w", .source = "w"},
                                         {TSTOP_WARM_UNUSED, .source = "flags"},
                                         {TSTOP_WARM_UNUSED, .source = "mask"}};
    assert_int_equal(report->count, TSTOP_COUNT(expected));
    for (size_t i = 0; i < TSTOP_COUNT(expected); i++) {
        assert_int_equal(report->entries[i].outcome, expected[i].outcome);
        if (expected[i].variable) assert_string_equal(report->entries[i].variable, expected[i].variable);
        if (expected[i].source) assert_string_equal(report->entries[i].source, expected[i].source);
    }
    char logged[TSTOP_LOG_TAIL_BYTES + 1];
    assert_true(tstop_log_tail(&(uint64_t){0}, logged));
    assert_contains(logged, "not in the file (1): mask");
    assert_contains(logged, "no variable's name starts with \"lags\"");
    assert_contains(logged, "the rule for \"new\" was not used");
    tstop_warm_report_free(report);
    trainee_free(&t);
}

static void the_first_of_several_names_that_the_file_has_is_taken(void **state) {
    (void)state;
    tstop_error err;
    trainee t = trainee_new((trainee_options){.name = "new_w"});
    const tstop_warm_start settings = {source, RULE("new_w", .source = "absent|w|flags")};
    tstop_warm_report *report;
    assert_ok(tstop_warm_start_apply(&settings, t.runner, &report, &err));
    assert_close(trainee_weight(&t), 0.75, 1e-6);
    assert_string_equal(report->entries[2].source, "w");
    tstop_warm_report_free(report);
    trainee_free(&t);
}

static void a_mistake_is_named_and_changes_nothing(void **state) {
    (void)state;
    tstop_error err;
    const struct {
        trainee_options model;
        tstop_warm_start settings;
        tstop_status status;
        const char *cause;
    } cases[] = {
        {{.name = "flag"}, {.from = source}, TSTOP_NOT_FOUND, "set allow_missing. Did you mean \"flags\"?"},
        {{.width = 4}, {.from = source}, TSTOP_INVALID, "w is (4,), but the file's w is (3,)"},
        {{0}, {source, VARIABLES("x")}, TSTOP_NOT_FOUND, "it would load nothing"},
        {{0}, {source, VARIABLES("*")}, TSTOP_INVALID, "Write .* for any text"},
        {{0}, {source, RULE("w", .source = "flags")}, TSTOP_INVALID, "Only floats are converted"},
        {{0}, {source, RULE("w", "w", .transpose = true)}, TSTOP_INVALID, "no matrix"},
        {{0}, {source, RULE("(w)", .source = "$2")}, TSTOP_INVALID, "has 1 group"},
        {{0}, {source, RULE("w", .source = "w$")}, TSTOP_INVALID, "Write $$"},
        {{0}, {.from = test_path("sorce")}, TSTOP_NOT_FOUND, "\"source\"?"},
        {{0}, {.from = NULL}, TSTOP_INVALID, "needs the path"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        trainee t = trainee_new(cases[i].model);
        assert_fails(tstop_warm_start_apply(&cases[i].settings, t.runner, NULL, &err), cases[i].status,
                     cases[i].cause);
        assert_close(trainee_weight(&t), 1, 0);
        trainee_free(&t);
    }
}

static void our_own_checksums_are_verified(void **state) {
    (void)state;
    tstop_error err;
    const char *path = trainee_file(trainee_folder("damaged", 0), 0);
    trainee_flip(path, -1);
    trainee t = trainee_new((trainee_options){0});
    assert_fails(tstop_warm_start_apply(&(tstop_warm_start){.from = path}, t.runner, NULL, &err),
                 TSTOP_CORRUPT, "its checksum is wrong");
    trainee_free(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_step_and_the_optimiser_start_afresh),
        cmocka_unit_test(the_report_accounts_for_every_variable_and_tensor),
        cmocka_unit_test(the_first_of_several_names_that_the_file_has_is_taken),
        cmocka_unit_test(a_mistake_is_named_and_changes_nothing),
        cmocka_unit_test(our_own_checksums_are_verified),
    };
    return cmocka_run_group_tests(tests, make_source, NULL);
}
