#include <jansson.h>
#include <string.h>

#include "debug/trace/policy/file.h"
#include "support/test.h"

static void assert_policies(const tstop_policy_file *file, const json_t *expected) {
    assert_int_equal(file->count, json_object_size(expected));
    for (size_t i = 0; i < file->count; i++) {
        const tstop_policy *policy = &file->entries[i].policy;
        const json_t *line = json_object_get(expected, policy->rule);
        assert_non_null(line);
        tstop_text words = {0};
        tstop_policy_write(policy, &words);
        assert_string_equal(tstop_text_string(&words), json_string_value(line));
        tstop_text_release(&words);
    }
}

static void policy_files_are_read_as_the_shared_cases_say(void **state) {
    (void)state;
    json_t *vectors = json_load_file(TEST_SOURCE_DIR "/protocol/vectors/policies.json", 0, NULL);
    const json_t *cases = json_object_get(vectors, "cases");
    assert_true(json_array_size(cases) > 20);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *given = json_array_get(cases, i);
        const char *source = json_string_value(json_object_get(given, "source"));
        const char *complaint = json_string_value(json_object_get(given, "error"));
        tstop_policy_file file = {0};
        tstop_error err = {0};
        bool is_read = tstop_policy_file_read(&file, source, &err) == TSTOP_OK;
        if (complaint ? is_read || !strstr(err.message, complaint) : !is_read)
            fail_msg("%s gave \"%s\"", source, is_read ? "no error" : err.message);
        if (is_read) assert_policies(&file, json_object_get(given, "policies"));
        tstop_document_release(&file.document);
    }
    json_decref(vectors);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(policy_files_are_read_as_the_shared_cases_say)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
