/* Makes a batch's tensor from packed rows. */
#include <string.h>

#include "base/checked.h"
#include "engine/input/convert.h"
#include "engine/vector/convert.h"
#include "engine/vector/isa.h"

enum { CHUNK = 512 };

TSTOP_VECTORIZED(divide_f32, (float *values, float divisor, size_t count), (values, divisor, count)) {
    TSTOP_EACH(i, count) values[i] /= divisor;
}

TSTOP_VECTORIZED(divide_f64, (double *values, double divisor, size_t count), (values, divisor, count)) {
    TSTOP_EACH(i, count) values[i] /= divisor;
}

TSTOP_VECTORIZED(standardise, (double *values, const double *mean, const double *std, size_t count),
                 (values, mean, std, count)) {
    TSTOP_EACH(i, count) values[i] = (values[i] - mean[i]) / std[i];
}

static void feed_standardised(const tstop_converter *converter, uint8_t *out, const uint8_t *in, size_t first,
                              size_t count) {
    const tstop_conversion *as = &converter->as;
    size_t in_size = tstop_dtype_size(converter->packed), out_size = tstop_dtype_size(converter->fed.dtype);
    for (size_t done = 0, length; done < count; done += length) {
        double values[CHUNK];
        size_t element = (first + done) % converter->length;
        length = tstop_size_min(tstop_size_min(CHUNK, count - done), converter->length - element);
        tstop_convert(TSTOP_F64, values, converter->packed, in + done * in_size, length);
        if (as->divide_by != 0) divide_f64(values, as->divide_by, length);
        standardise(values, as->mean.items + element, as->std.items + element, length);
        tstop_convert(converter->fed.dtype, out + done * out_size, TSTOP_F64, values, length);
    }
}

static void feed_one_hot(const tstop_converter *converter, uint8_t *out, const uint8_t *in, size_t count) {
    tstop_tensor row = {{.dtype = converter->fed.dtype}, out};
    memset(out, 0, count * converter->classes * tstop_dtype_size(row.type.dtype));
    for (size_t i = 0; i < count; i++) {
        int32_t id;
        memcpy(&id, in + i * sizeof id, sizeof id);
        if (id >= 0) tstop_tensor_set(&row, i * converter->classes + (size_t)id, 1);
    }
}

/* `first` is the position of the first element in its record. */
static void feed_elements(const tstop_converter *converter, uint8_t *out, const uint8_t *in, size_t first,
                          size_t count) {
    tstop_dtype fed = converter->fed.dtype;
    double divisor = converter->as.divide_by;
    if (converter->classes) {
        feed_one_hot(converter, out, in, count);
    } else if (converter->as.mean.count) {
        feed_standardised(converter, out, in, first, count);
    } else {
        tstop_convert(fed, out, converter->packed, in, count);
        if (divisor != 0 && fed == TSTOP_F32) divide_f32((void *)out, (float)divisor, count);
        if (divisor != 0 && fed == TSTOP_F64) divide_f64((void *)out, divisor, count);
    }
}

static size_t varying_count(const uint8_t *part) {
    uint64_t count;
    memcpy(&count, part, sizeof count);
    return count;
}

static tstop_status make_room(const tstop_type *type, tstop_tensor *tensor, size_t *capacity,
                              tstop_error *err) {
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(type, &bytes, err));
    if (bytes > *capacity || !tensor->data) {
        tstop_tensor_release(tensor);
        *capacity = 0;
        TSTOP_TRY(tstop_tensor_alloc(type, tensor, err));
        *capacity = bytes;
    }
    tensor->type = *type;
    return TSTOP_OK;
}

tstop_status tstop_convert_feed(const tstop_converter *converter, const uint8_t **parts, size_t count,
                                tstop_tensor *tensor, size_t *capacity, tstop_error *err) {
    tstop_type type = converter->fed;
    size_t longest = converter->length;
    type.shape.dims[0] = (int64_t)count;
    if (converter->varies) {
        for (size_t row = 0; row < count; row++) longest = tstop_size_max(longest, varying_count(parts[row]));
        type.shape.dims[1] = (int64_t)(longest / converter->length);
    }
    TSTOP_TRY(make_room(&type, tensor, capacity, err));

    size_t packed_size = tstop_dtype_size(converter->packed);
    size_t fed_size = tstop_dtype_size(type.dtype) * tstop_size_max(converter->classes, 1);
    uint8_t *out = tensor->data;
    for (size_t row = 0; row < count; row++, out += longest * fed_size) {
        size_t length = converter->varies ? varying_count(parts[row]) : longest;
        const uint8_t *in = parts[row] + (converter->varies ? sizeof(uint64_t) : 0);
        feed_elements(converter, out, in, 0, length);
        for (size_t i = length; i < longest; i++)
            feed_elements(converter, out + i * fed_size, (const uint8_t *)&converter->pad, i, 1);
        parts[row] = in + tstop_row_part_size(length * packed_size);
    }
    return TSTOP_OK;
}
