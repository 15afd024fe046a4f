#include "debug/inspect/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/decimal.h"
#include "engine/vector/convert.h"

enum { MOST_DECIMALS = 8 };

static int larger(int a, int b) {
    return a > b ? a : b;
}

/* No element, padded or not, has over 21 characters. */
static tstop_element_text pad(int before, const char *text, int after) {
    tstop_element_text out = {0};
    size_t length = strlen(text);
    memset(out.text, ' ', (size_t)before + length + (size_t)after);
    memcpy(out.text + before, text, length);
    return out;
}

int64_t tstop_element_integer(const tstop_tensor *tensor, size_t position) {
    if (tstop_dtype_size(tensor->type.dtype) == sizeof(int64_t))
        return ((const int64_t *)tensor->data)[position];
    return (int64_t)tstop_tensor_get(tensor, position);
}

/* NumPy does this arithmetic in the tensor's own type. */
static double narrow(const tstop_tensor *tensor, double value) {
    return tstop_round_to(tensor->type.dtype, value);
}

static bool needs_exponents(const tstop_tensor *tensor) {
    double least = INFINITY, most = 0;
    for (size_t i = 0, count = tstop_shape_count(&tensor->type.shape); i < count; i++) {
        double size = fabs(tstop_tensor_get(tensor, i));
        if (!isfinite(size) || size == 0) continue;
        least = fmin(least, size);
        most = fmax(most, size);
    }
    size_t width = tstop_dtype_size(tensor->type.dtype);
    double too_large = width == 2 ? 1e3 : width == 4 ? 1e6 : 1e8;
    return most >= too_large || least < narrow(tensor, 1e-4) || narrow(tensor, most / least) > 1000;
}

static tstop_decimal with_decimals(const tstop_element_format *format, double value, int decimals) {
    return format->is_scientific ? tstop_decimal_to_digits(value, decimals + 1)
                                 : tstop_decimal_to_places(value, decimals);
}

static bool reads_back(const tstop_element_format *format, double value, int decimals) {
    tstop_decimal number = with_decimals(format, value, decimals);
    bool is_single = format->tensor->type.dtype == TSTOP_F32;
    return value == (is_single ? (double)tstop_decimal_as_float(number)
                               : narrow(format->tensor, tstop_decimal_as_double(number)));
}

static int decimals_needed(const tstop_element_format *format, double value) {
    int low = 0, high = MOST_DECIMALS;
    while (low < high) {
        int middle = (low + high) / 2;
        if (reads_back(format, value, middle))
            high = middle;
        else
            low = middle + 1;
    }
    if (low < MOST_DECIMALS) return low;
    tstop_decimal rounded = with_decimals(format, value, low);
    int least_places = rounded.places - MOST_DECIMALS;
    return tstop_decimal_trim(rounded, least_places).places - least_places;
}

static const char *name_of_nonfinite(double value) {
    return isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

static void measure_floats(tstop_element_format *format) {
    int before_point = 0;
    format->is_scientific = needs_exponents(format->tensor);
    for (size_t i = 0, count = tstop_shape_count(&format->tensor->type.shape); i < count; i++) {
        double value = tstop_tensor_get(format->tensor, i);
        if (!isfinite(value)) {
            format->width = larger(format->width, (int)strlen(name_of_nonfinite(value)));
            continue;
        }
        if (format->decimals < MOST_DECIMALS)
            format->decimals = larger(format->decimals, decimals_needed(format, value));
        tstop_decimal number = with_decimals(format, value, MOST_DECIMALS);
        int exponent = tstop_decimal_exponent(number);
        int whole_digits = format->is_scientific ? 1 : larger(exponent + 1, 1);
        before_point = larger(before_point, number.is_negative + whole_digits);
        format->exponent_digits = larger(format->exponent_digits, abs(exponent) < 100 ? 2 : 3);
    }
    int after_point = format->decimals + (format->is_scientific ? 2 + format->exponent_digits : 0);
    format->width = larger(format->width, before_point + 1 + after_point);
}

static tstop_element_text write_float(const tstop_element_format *format, double value) {
    if (!isfinite(value)) return pad(0, name_of_nonfinite(value), 0);
    int decimals = format->is_scientific ? format->decimals : decimals_needed(format, value);
    tstop_decimal number = with_decimals(format, value, decimals);
    tstop_decimal_text digits = format->is_scientific
                                    ? tstop_decimal_scientific(number, format->exponent_digits)
                                    : tstop_decimal_positional(number);
    return pad(0, digits.text, larger(format->decimals - decimals, 0));
}

static tstop_element_text write_unpadded(const tstop_element_format *format, size_t position) {
    const tstop_tensor *tensor = format->tensor;
    if (tstop_dtype_is_float(tensor->type.dtype))
        return write_float(format, tstop_tensor_get(tensor, position));
    int64_t value = tstop_element_integer(tensor, position);
    if (tensor->type.dtype == TSTOP_BOOL) return pad(0, value ? "True" : "False", 0);
    tstop_element_text out;
    if (tensor->type.dtype == TSTOP_U64)
        (void)snprintf(out.text, sizeof out.text, "%" PRIu64, (uint64_t)value);
    else
        (void)snprintf(out.text, sizeof out.text, "%" PRId64, value);
    return out;
}

tstop_element_format tstop_element_format_choose(const tstop_tensor *tensor) {
    tstop_element_format format = {.tensor = tensor};
    if (tstop_dtype_is_float(tensor->type.dtype))
        measure_floats(&format);
    else if (tensor->type.dtype == TSTOP_BOOL)
        format.width = tensor->type.shape.rank > 0 ? (int)strlen("False") : 0;
    else
        for (size_t i = 0, count = tstop_shape_count(&tensor->type.shape); i < count; i++)
            format.width = larger(format.width, (int)strlen(write_unpadded(&format, i).text));
    return format;
}

tstop_element_text tstop_element_write(const tstop_element_format *format, size_t position) {
    tstop_element_text element = write_unpadded(format, position);
    return pad(larger(format->width - (int)strlen(element.text), 0), element.text, 0);
}
