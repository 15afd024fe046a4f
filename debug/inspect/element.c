#include "debug/inspect/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/vector/half.h"

enum { MOST_DECIMALS = 8 };

static int larger(int a, int b) {
    return a > b ? a : b;
}

TSTOP_PRINTF(1, 2) static tstop_element_text print(const char *format, ...) {
    tstop_element_text out;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(out.text, sizeof out.text, format, arguments); /* no element has over 21 characters */
    va_end(arguments);
    return out;
}

int64_t tstop_element_integer(const tstop_tensor *tensor, size_t position) {
    if (tstop_dtype_size(tensor->type.dtype) == sizeof(int64_t))
        return ((const int64_t *)tensor->data)[position];
    return (int64_t)tstop_tensor_get(tensor, position);
}

/* NumPy does this arithmetic in the tensor's own type. */
static double narrow(const tstop_tensor *tensor, double value) {
    if (tensor->type.dtype == TSTOP_F16) return tstop_half_to_double(tstop_half_from_double(value));
    return tensor->type.dtype == TSTOP_F32 ? (double)(float)value : value;
}

static bool needs_exponents(const tstop_tensor *tensor) {
    double least = INFINITY, most = 0;
    for (size_t i = 0, count = tstop_shape_count(&tensor->type.shape); i < count; i++) {
        double size = fabs(tstop_tensor_get(tensor, i));
        if (!isfinite(size) || size == 0) continue;
        least = fmin(least, size);
        most = fmax(most, size);
    }
    double too_large = tensor->type.dtype == TSTOP_F16 ? 1e3 : tensor->type.dtype == TSTOP_F32 ? 1e6 : 1e8;
    return most >= too_large || least < narrow(tensor, 1e-4) || narrow(tensor, most / least) > 1000;
}

static tstop_element_text with_decimals(const tstop_element_format *format, double value, int decimals) {
    return print(format->is_scientific ? "%#.*e" : "%#.*f", decimals, value);
}

static bool reads_back(const tstop_element_format *format, double value, int decimals) {
    tstop_element_text digits = with_decimals(format, value, decimals);
    bool is_single = format->tensor->type.dtype == TSTOP_F32;
    return value == (is_single ? (double)strtof(digits.text, NULL)
                               : narrow(format->tensor, strtod(digits.text, NULL)));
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
    tstop_element_text rounded = with_decimals(format, value, low);
    const char *point = rounded.text + strcspn(rounded.text, ".");
    while (point[low] == '0') low--;
    return low;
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
        tstop_element_text digits = with_decimals(format, value, MOST_DECIMALS);
        const char *exponent = strchr(digits.text, 'e');
        before_point = larger(before_point, (int)strcspn(digits.text, "."));
        if (exponent) format->exponent_digits = larger(format->exponent_digits, (int)strlen(exponent + 2));
    }
    int after_point = format->decimals + (format->is_scientific ? 2 + format->exponent_digits : 0);
    format->width = larger(format->width, before_point + 1 + after_point);
}

static tstop_element_text write_float(const tstop_element_format *format, double value) {
    if (!isfinite(value)) return print("%s", name_of_nonfinite(value));
    if (!format->is_scientific) {
        int decimals = decimals_needed(format, value);
        return print("%#.*f%*s", decimals, value, format->decimals - decimals, "");
    }
    tstop_element_text digits = with_decimals(format, value, format->decimals);
    int mantissa = (int)strcspn(digits.text, "e");
    return print("%.*se%+0*ld", mantissa, digits.text, format->exponent_digits + 1,
                 strtol(digits.text + mantissa + 1, NULL, 10));
}

static tstop_element_text write_unpadded(const tstop_element_format *format, size_t position) {
    const tstop_tensor *tensor = format->tensor;
    if (tstop_dtype_is_float(tensor->type.dtype))
        return write_float(format, tstop_tensor_get(tensor, position));
    int64_t value = tstop_element_integer(tensor, position);
    if (tensor->type.dtype == TSTOP_U64) return print("%" PRIu64, (uint64_t)value);
    return tensor->type.dtype == TSTOP_BOOL ? print("%s", value ? "True" : "False")
                                            : print("%" PRId64, value);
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
    return print("%*s", format->width, write_unpadded(format, position).text);
}
