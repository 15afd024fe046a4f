/* Works out a feature's shape and dtypes, and refuses a conversion that cannot work. */
#include "engine/input/convert.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "engine/input/file_set.h"

enum { MOST_ELEMENTS = 1 << 28 };

static bool is_scaled(const tstop_conversion *as) {
    return as->divide_by != 0 || as->mean.count || as->std.count;
}

static bool shape_varies(const tstop_shape *shape) {
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] == TSTOP_ANY) return true;
    return false;
}

static tstop_status count_elements(tstop_shape shape, size_t *count, tstop_error *err) {
    if (shape.rank > 0 && shape.dims[0] == TSTOP_ANY) shape.dims[0] = 1;
    if (shape.rank <= TSTOP_MAX_RANK && shape_varies(&shape))
        return tstop_fail(err, TSTOP_INVALID,
                          "only the first dimension of a record may vary. Give its shape");
    TSTOP_TRY(tstop_type_bytes(&(tstop_type){TSTOP_F64, shape}, count, err));
    *count /= sizeof(double);
    return *count ? TSTOP_OK
                  : tstop_fail(err, TSTOP_INVALID, "its shape %s has no elements",
                               tstop_shape_format(&shape).text);
}

static tstop_status measure_columns(tstop_converter *converter, tstop_shape *out, tstop_error *err) {
    if (converter->as.pad || converter->as.truncate || converter->as.raw)
        return tstop_fail(err, TSTOP_INVALID,
                          "columns cannot be padded, truncated or raw. Make each a feature");
    *out = TSTOP_SHAPE(0);
    for (size_t i = 0; i < converter->column_count; i++) {
        tstop_column *column = &converter->columns[i];
        tstop_shape shape = column->stored ? column->stored->type.shape : TSTOP_SCALAR;
        if (shape_varies(&shape))
            return tstop_fail(err, TSTOP_INVALID,
                              "the length of \"%s\" varies, so it cannot be a column. Make it a feature",
                              column->key);
        TSTOP_TRY(count_elements(shape, &column->length, err));
        if (__builtin_add_overflow(out->dims[0], column->length, &out->dims[0]))
            return tstop_fail(err, TSTOP_LIMIT, "its columns have too many elements");
    }
    return TSTOP_OK;
}

/* The shape of one record as it is fed, apart from its classes. */
static tstop_status plan_shape(tstop_converter *converter, bool is_vector, const tstop_data_format *format,
                               tstop_shape *out, tstop_error *err) {
    const tstop_conversion *as = &converter->as;
    const tstop_stored_feature *first = converter->columns[0].stored;
    tstop_shape stored = as->raw ? TSTOP_SHAPE(TSTOP_ANY) : first ? first->type.shape : TSTOP_SCALAR;
    /* A tf.Example has only lists, so it stores a scalar as a list of one. */
    if (format->is_schemaless && tstop_shape_equal(&stored, &TSTOP_SHAPE(1))) stored = TSTOP_SCALAR;
    if (is_vector) TSTOP_TRY(measure_columns(converter, &stored, err));
    *out = as->shape.rank || as->is_scalar ? as->shape : stored;
    TSTOP_TRY(count_elements(*out, &converter->length, err));
    converter->varies = shape_varies(out);
    if (!is_vector) converter->columns[0].length = converter->length;

    bool may_differ =
        format->is_schemaless || as->pad || as->truncate || converter->varies || shape_varies(&stored);
    if ((may_differ && !is_vector) || (!converter->varies && tstop_shape_count(&stored) == converter->length))
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "a record of shape %s has %zu elements, so it cannot take the shape %s, which has %zu",
                      tstop_shape_format(&stored).text, tstop_shape_count(&stored),
                      tstop_shape_format(out).text, converter->length);
}

