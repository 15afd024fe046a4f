#include "base/decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/checked.h"
#include "support/test.h"

static void check_reading(tstop_decimal number, const char *text) {
    double expected = strtod(text, NULL), actual = tstop_decimal_as_double(number);
    assert_memory_equal(&actual, &expected, sizeof actual);
    assert_true(tstop_decimal_as_float(number) == strtof(text, NULL));
}

static void check_against_libc(double value) {
    char expected[64];
    for (int count = 1; count <= DBL_DECIMAL_DIG; count++) {
        tstop_decimal number = tstop_decimal_to_digits(value, count);
        (void)snprintf(expected, sizeof expected, "%#.*e", count - 1, value);
        assert_string_equal(tstop_decimal_scientific(number, 2).text, expected);
        check_reading(number, expected);
    }
    for (int places = 0; fabs(value) < 1e8 && places <= 8; places++) {
        tstop_decimal number = tstop_decimal_to_places(value, places);
        (void)snprintf(expected, sizeof expected, "%#.*f", places, value);
        assert_string_equal(tstop_decimal_positional(number).text, expected);
        check_reading(number, expected);
    }
}

static void halves_and_extremes_round_as_printf_rounds_them(void **state) {
    (void)state;
    const double values[] = {
        0,     0.5,   1.5,     2.5,     0.125,        0.15,    0.285,        1.005,
        9.995, 999.5, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, FLT_MAX, FLT_TRUE_MIN, 7.038531e-26};
    for (size_t i = 0; i < TSTOP_COUNT(values); i++) {
        check_against_libc(values[i]);
        check_against_libc(-values[i]);
    }
}

static void the_neighbours_of_a_power_of_ten_keep_their_count_of_digits(void **state) {
    (void)state;
    for (int power = -30; power <= 30; power++)
        for (int distance = -40; distance <= 40; distance += 4)
            check_against_libc(pow(10, power) * (1 + distance * DBL_EPSILON));
}

static void numbers_of_every_size_give_the_digits_that_printf_gives(void **state) {
    (void)state;
    for (int i = 0; i < 3000; i++) {
        double value = ldexp(sin(i), i % 160 - 80);
        check_against_libc(value);
        check_against_libc((float)value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_and_extremes_round_as_printf_rounds_them),
        cmocka_unit_test(the_neighbours_of_a_power_of_ten_keep_their_count_of_digits),
        cmocka_unit_test(numbers_of_every_size_give_the_digits_that_printf_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
