/* cmocka, and the assertions that every C test shares. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>
#include <trainstop/error.h>

/* cmocka leaves a failed test by longjmp. The abort is never reached; it tells the analyser so. */
#define test_require(condition, ...)  \
    do {                              \
        if (!(condition)) {           \
            print_error(__VA_ARGS__); \
            print_error("\n");        \
            fail();                   \
            abort();                  \
        }                             \
    } while (0)

#undef assert_non_null
#define assert_non_null(pointer) test_require((pointer) != NULL, "%s is NULL", #pointer)

/* These two expect a `tstop_error err` in scope, which the call was given. */
#define assert_ok(call) test_require((call) == TSTOP_OK, "%s failed: %s", #call, err.message)
#define assert_fails(call, status, part)      \
    do {                                      \
        assert_int_equal((call), (status));   \
        assert_contains(err.message, (part)); \
    } while (0)

#define assert_contains(text, part) test_assert_contains((text), (part), __FILE__, __LINE__)
/* Within `tolerance`, relative above 1 and absolute below. NaN equals only NaN, and an infinity only itself.
 * Use it in place of assert_float_equal, which lets both through. */
#define assert_close(actual, expected, tolerance) \
    test_assert_close((double)(actual), (double)(expected), (tolerance), __FILE__, __LINE__)

void test_assert_contains(const char *text, const char *part, const char *file, int line);
void test_assert_close(double actual, double expected, double tolerance, const char *file, int line);
bool test_is_close(double actual, double expected, double tolerance);

/* A path inside a folder of this program's own, which is removed at exit. The result lives until then. */
const char *test_path(const char *name);
/* Writes `text` to test_path(name), and returns that path. */
const char *test_write(const char *name, const char *text);

#endif