static tstop_status plan_classes(tstop_converter *converter, tstop_arena *arena, tstop_error *err) {
    const tstop_conversion *as = &converter->as;
    const tstop_stored_feature *first = converter->columns[0].stored;
    converter->class_names = as->vocabulary.count || !first ? as->vocabulary : first->class_names;
    converter->has_words = as->vocabulary.count || (first && first->is_text && first->class_names.count);
    size_t named =
        converter->class_names.count + (converter->has_words && as->unknown == TSTOP_UNKNOWN_IS_EXTRA);
    if (as->one_hot < TSTOP_EACH_CLASS || as->one_hot > INT32_MAX)
        return tstop_fail(err, TSTOP_INVALID, "one_hot is the number of classes, not %" PRId64, as->one_hot);
    if (as->one_hot == TSTOP_EACH_CLASS && named == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "one_hot has no vocabulary to count. Give one, or the number of classes");
    converter->classes = as->one_hot == TSTOP_EACH_CLASS ? named : (size_t)as->one_hot;
    if (!converter->has_words) {
        if (!as->default_word) return TSTOP_OK;
        return tstop_fail(err, TSTOP_INVALID,
                          "its default is a word, but it has no vocabulary. Give one, or a number");
    }
    if (converter->classes && converter->classes < named)
        return tstop_fail(err, TSTOP_INVALID, "one_hot is %zu, but its vocabulary makes %zu classes",
                          converter->classes, named);
    if (as->defaults.count)
        return tstop_fail(err, TSTOP_INVALID, "it has a vocabulary, so its default must be a word");
    if (as->raw) return tstop_fail(err, TSTOP_INVALID, "it has both raw and a vocabulary. Keep one");
    return tstop_vocabulary_init(&converter->vocabulary, converter->class_names, as->unknown, arena, err);
}

/* What all the columns are stored as, or no dtype. */
static tstop_dtype stored_dtype(const tstop_converter *converter) {
    if (converter->as.raw) return converter->as.raw;
    tstop_dtype shared = TSTOP_NO_DTYPE;
    for (size_t i = 0; i < converter->column_count; i++) {
        const tstop_stored_feature *stored = converter->columns[i].stored;
        if (!stored || stored->is_text || (shared && shared != stored->type.dtype)) return TSTOP_NO_DTYPE;
        shared = stored->type.dtype;
    }
    return shared;
}

static tstop_dtype default_dtype(const tstop_converter *converter, tstop_dtype stored) {
    if (converter->classes) return TSTOP_F32;
    if (is_scaled(&converter->as)) return stored == TSTOP_F64 ? TSTOP_F64 : TSTOP_F32;
    if (converter->has_words) return TSTOP_I64;
    switch (stored) {
    case TSTOP_NO_DTYPE:
    case TSTOP_F16: return TSTOP_F32;
    case TSTOP_I8:
    case TSTOP_I16:
    case TSTOP_U16: return TSTOP_I32;
    case TSTOP_U32:
    case TSTOP_U64: return TSTOP_I64;
    default: return stored;
    }
}

static tstop_dtype packed_dtype(const tstop_converter *converter, tstop_dtype stored,
                                const tstop_data_format *format) {
    const tstop_conversion *as = &converter->as;
    tstop_dtype fed = converter->fed.dtype;
    if (converter->classes) return TSTOP_I32;
    /* Other formats show only what their first records hold, and a stand-in may not fit the stored dtype. */
    bool is_certain = stored && (format->is_counted || as->raw) && !converter->has_words &&
                      !as->defaults.count && as->pad_value == 0;
    bool is_smaller = tstop_dtype_size(stored) < tstop_dtype_size(fed);
    if (is_certain && is_smaller && (tstop_dtype_is_float(fed) || stored == TSTOP_U8)) return stored;
    /* Subtracting the mean before narrowing keeps the digits of a large number, such as a time. */
    return as->mean.count && stored != TSTOP_F32 ? TSTOP_F64 : fed;
}

/* Makes a list with one number for each element, in the arena. */
static tstop_status spread(tstop_numbers *numbers, const char *what, double absent, const tstop_shape *record,
                           size_t length, tstop_arena *arena, tstop_error *err) {
    size_t count = numbers->count;
    if (count > 1 && count != length &&
        !(record->rank > 0 && (int64_t)count == record->dims[record->rank - 1]))
        return tstop_fail(
            err, TSTOP_INVALID,
            "%s has %zu numbers, but a record has the shape %s. Give one, one for each element, or one for "
            "each position in the last dimension",
            what, count, tstop_shape_format(record).text);
    double *items = tstop_arena_new(arena, double, length);
    if (!items) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < length; i++) items[i] = count ? numbers->items[i % count] : absent;
    *numbers = (tstop_numbers){items, length};
    return TSTOP_OK;
}

