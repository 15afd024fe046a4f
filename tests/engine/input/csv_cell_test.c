#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "engine/input/csv/cell.h"
#include "support/test.h"

typedef struct {
    const char *cell;
    double value;
} reading;

static void assert_readings(const reading *readings, size_t count) {
    for (const reading *r = readings; r < readings + count; r++) {
        tstop_csv_quantity quantity;
        test_require(tstop_csv_quantity_of(r->cell, &quantity), "\"%s\" was refused", r->cell);
        test_require(!quantity.depends, "\"%s\" was left open", r->cell);
        test_require(test_is_close(quantity.value, r->value, 1e-15), "\"%s\" gave %.17g", r->cell,
                     quantity.value);
    }
}

static void numbers_are_read_as_spreadsheets_show_them(void **state) {
    (void)state;
    static const reading readings[] = {
        {"12", 12},
        {"+12.", 12},
        {"-.5", -0.5},
        {"007", 7},
        {"1,5", 1.5},
        {"0,123", 0.123},
        {"1234.567", 1234.567},
        {"1,234.5", 1234.5},
        {"1.234,5", 1234.5},
        {"1.234.567", 1234567},
        {"12,34,567.5", 1234567.5},
        {"1 234,5", 1234.5},
        {"1\u00A0234", 1234},
        {"1\u202F234,567", 1234.567},
        {"1'234.50", 1234.5},
        {"1.234E+03", 1234},
        {"1,5e-2", 0.015},
        {"\u22123", -3},
        {"3-", -3},
        {"(12.50)", -12.5},
        {"($1,234.50)", -1234.5},
        {"$ (5)", -5},
        {"-$5", -5},
        {"$-5", -5},
        {"1.234,50\u00A0€", 1234.5},
        {"5 EUR", 5},
        {"CHF 5", 5},
        {"7.5%", 7.5},
        {"-7 %", -7},
        {"85,5 m²", 85.5},
        {"-3°C", -3},
        {"TRUE", 1},
        {"false", 0},
        {"0.12345678901234567890123", 0.12345678901234567890123},
        {"123456789012345678901234", 1.23456789012345678901234e23},
    };
    assert_readings(readings, TSTOP_COUNT(readings));
}

/* The values are the serial numbers that a spreadsheet shows. */
static void dates_are_read_as_their_serial_numbers(void **state) {
    (void)state;
    static const reading readings[] = {
        {"2024-01-31", 45322},
        {"2024/1/31", 45322},
        {"31.01.2024", 45322},
        {"1/31/24", 45322},
        {"31 Jan 2024", 45322},
        {"31-jan-24", 45322},
        {"January 31, 2024", 45322},
        {"1/1/70", 25569},
        {"2024-02-29", 45351},
        {"2024-01-31T06:00:00Z", 45322.25},
        {"2024-01-31 11:30+05:30", 45322.25},
        {"2024-01-31T01:00:00.000-0500", 45322.25},
        {"1/31/2024 6:00 PM", 45322.75},
        {"12:00 AM", 0},
        {"36:00:00", 1.5},
    };
    assert_readings(readings, TSTOP_COUNT(readings));
}

static void what_only_resembles_a_number_or_a_date_is_neither(void **state) {
    (void)state;
    static const char *const cells[] = {
        "",           "-",          "$",     ".",        "e5",          "1e",
        "1e999",      "inf",        "0x10",  "12k",      "m5",          "$5 kg",
        "about 12",   "1 2",        "1,2,3", "1,23.4",   "1.234,567.8", "--1",
        "(5",         "-5-",        "$5%",   "5,",       "192.168.1.1", "555-1234",
        "2023-02-29", "13/13/2024", "1/2",   "1/2-2024", "9:60",        "2024-01-31 x"};
    for (size_t i = 0; i < TSTOP_COUNT(cells); i++) {
        tstop_csv_quantity quantity;
        test_require(!tstop_csv_quantity_of(cells[i], &quantity), "\"%s\" gave %g", cells[i], quantity.value);
    }
}

static void a_cell_with_two_meanings_gives_both(void **state) {
    (void)state;
    tstop_csv_quantity quantity;
    assert_true(tstop_csv_quantity_of("1.250", &quantity) && quantity.depends);
    assert_true(quantity.value == 1.25 && quantity.other_value == 1250);
    assert_true(tstop_csv_quantity_of("01/02/2024", &quantity) && quantity.depends);
    assert_true(quantity.value == 45293 && quantity.other_value == 45323);
}

static void printed_doubles_come_back_with_the_same_bits(void **state) {
    (void)state;
    uint64_t bits = 1;
    for (int i = 0; i < 20000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        double value = ldexp((double)(int64_t)bits, i % 200 - 160);
        char cell[32];
        (void)snprintf(cell, sizeof cell, "%.*g", 7 + i % 11, value);
        tstop_csv_quantity quantity;
        test_require(tstop_csv_number(cell, &quantity) && quantity.value == strtod(cell, NULL), "%s differs",
                     cell);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_as_spreadsheets_show_them),
        cmocka_unit_test(dates_are_read_as_their_serial_numbers),
        cmocka_unit_test(what_only_resembles_a_number_or_a_date_is_neither),
        cmocka_unit_test(a_cell_with_two_meanings_gives_both),
        cmocka_unit_test(printed_doubles_come_back_with_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
