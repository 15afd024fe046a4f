#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/checked.h"
#include "base/file.h"
#include "base/log.h"
#include "base/names.h"
#include "base/nearest.h"
#include "support/test.h"

static tstop_error err;

static void context_goes_before_the_cause(void **state) {
    (void)state;
    assert_int_equal(tstop_context(&err, tstop_fail_errno(&err, ENOENT, "cannot open %s", "a"), "spec %d", 1),
                     TSTOP_NOT_FOUND);
    assert_string_equal(err.message, "spec 1: cannot open a: No such file or directory");
    assert_int_equal(tstop_context(&err, TSTOP_OK, "unused"), TSTOP_OK);
}

static void a_long_message_is_cut_between_characters(void **state) {
    (void)state;
    for (int shift = 0; shift < 3; shift++) {
        tstop_error_set(&err, TSTOP_INVALID, "%*s", shift, "");
        for (size_t i = 0; i < TSTOP_MESSAGE_SIZE; i++) tstop_error_append(&err, "\xE2\x82\xAC");
        tstop_text clean = {0};
        tstop_text_append_utf8(&clean, err.message, strlen(err.message));
        assert_string_equal(clean.bytes, err.message);
        assert_string_equal(clean.bytes + clean.length - 3, "...");
        tstop_text_release(&clean);
    }
}

static void outside_bytes_become_harmless_text(void **state) {
    (void)state;
    /* An escape, a NUL, an overlong slash, a surrogate, the one-character CSI, and a character cut short. */
    const char bytes[] = "\xC3\xA9\t\x1B|\0|\xC0\xAF|\xED\xA0\x80|\xC2\x9B|\xE2\x82";
#define X "\xEF\xBF\xBD"
    tstop_text text = {0};
    tstop_text_append_printable(&text, bytes, sizeof bytes - 1);
    assert_string_equal(text.bytes, "\xC3\xA9\t" X "|" X "|" X X "|" X X X "|" X "|" X X);
    tstop_text_truncate(&text, 0);
    tstop_text_append_utf8(&text, bytes, 6);
    assert_string_equal(text.bytes, "\xC3\xA9\t\x1B|" X);
#undef X
    tstop_text_release(&text);
}

static void sizes_that_overflow_are_refused(void **state) {
    (void)state;
    tstop_arena arena = {0};
    assert_null(tstop_arena_alloc(&arena, SIZE_MAX / 2, 4));
    assert_null(tstop_arena_alloc(&arena, SIZE_MAX - 20, 1));
    tstop_text text = {0};
    tstop_text_append(&text, "kept");
    tstop_text_repeat(&text, 'x', SIZE_MAX - 2);
    tstop_text_append(&text, "dropped");
    assert_int_equal(tstop_text_status(&text, &err), TSTOP_NO_MEMORY);
    assert_string_equal(text.bytes, "kept");
    tstop_text_release(&text);
}

static const char *nearest_to(const char *typed) {
    static const char *const names[] = {"learning_rate", "Softmax:0", "cross_entropy/Log:0",
                                        "gradients/Log_grad/div:0", "y"};
    tstop_nearest nearest = {.typed = typed};
    for (size_t i = 0; i < TSTOP_COUNT(names); i++) tstop_nearest_offer(&nearest, names[i]);
    return nearest.best ? nearest.best : "";
}

static void the_nearest_name_is_offered_only_when_it_is_close(void **state) {
    (void)state;
    assert_string_equal(nearest_to("learning_rte"), "learning_rate");
    assert_string_equal(nearest_to("sofmtax:0"), "Softmax:0");
    assert_string_equal(nearest_to("log"), "cross_entropy/Log:0");
    assert_string_equal(nearest_to("momentum"), "");
    assert_string_equal(nearest_to("x"), "");
}

