#include <float.h>
#include <math.h>
#include <string.h>

#include "server/rpc/json.h"
#include "support/test.h"

static void assert_written(json_t *value, const char *expected) {
    tstop_text text = {0};
    assert_non_null(value);
    tstop_json_write(&text, value);
    assert_string_equal(tstop_text_string(&text), expected);
    tstop_text_release(&text);
    json_decref(value);
}

/* Through our writer and jansson's reader. */
static double read_back(json_t *value) {
    tstop_text text = {0};
    tstop_json_write(&text, value);
    json_t *read = json_loads(tstop_text_string(&text), JSON_DECODE_ANY, NULL);
    assert_non_null(read);
    double number = tstop_json_to_number(read);
    tstop_text_release(&text);
    json_decref(read);
    json_decref(value);
    return number;
}

static void numbers_that_are_not_finite_become_strings(void **state) {
    (void)state;
    assert_written(
        json_pack("[ooo]", tstop_json_number(NAN), tstop_json_number(INFINITY), tstop_json_float(-INFINITY)),
        "[\"NaN\",\"Infinity\",\"-Infinity\"]");
    assert_close(read_back(tstop_json_number(-INFINITY)), -INFINITY, 0);
    assert_close(read_back(json_integer(3)), 3, 0);
}

static void numbers_have_no_more_digits_than_they_need(void **state) {
    (void)state;
    assert_written(tstop_json_float(0.1F), "0.1");
    assert_written(tstop_json_float(FLT_MAX), "3.4028235e+38");
    assert_written(tstop_json_number(0.1), "0.1");
    assert_written(tstop_json_number(0.1 + 0.2), "0.30000000000000004");
    assert_written(tstop_json_number(-0.0), "-0.0");
}

static void any_number_reads_back_exactly(void **state) {
    (void)state;
    uint64_t bits = 1;
    for (int i = 0; i < 5000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        double wide;
        float narrow;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, (char *)&bits + sizeof narrow, sizeof narrow);
        assert_close(read_back(tstop_json_number(wide)), wide, 0);
        assert_close((float)read_back(tstop_json_float(narrow)), narrow, 0);
    }
}

static void any_bytes_become_a_valid_string(void **state) {
    (void)state;
    assert_written(tstop_json_text("\xC3\xA9\xFF\"\\\n\x01"), "\"\xC3\xA9\xEF\xBF\xBD\\\"\\\\\\n\\u0001\"");
    assert_written(json_pack("{so, so}", "a\"", tstop_json_text(NULL), "", tstop_json_text("")),
                   "{\"a\\\"\":null,\"\":\"\"}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_that_are_not_finite_become_strings),
        cmocka_unit_test(numbers_have_no_more_digits_than_they_need),
        cmocka_unit_test(any_number_reads_back_exactly),
        cmocka_unit_test(any_bytes_become_a_valid_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
