/* One feature of the input: where it is stored, and how it becomes a tensor. */
#include <math.h>
#include <string.h>

#include "engine/spec/parts.h"

static tstop_status read_shape(const tstop_document *document, const tstop_json *json, bool may_vary,
                               tstop_shape *out, tstop_error *err) {
    enum { MAX_RANK = TSTOP_MAX_RANK - 2 }; /* the batch and one_hot each add a dimension */
    TSTOP_TRY(tstop_json_expect(document, json, JSON_ARRAY, "a list, such as [28, 28]", err));
    if (!json) return TSTOP_OK;
    if (json->count > MAX_RANK)
        return tstop_fail_at(document, json->offset, err, TSTOP_LIMIT, "a record has at most %d dimensions",
                             MAX_RANK);
    out->rank = (int)json->count;
    for (size_t i = 0; i < json->count; i++) {
        out->dims[i] = TSTOP_ANY;
        if (i == 0 && may_vary && json_is_null(json->children[i].value)) continue;
        TSTOP_TRY(tstop_json_whole(document, &json->children[i], 1, &out->dims[i], err));
    }
    return TSTOP_OK;
}

static tstop_status read_dtype(const tstop_document *document, const tstop_json *json, tstop_dtype *out,
                               tstop_error *err) {
    if (!json) return TSTOP_OK;
    const char *name = "";
    TSTOP_TRY(tstop_json_string(document, json, &name, err));
    return tstop_json_blame(document, json, tstop_dtype_parse(name, out, err), err);
}

static tstop_status read_one_hot(const tstop_document *document, const tstop_json *json, bool may_be_flag,
                                 int64_t *out, tstop_error *err) {
    if (!json || !may_be_flag || !json_is_boolean(json->value))
        return tstop_json_whole(document, json, 1, out, err);
    *out = json_is_true(json->value) ? TSTOP_EACH_CLASS : 0;
    return TSTOP_OK;
}

static tstop_status read_words(tstop_document *document, const tstop_json *json, tstop_conversion *as,
                               tstop_error *err) {
    static const char *const choices[] = {[TSTOP_UNKNOWN_FAILS] = "error",
                                          [TSTOP_UNKNOWN_IS_EXTRA] = "extra",
                                          [TSTOP_UNKNOWN_IS_IGNORED] = "ignore",
                                          NULL};
    const tstop_json *vocabulary = tstop_json_member(json, "vocabulary");
    TSTOP_TRY(tstop_json_expect(document, vocabulary, JSON_ARRAY, "a list of strings", err));
    TSTOP_TRY(tstop_json_strings(document, vocabulary, &as->vocabulary, err));
    int unknown = TSTOP_UNKNOWN_FAILS;
    TSTOP_TRY(tstop_json_choice(document, tstop_json_member(json, "unknown"), choices, &unknown, err));
    as->unknown = (tstop_unknown)unknown;
    return TSTOP_OK;
}

/* What makes up for a record that is absent, short or long. */
static tstop_status read_filling(tstop_document *document, const tstop_json *json, tstop_conversion *as,
                                 tstop_error *err) {
    const tstop_json *absent = tstop_json_member(json, "default"), *pad = tstop_json_member(json, "pad");
    static const double not_a_number = NAN; /* JSON has none */
    const char *word = absent ? json_string_value(absent->value) : NULL;
    if (word && strcmp(word, "NaN") == 0 && !tstop_json_member(json, "vocabulary"))
        as->defaults = (tstop_numbers){&not_a_number, 1};
    else if (word)
        as->default_word = word;
    else
        TSTOP_TRY(tstop_json_numbers(document, absent, &as->defaults, err));
    as->pad = pad && !json_is_false(pad->value);
    if (pad && !json_is_boolean(pad->value)) {
        TSTOP_TRY(tstop_json_expect(document, pad, JSON_REAL, "true, or the number to pad with", err));
        as->pad_value = json_number_value(pad->value);
    }
    return tstop_json_flag(document, tstop_json_member(json, "truncate"), &as->truncate, err);
}

/* Needs the dtype and one_hot. */
static tstop_status read_scaling(tstop_spec *spec, const tstop_json *json, tstop_conversion *as,
                                 tstop_error *err) {
    tstop_document *document = &spec->document;
    const tstop_json *divisor = tstop_json_member(json, "divide_by"), *mean = tstop_json_member(json, "mean"),
                     *std = tstop_json_member(json, "std");
    TSTOP_TRY(tstop_json_real(document, divisor, -HUGE_VAL, &as->divide_by, err));
    TSTOP_TRY(tstop_json_numbers(document, mean, &as->mean, err));
    TSTOP_TRY(tstop_json_numbers(document, std, &as->std, err));
    const tstop_json *zero = divisor && as->divide_by == 0 ? divisor : NULL;
    for (size_t i = 0; i < as->std.count; i++)
        if (as->std.items[i] == 0) zero = std;
    if (zero)
        return tstop_fail_at(document, zero->offset, err, TSTOP_RANGE,
                             "%s must not be 0. Use 1 to leave the scale as it is", zero->key);
    const tstop_json *scaling = divisor ? divisor : mean ? mean : std;
    as->float_type = spec->float_type;
    if (!as->dtype && (scaling || as->one_hot)) as->dtype = spec->float_type;
    if (!scaling || (tstop_dtype_is_float(as->dtype) && !as->one_hot)) return TSTOP_OK;
    return tstop_fail_at(document, scaling->offset, err, TSTOP_INVALID,
                         "%s needs a float dtype, and does not go with one_hot", scaling->key);
}

