#include "debug/probe/link/address.h"

#include "support/test.h"

/* Parsing dials nothing. */
static tstop_arena arena;

static tstop_address parse(const char *url) {
    tstop_address address;
    tstop_error err;
    assert_ok(tstop_address_parse(url, &arena, &address, &err));
    return address;
}

static void urls_are_taken_as_people_paste_them(void **state) {
    (void)state;
    tstop_address address = parse("http://127.0.0.1:7007/#token=secret");
    assert_string_equal(address.authority, "127.0.0.1:7007");
    assert_string_equal(address.path, "/probe");
    address = parse("HTTPS://login.example/tools/trainstop/?token=secret");
    assert_true(address.is_secure);
    assert_int_equal(address.port, 443);
    assert_string_equal(address.path, "/tools/trainstop/probe");
    address = parse("ws://[::1]:81");
    assert_string_equal(address.host, "::1");
    assert_string_equal(address.authority, "[::1]:81");
}

static void bad_urls_are_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"login:7007", "does not start with http://"},
        {"http://:7007", "no host"},
        {"http://[::1", "no host"},
        {"http://login:70000", "port"},
        {"http://login:7x", "port"},
        {"http://me@login", "port"},
        {"http://login/a\r\nb", "not plain ASCII"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tstop_address address;
        tstop_error err;
        assert_fails(tstop_address_parse(cases[i][0], &arena, &address, &err), TSTOP_INVALID, cases[i][1]);
    }
}

static void proxies_follow_the_usual_variables(void **state) {
    (void)state;
    assert_int_equal(setenv("http_proxy", "http://plain.example:3128/", 1), 0);
    assert_int_equal(setenv("https_proxy", "me:word@secure.example:3129", 1), 0);
    assert_int_equal(setenv("no_proxy", ".cluster.example, login1,192.0.2.0/25", 1), 0);
    assert_string_equal(parse("http://far.example").proxy, "plain.example:3128");
    assert_string_equal(parse("https://far.example").proxy, "me:word@secure.example:3129");
    assert_string_equal(parse("http://notlogin1").proxy, "plain.example:3128");
    assert_string_equal(parse("http://192.0.2.128").proxy, "plain.example:3128");
    static const char *const direct[] = {"http://LOGIN1:7007", "http://a.cluster.example",
                                         "http://192.0.2.127", "http://localhost",
                                         "https://127.0.0.9",  "http://[::1]"};
    for (size_t i = 0; i < sizeof direct / sizeof *direct; i++)
        assert_string_equal(parse(direct[i]).proxy, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_taken_as_people_paste_them),
        cmocka_unit_test(bad_urls_are_refused_with_the_cause),
        cmocka_unit_test(proxies_follow_the_usual_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
