#include "engine/input/convert.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "engine/vector/convert.h"
#include "engine/vector/isa.h"

static tstop_status check_classes(const tstop_converter *converter, tstop_error *err) {
    size_t count = tstop_shape_count(&converter->stored.type.shape);
    for (size_t i = 0; i < count; i++) {
        double label = tstop_tensor_get(&converter->stored, i);
        if (!(label >= 0 && label < (double)converter->classes && label == floor(label)))
            return tstop_fail(err, TSTOP_RANGE,
                              "record %zu holds %g, which is not a class from 0 to %zu. Set one_hot to the "
                              "number of classes",
                              i / converter->record_length, label, converter->classes - 1);
    }
    return TSTOP_OK;
}

/* The shape of one record as it is fed, apart from its classes. */
static tstop_status record_shape(const tstop_tensor *stored, const tstop_conversion *as, tstop_shape *out,
                                 tstop_error *err) {
    *out = (tstop_shape){.rank = stored->type.shape.rank - 1};
    memcpy(out->dims, stored->type.shape.dims + 1, (size_t)out->rank * sizeof *out->dims);
    if (as->shape.rank == 0) return TSTOP_OK;
    size_t count;
    TSTOP_TRY(tstop_type_bytes(&(tstop_type){TSTOP_U8, as->shape}, &count, err));
    if (count != tstop_shape_count(out))
        return tstop_fail(
            err, TSTOP_INVALID,
            "a record of shape %s has %zu elements, so it cannot take the shape %s, which has %zu",
            tstop_shape_format(out).text, tstop_shape_count(out), tstop_shape_format(&as->shape).text, count);
    *out = as->shape;
    return TSTOP_OK;
}

tstop_status tstop_converter_init(tstop_converter *converter, const tstop_tensor *stored,
                                  const tstop_conversion *as, tstop_error *err) {
    tstop_shape record;
    TSTOP_TRY(record_shape(stored, as, &record, err));
    if (as->one_hot < 0)
        return tstop_fail(err, TSTOP_INVALID, "one_hot is the number of classes, not %" PRId64, as->one_hot);
    if (record.rank + 1 + (as->one_hot > 0) > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "a batch would have more than %d dimensions", TSTOP_MAX_RANK);

    tstop_type fed = {as->dtype ? as->dtype : stored->type.dtype, {.rank = record.rank + 1, .dims = {1}}};
    memcpy(fed.shape.dims + 1, record.dims, (size_t)record.rank * sizeof *record.dims);
    if (as->one_hot) fed.shape.dims[fed.shape.rank++] = as->one_hot;
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(&fed, &bytes, err));
    TSTOP_TRY(tstop_context(err, tstop_dtype_check_for_graph(fed.dtype, err), "its dtype"));
    fed.shape.dims[0] = TSTOP_ANY;

    if (as->divide_by != 0 && as->one_hot)
        return tstop_fail(err, TSTOP_INVALID, "it has both divide_by and one_hot. Keep one");
    if (as->divide_by != 0 && !tstop_dtype_is_float(fed.dtype))
        return tstop_fail(err, TSTOP_INVALID, "divide_by needs a float dtype, not %s. Set dtype to float32",
                          tstop_dtype_name(fed.dtype));
    *converter = (tstop_converter){*stored, tstop_shape_count(&record), fed,
                                   as->divide_by != 0 ? as->divide_by : 1, (size_t)as->one_hot};
    return as->one_hot ? check_classes(converter, err) : TSTOP_OK;
}

TSTOP_VECTORIZED(divide_f32, (float *values, float divisor, size_t count), (values, divisor, count)) {
    TSTOP_EACH(i, count) values[i] /= divisor;
}

static void divide_f64(double *values, double divisor, size_t count) {
    for (size_t i = 0; i < count; i++) values[i] /= divisor;
}

static void set_one_hot(const tstop_converter *converter, size_t record, const tstop_tensor *batch,
                        size_t row) {
    size_t length = converter->record_length, classes = converter->classes;
    size_t row_bytes = length * classes * tstop_dtype_size(batch->type.dtype);
    memset((char *)batch->data + row * row_bytes, 0, row_bytes);
    for (size_t i = 0; i < length; i++) {
        size_t label = (size_t)tstop_tensor_get(&converter->stored, record * length + i);
        tstop_tensor_set(batch, (row * length + i) * classes + label, 1);
    }
}

void tstop_convert_record(const tstop_converter *converter, size_t record, const tstop_tensor *batch,
                          size_t row) {
    if (converter->classes) {
        set_one_hot(converter, record, batch, row);
        return;
    }
    tstop_dtype stored = converter->stored.type.dtype, fed = batch->type.dtype;
    size_t length = converter->record_length;
    void *out = (char *)batch->data + row * length * tstop_dtype_size(fed);
    tstop_convert(fed, out, stored,
                  (const char *)converter->stored.data + record * length * tstop_dtype_size(stored), length);
    if (converter->divisor != 1 && fed == TSTOP_F32) divide_f32(out, (float)converter->divisor, length);
    if (converter->divisor != 1 && fed == TSTOP_F64) divide_f64(out, converter->divisor, length);
}