static tstop_status plan_scaling(tstop_converter *converter, const tstop_shape *record, tstop_arena *arena,
                                 tstop_error *err) {
    tstop_conversion *as = &converter->as;
    const char *what = as->divide_by != 0 ? "divide_by" : as->mean.count ? "mean" : "std";
    if (converter->classes)
        return tstop_fail(err, TSTOP_INVALID, "it has both %s and one_hot. Keep one", what);
    if (!tstop_dtype_is_float(converter->fed.dtype))
        return tstop_fail(err, TSTOP_INVALID, "%s needs a float dtype, not %s. Set dtype to float32", what,
                          tstop_dtype_name(converter->fed.dtype));
    if (!isfinite(as->divide_by))
        return tstop_fail(err, TSTOP_INVALID, "divide_by cannot be %g", as->divide_by);
    if (!as->mean.count && !as->std.count) return TSTOP_OK;
    TSTOP_TRY(spread(&as->mean, "mean", 0, record, converter->length, arena, err));
    TSTOP_TRY(spread(&as->std, "std", 1, record, converter->length, arena, err));
    for (size_t i = 0; i < converter->length; i++) {
        if (!isfinite(as->mean.items[i]))
            return tstop_fail(err, TSTOP_INVALID, "mean cannot be %g", as->mean.items[i]);
        if (!isfinite(as->std.items[i]) || as->std.items[i] <= 0)
            return tstop_fail(err, TSTOP_INVALID, "std cannot be %g. Give 1 for a value that never varies",
                              as->std.items[i]);
    }
    return TSTOP_OK;
}

tstop_status tstop_converter_init(tstop_converter *converter, const tstop_conversion *as, bool is_vector,
                                  const tstop_data_format *format, tstop_arena *arena, tstop_error *err) {
    converter->as = *as;
    if (as->default_word) converter->as.default_word = tstop_arena_strdup(arena, as->default_word);
    if ((as->default_word && !converter->as.default_word) ||
        !tstop_strings_keep(&converter->as.vocabulary, arena))
        return tstop_fail_no_memory(err);
    if (as->raw && !tstop_dtype_size(as->raw))
        return tstop_fail(err, TSTOP_INVALID, "raw must be a dtype, not %d", (int)as->raw);
    if (as->shape.rank < 0 || as->shape.rank > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "its shape must have 0 to %d dimensions", TSTOP_MAX_RANK);

    tstop_shape record;
    TSTOP_TRY(plan_shape(converter, is_vector, format, &record, err));
    TSTOP_TRY(plan_classes(converter, arena, err));
    if (record.rank + 1 + (converter->classes > 0) > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "a batch would have more than %d dimensions", TSTOP_MAX_RANK);

    if (converter->length > MOST_ELEMENTS / (converter->classes ? converter->classes : 1))
        return tstop_fail(err, TSTOP_LIMIT,
                          "a record would have more than the limit of %d elements. Check its shape%s",
                          MOST_ELEMENTS, converter->classes ? " and one_hot" : "");

    tstop_dtype stored = stored_dtype(converter);
    tstop_type *fed = &converter->fed;
    *fed = (tstop_type){as->dtype ? as->dtype : default_dtype(converter, stored),
                        {record.rank + 1, {TSTOP_ANY}}};
    if (!as->dtype && as->float_type && tstop_dtype_is_float(fed->dtype)) fed->dtype = as->float_type;
    memcpy(fed->shape.dims + 1, record.dims, (size_t)record.rank * sizeof *record.dims);
    if (converter->classes) fed->shape.dims[fed->shape.rank++] = (int64_t)converter->classes;
    TSTOP_TRY(tstop_context(err, tstop_dtype_check_for_graph(fed->dtype, err), "its dtype"));
    converter->packed = packed_dtype(converter, stored, format);

    if (as->defaults.count)
        TSTOP_TRY(spread(&converter->as.defaults, "default", 0, &record, converter->length, arena, err));
    if (is_scaled(as)) TSTOP_TRY(plan_scaling(converter, &record, arena, err));
    return tstop_context(err, tstop_convert_plan_pad(converter, err), "its pad value");
}

void tstop_converter_release(tstop_converter *converter) {
    tstop_vocabulary_release(&converter->vocabulary);
}
