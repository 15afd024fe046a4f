/* Floating-point numbers as decimal digits. The results are those of printf and strtod, which are called only
 * where plain arithmetic would not be exact: they cost too much for every element of a tensor. */
#ifndef BASE_DECIMAL_H
#define BASE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

/* The number is digits / 10^places. */
typedef struct {
    uint64_t digits;
    int places;
    bool is_negative;
} tstop_decimal;

typedef struct {
    char text[32];
} tstop_decimal_text;

/* Each rounds a finite value: to so many places after the point, or to so many digits in all. Either way the
 * result must have at most 17 digits, counting the zeros after the point. */
tstop_decimal tstop_decimal_to_places(double value, int places);
tstop_decimal tstop_decimal_to_digits(double value, int count);
/* Drops the zeros at the end, while there are more than `least_places` places. */
tstop_decimal tstop_decimal_trim(tstop_decimal number, int least_places);
/* The power of ten of the first digit. It is 0 for zero. */
int tstop_decimal_exponent(tstop_decimal number);

double tstop_decimal_as_double(tstop_decimal number);
float tstop_decimal_as_float(tstop_decimal number);

/* As "-12.50" or "3.". Takes 0 to 24 places. */
tstop_decimal_text tstop_decimal_positional(tstop_decimal number);
/* As "-1.250e+01" or "3.e+00", with at least `exponent_digits`, which is 2 or 3. */
tstop_decimal_text tstop_decimal_scientific(tstop_decimal number, int exponent_digits);

#endif
