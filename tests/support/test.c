#include "support/test.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/file.h"

void test_assert_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part)) return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

bool test_is_close(double actual, double expected, double tolerance) {
    if (isnan(actual) || isnan(expected)) return isnan(actual) && isnan(expected);
    if (isinf(actual) || isinf(expected)) return actual == expected;
    return fabs(actual - expected) <= tolerance * fmax(1, fabs(expected));
}

void test_assert_close(double actual, double expected, double tolerance, const char *file, int line) {
    if (test_is_close(actual, expected, tolerance)) return;
    print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    _fail(file, line);
}

static tstop_arena paths;
static char *folder;

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *position) {
    (void)info, (void)kind, (void)position;
    return remove(path);
}

static void remove_folder(void) {
    if (nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0) perror(folder);
    tstop_arena_release(&paths);
}

const char *test_path(const char *name) {
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = tstop_arena_format(&paths, "%s/trainstop-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(folder);
        assert_non_null(mkdtemp(folder));
        assert_int_equal(atexit(remove_folder), 0);
    }
    const char *path = tstop_arena_format(&paths, "%s/%s", folder, name);
    assert_non_null(path);
    return path;
}

const char *test_write(const char *name, const char *text) {
    const char *path = test_path(name);
    tstop_error err;
    assert_ok(tstop_file_replace(path, text, strlen(text), 0600, &err));
    return path;
}