static tstop_status read_conversion(tstop_spec *spec, const tstop_json *json, tstop_conversion *as,
                                    tstop_error *err) {
    tstop_document *document = &spec->document;
    bool is_stored = !spec->input.is_synthetic;
    TSTOP_TRY(read_shape(document, tstop_json_member(json, "shape"), is_stored, &as->shape, err));
    as->is_scalar = tstop_json_member(json, "shape") && as->shape.rank == 0;
    TSTOP_TRY(read_dtype(document, tstop_json_member(json, "dtype"), &as->dtype, err));
    TSTOP_TRY(read_dtype(document, tstop_json_member(json, "raw"), &as->raw, err));
    TSTOP_TRY(read_one_hot(document, tstop_json_member(json, "one_hot"), is_stored, &as->one_hot, err));
    TSTOP_TRY(read_words(document, json, as, err));
    TSTOP_TRY(read_filling(document, json, as, err));
    return read_scaling(spec, json, as, err);
}

static tstop_type batch_type(const tstop_conversion *as) {
    tstop_type type = {as->dtype, TSTOP_SHAPE(TSTOP_ANY)};
    for (int i = 0; i < as->shape.rank; i++) type.shape.dims[type.shape.rank++] = as->shape.dims[i];
    if (as->one_hot) type.shape.dims[type.shape.rank++] = as->one_hot;
    return type;
}

static tstop_status read_stored(tstop_spec *spec, const tstop_json *json, tstop_spec_feature *feature,
                                tstop_error *err) {
    static const char *const keys[] = {"key",   "columns", "train",      "eval",    "predict",  "shape",
                                       "dtype", "raw",     "default",    "pad",     "truncate", "divide_by",
                                       "mean",  "std",     "vocabulary", "unknown", "one_hot",  NULL};
    tstop_document *document = &spec->document;
    tstop_input_feature *read = &feature->read;
    if (!json_is_string(json->value)) {
        TSTOP_TRY(tstop_json_expect(document, json, JSON_OBJECT, "a file's name, or an object", err));
        TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    }
    TSTOP_TRY(tstop_json_exclusive(document, json, "key", "columns", err));
    TSTOP_TRY(tstop_json_string(document, tstop_json_member(json, "key"), &read->key, err));
    TSTOP_TRY(tstop_json_strings(document, tstop_json_member(json, "columns"), &read->columns, err));
    TSTOP_TRY(tstop_spec_read_files(spec, json, feature->files, err));
    TSTOP_TRY(read_conversion(spec, json, &read->as, err));
    if (read->as.dtype && (read->as.shape.rank || read->as.is_scalar) && read->as.one_hot != TSTOP_EACH_CLASS)
        feature->type = batch_type(&read->as);
    return TSTOP_OK;
}

static tstop_status read_synthetic(tstop_spec *spec, const tstop_json *json, tstop_spec_feature *feature,
                                   tstop_error *err) {
    static const char *const keys[] = {"shape", "dtype", "classes", "one_hot", NULL};
    const tstop_document *document = &spec->document;
    tstop_conversion *as = &feature->read.as;
    TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    TSTOP_TRY(read_conversion(spec, json, as, err));
    feature->classes = as->one_hot;
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "classes"), 1, &feature->classes, err));
    if (!as->dtype) as->dtype = feature->classes ? TSTOP_I64 : spec->float_type;
    if (!feature->classes && !tstop_dtype_is_float(as->dtype))
        return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                             "%s is %s, so it needs \"classes\": how many different values to draw",
                             json->key, tstop_dtype_name(as->dtype));
    feature->type = batch_type(as);
    return TSTOP_OK;
}

tstop_status tstop_spec_read_feature(tstop_spec *spec, const tstop_json *json, tstop_spec_feature *feature,
                                     tstop_error *err) {
    feature->read.name = json->key;
    feature->symbol = spec->symbol_count;
    tstop_symbol symbol = {.kind = TSTOP_SYMBOL_FEATURE, .name = json->key, .json = json, .feature = feature};
    TSTOP_TRY(tstop_spec_check_feature_described(&spec->document, json, err));
    TSTOP_TRY(tstop_spec_declare(spec, &symbol, err));
    return (spec->input.is_synthetic ? read_synthetic : read_stored)(spec, json, feature, err);
}
