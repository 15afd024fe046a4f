/* Writes the elements of one tensor as NumPy does by default: all in one notation and of one width, each with
 * the fewest digits that tell it from its neighbours, up to 8 after the point. */
#ifndef DEBUG_INSPECT_ELEMENT_H
#define DEBUG_INSPECT_ELEMENT_H

#include <trainstop/tensor.h>

typedef struct {
    const tstop_tensor *tensor;
    int width;
    bool is_scientific;
    int decimals, exponent_digits; /* the most that any element needs */
} tstop_element_format;

typedef struct {
    char text[32];
} tstop_element_text;

/* The format borrows `tensor`. */
tstop_element_format tstop_element_format_choose(const tstop_tensor *tensor);
tstop_element_text tstop_element_write(const tstop_element_format *format, size_t position);
/* An element of a tensor of integers, exactly. The upper half of uint64 comes out negative. */
int64_t tstop_element_integer(const tstop_tensor *tensor, size_t position);

#endif
