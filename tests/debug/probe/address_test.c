#include "debug/probe/link/address.h"

#include <jansson.h>

#include "support/test.h"

/* Parsing dials nothing. */
static tstop_arena arena;
static json_t *vectors;

static tstop_address parse(const char *url) {
    tstop_address address;
    tstop_error err;
    assert_ok(tstop_address_parse(url, &arena, &address, &err));
    return address;
}

static json_t *cases(const char *name) {
    json_t *found = json_object_get(vectors, name);
    assert_true(json_array_size(found) + json_object_size(found) > 0);
    return found;
}

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    assert_non_null(text);
    return text;
}

static void urls_are_taken_as_people_paste_them(void **state) {
    (void)state;
    size_t i;
    json_t *each;
    json_array_foreach(cases("accepted"), i, each) {
        tstop_address address = parse(text_of(each, "url"));
        assert_string_equal(address.host, text_of(each, "host"));
        assert_string_equal(address.authority, text_of(each, "authority"));
        assert_string_equal(address.path, text_of(each, "path"));
        assert_int_equal(address.is_secure, json_is_true(json_object_get(each, "secure")));
    }
}

static void bad_urls_are_refused_with_the_cause(void **state) {
    (void)state;
    const char *url;
    json_t *cause;
    json_object_foreach(cases("refused"), url, cause) {
        tstop_address address;
        tstop_error err;
        assert_fails(tstop_address_parse(url, &arena, &address, &err), TSTOP_INVALID,
                     json_string_value(cause));
    }
}

static void proxies_follow_the_usual_variables(void **state) {
    (void)state;
    const char *key;
    json_t *value;
    json_object_foreach(cases("environment"), key, value) {
        assert_int_equal(setenv(key, json_string_value(value), 1), 0);
    }
    json_object_foreach(cases("proxies"), key, value) {
        assert_string_equal(parse(key).proxy, json_string_value(value));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_taken_as_people_paste_them),
        cmocka_unit_test(bad_urls_are_refused_with_the_cause),
        cmocka_unit_test(proxies_follow_the_usual_variables),
    };
    vectors = json_load_file(TEST_SOURCE_DIR "/protocol/vectors/addresses.json", 0, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(vectors);
    return failures;
}
