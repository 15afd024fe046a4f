#include "base/decimal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A double holds each of these exactly, so a product or a quotient with one is rounded only once. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                       1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
enum { MOST_EXACT_POWER = 22 };
/* Below this, a double holds every whole number and every half. */
static const double exact_limit = 1e15;

/* NaN where the power is not exact. */
static double scale(double value, int power) {
    if (abs(power) > MOST_EXACT_POWER) return NAN;
    return power < 0 ? value / powers_of_ten[-power] : value * powers_of_ten[power];
}

/* Scaling may have rounded the number onto a half, but never across one. So only a half is in doubt. */
static bool round_scaled(double scaled, uint64_t *out) {
    if (!(scaled < exact_limit)) return false;
    uint64_t whole = (uint64_t)scaled;
    double fraction = scaled - (double)whole;
    *out = whole + (fraction > 0.5);
    return fraction != 0.5;
}

static tstop_decimal round_by_printf(double value, int precision, bool is_scientific) {
    tstop_decimal_text printed;
    (void)snprintf(printed.text, sizeof printed.text, is_scientific ? "%.*e" : "%.*f", precision,
                   fabs(value));
    tstop_decimal number = {.places = precision, .is_negative = signbit(value)};
    const char *at = printed.text;
    for (; *at && *at != 'e'; at++)
        if (*at >= '0' && *at <= '9') number.digits = number.digits * 10 + (uint64_t)(*at - '0');
    if (*at) number.places -= (int)strtol(at + 1, NULL, 10);
    return number;
}

tstop_decimal tstop_decimal_to_places(double value, int places) {
    tstop_decimal number = {.places = places, .is_negative = signbit(value)};
    if (round_scaled(scale(fabs(value), places), &number.digits)) return number;
    return round_by_printf(value, places, false);
}

tstop_decimal tstop_decimal_to_digits(double value, int count) {
    tstop_decimal number = {.places = count - 1, .is_negative = signbit(value)};
    if (value == 0) return number;
    number.places -= (int)floor(log10(fabs(value)));
    double scaled = scale(fabs(value), number.places);
    /* Next to a power of ten, the logarithm or the rounding may give one digit too many or too few. */
    if (scaled > powers_of_ten[count - 1] && round_scaled(scaled, &number.digits) &&
        (double)number.digits < powers_of_ten[count])
        return number;
    return round_by_printf(value, count - 1, true);
}

tstop_decimal tstop_decimal_trim(tstop_decimal number, int least_places) {
    for (; number.places > least_places && number.digits % 10 == 0; number.places--) number.digits /= 10;
    return number;
}

int tstop_decimal_exponent(tstop_decimal number) {
    if (number.digits == 0) return 0;
    int exponent = -number.places;
    for (uint64_t rest = number.digits; rest >= 10; rest /= 10) exponent++;
    return exponent;
}

static tstop_decimal_text spell_for_reading(tstop_decimal number) {
    tstop_decimal_text out;
    (void)snprintf(out.text, sizeof out.text, "%s%" PRIu64 "e%d", number.is_negative ? "-" : "",
                   number.digits, -number.places);
    return out;
}

double tstop_decimal_as_double(tstop_decimal number) {
    double size = scale((double)number.digits, -number.places);
    if (isnan(size) || (double)number.digits >= exact_limit)
        return strtod(spell_for_reading(number).text, NULL);
    return number.is_negative ? -size : size;
}

float tstop_decimal_as_float(tstop_decimal number) {
    double wide = tstop_decimal_as_double(number);
    /* Rounding twice goes wrong only for a double that lies midway between two floats. */
    if ((float)(wide * (1 - DBL_EPSILON)) == (float)(wide * (1 + DBL_EPSILON))) return (float)wide;
    return strtof(spell_for_reading(number).text, NULL);
}

/* Writes at least `width` digits, with a point before the last `places` unless that is negative. Returns the
 * end. */
static char *write_digits(char *at, uint64_t digits, int width, int places) {
    char reversed[sizeof(tstop_decimal_text)];
    int count = 0;
    for (; digits > 0 || count < width; digits /= 10) reversed[count++] = (char)('0' + digits % 10);
    while (count > 0) {
        *at++ = reversed[--count];
        if (count == places) *at++ = '.';
    }
    return at;
}

tstop_decimal_text tstop_decimal_positional(tstop_decimal number) {
    tstop_decimal_text out = {"-"};
    *write_digits(out.text + number.is_negative, number.digits, number.places + 1, number.places) = '\0';
    return out;
}

tstop_decimal_text tstop_decimal_scientific(tstop_decimal number, int exponent_digits) {
    tstop_decimal_text out = {"-"};
    int exponent = tstop_decimal_exponent(number), places = number.places + exponent;
    char *at = write_digits(out.text + number.is_negative, number.digits, places + 1, places);
    *at++ = 'e';
    *at++ = exponent < 0 ? '-' : '+';
    *write_digits(at, (uint64_t)abs(exponent), exponent_digits, -1) = '\0';
    return out;
}