static void names_are_found_after_the_table_has_grown(void **state) {
    (void)state;
    tstop_arena arena = {0};
    tstop_names names = {0};
    assert_false(tstop_names_get(&names, "n0", NULL));
    for (size_t i = 0; i < 1000; i++)
        assert_ok(tstop_names_put(&names, tstop_arena_format(&arena, "n%zu", i % 700), i, &err));
    assert_int_equal(names.count, 700);
    for (size_t i = 300, found = 0; i < 1000; i++) {
        assert_true(tstop_names_get(&names, tstop_arena_format(&arena, "n%zu", i % 700), &found));
        assert_int_equal(found, i);
    }
    assert_false(tstop_names_get(&names, "n700", NULL));
    tstop_names_release(&names);
    tstop_arena_release(&arena);
}

static void a_file_is_replaced_with_its_mode_and_read_under_a_limit(void **state) {
    (void)state;
    assert_ok(tstop_make_folders(test_path("a/b/"), 0700, &err));
    const char *path = test_write("a/b/file", "old and longer");
    assert_ok(tstop_file_replace(path, "new", 3, 0640, &err));
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0640);
    tstop_text text = {0};
    assert_fails(tstop_file_read(path, 2, &text, &err), TSTOP_LIMIT,
                 "a/b/file is larger than the limit of 2 bytes");
    assert_ok(tstop_file_read(path, 3, &text, &err));
    assert_string_equal(text.bytes, "new");
    tstop_text_release(&text);
    assert_fails(tstop_make_folders(test_path("a/b/file/c"), 0700, &err), TSTOP_IO,
                 "a/b/file: Not a directory");
}

static const char *suggestion_for(const char *name) {
    tstop_error_set(&err, TSTOP_NOT_FOUND, "absent");
    assert_int_equal(tstop_file_suggest(test_path(name), &err), TSTOP_NOT_FOUND);
    return err.message;
}

static void a_missing_file_or_folder_is_offered_its_likely_name_but_not_a_sibling(void **state) {
    (void)state;
    assert_ok(tstop_make_folders(test_path("fashion"), 0700, &err));
    test_write("fashion/t10k-images.gz", "");
    assert_string_equal(suggestion_for("fashion/t10k-images"), "absent. Did you mean \"t10k-images.gz\"?");
    assert_string_equal(suggestion_for("fahsion/deeper/t10k-images.gz"), "absent. Did you mean \"fashion\"?");
    assert_string_equal(suggestion_for("fashion/train-images.gz"), "absent");
}

static void the_comparison_of_floats_lets_no_nan_through(void **state) {
    (void)state;
    assert_false(test_is_close(strtod("nan", NULL), 1, 1e9));
    assert_false(test_is_close(strtod("inf", NULL), 1, 1e9));
    assert_false(test_is_close(1 + 1e-12, 1, 1e-13));
    assert_true(test_is_close(1 + 1e-12, 1, 1e-11));
}

static void the_tail_of_the_log_holds_whole_lines_and_whole_characters(void **state) {
    (void)state;
    char tail[TSTOP_LOG_TAIL_BYTES + 1];
    uint64_t seen = 0;
    int filling = TSTOP_LOG_TAIL_BYTES - (int)strlen("trainstop: \n");
    tstop_inform("%*s\xE2\x82\xAC", filling - 2, "");
    assert_true(tstop_log_tail(&seen, tail));
    assert_int_equal(strlen(tail), TSTOP_LOG_TAIL_BYTES - 2);
    assert_false(tstop_log_tail(&seen, tail));
    tstop_inform("one");
    tstop_warn("two\xFF");
    assert_true(tstop_log_tail(&seen, tail));
    assert_string_equal(tail, "trainstop: one\ntrainstop: warning: two\xEF\xBF\xBD\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_goes_before_the_cause),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(outside_bytes_become_harmless_text),
        cmocka_unit_test(sizes_that_overflow_are_refused),
        cmocka_unit_test(the_nearest_name_is_offered_only_when_it_is_close),
        cmocka_unit_test(names_are_found_after_the_table_has_grown),
        cmocka_unit_test(a_file_is_replaced_with_its_mode_and_read_under_a_limit),
        cmocka_unit_test(a_missing_file_or_folder_is_offered_its_likely_name_but_not_a_sibling),
        cmocka_unit_test(the_tail_of_the_log_holds_whole_lines_and_whole_characters),
        cmocka_unit_test(the_comparison_of_floats_lets_no_nan_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
