/* "input": where each feature's values come from. Its keys are a few options, and the features' names. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/spec/parts.h"

enum { DEFAULT_RECORDS = 1000, MAX_SYNTHETIC_GIB = 4 };

static const char *const idx_options[] = {"format", "folder", NULL};
static const char *const idx_keys[] = {"train", "eval", "shape", "dtype", "divide_by", "one_hot", NULL};
static const char *const synthetic_options[] = {"format", "records", "eval_records", NULL};
static const char *const synthetic_keys[] = {"shape", "dtype", "classes", "one_hot", NULL};

static const char *const *options_of(const tstop_spec *spec) {
    return spec->is_synthetic ? synthetic_options : idx_options;
}

static bool is_option(const tstop_spec *spec, const char *key) {
    for (const char *const *option = options_of(spec); *option; option++)
        if (strcmp(*option, key) == 0) return true;
    return false;
}

/* Fails if a key that would name a feature looks like an option. */
static tstop_status check_no_misspelt_option(const tstop_spec *spec, const tstop_json *json,
                                             tstop_error *err) {
    tstop_nearest nearest = {.typed = json->key};
    for (const char *const *option = options_of(spec); *option; option++)
        tstop_nearest_offer(&nearest, *option);
    if (!nearest.best) return TSTOP_OK;
    return tstop_fail_at(&spec->document, json->key_offset, err, TSTOP_NOT_FOUND,
                         "input has no option \"%s\". Did you mean \"%s\"?", json->key, nearest.best);
}

static tstop_status read_format(tstop_spec *spec, tstop_error *err) {
    const tstop_json *json = tstop_json_member(spec->input, "format");
    const char *format = "";
    TSTOP_TRY(tstop_json_string(&spec->document, json, &format, err));
    spec->is_synthetic = strcmp(format, "synthetic") == 0;
    if (spec->is_synthetic || strcmp(format, "idx") == 0) return TSTOP_OK;
    if (json)
        return tstop_fail_at(&spec->document, json->offset, err, TSTOP_NOT_FOUND,
                             "there is no format \"%s\". Use \"idx\" or \"synthetic\"", format);
    return tstop_fail_at(&spec->document, spec->input->key_offset, err, TSTOP_INVALID,
                         "input needs a \"format\": \"idx\" or \"synthetic\"");
}

/* Reads a path, and makes it absolute. */
static tstop_status read_path(tstop_spec *spec, const tstop_json *json, const char *folder, const char **out,
                              tstop_error *err) {
    TSTOP_TRY(tstop_json_string(&spec->document, json, out, err));
    if (!json || **out == '/') return TSTOP_OK;
    bool has_slash = folder[strlen(folder) - 1] == '/';
    *out = tstop_arena_format(&spec->document.arena, "%s%s%s", folder, has_slash ? "" : "/", *out);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status read_folder(tstop_spec *spec, const char **out, tstop_error *err) {
    char *path = tstop_arena_strdup(&spec->document.arena, spec->document.path);
    char *own_folder = tstop_arena_new(&spec->document.arena, char, PATH_MAX);
    if (!path || !own_folder) return tstop_fail_no_memory(err);
    if (!realpath(dirname(path), own_folder))
        return tstop_fail_errno(err, errno, "cannot find the folder of %s", spec->document.path);
    *out = own_folder;
    return read_path(spec, tstop_json_member(spec->input, "folder"), own_folder, out, err);
}

static tstop_status read_shape(const tstop_document *document, const tstop_json *json, tstop_shape *out,
                               tstop_error *err) {
    enum { MAX_RANK = TSTOP_MAX_RANK - 2 }; /* the batch and one_hot each add a dimension */
    TSTOP_TRY(tstop_json_expect(document, json, JSON_ARRAY, "a list, such as [28, 28]", err));
    if (!json) return TSTOP_OK;
    if (json->count > MAX_RANK)
        return tstop_fail_at(document, json->offset, err, TSTOP_LIMIT, "a record has at most %d dimensions",
                             MAX_RANK);
    out->rank = (int)json->count;
    for (size_t i = 0; i < json->count; i++)
        TSTOP_TRY(tstop_json_whole(document, &json->children[i], 1, &out->dims[i], err));
    return TSTOP_OK;
}

static tstop_status read_conversion(const tstop_spec *spec, const tstop_json *json, tstop_conversion *as,
                                    tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *dtype = tstop_json_member(json, "dtype"),
                     *divisor = tstop_json_member(json, "divide_by");
    const char *dtype_name = NULL;
    TSTOP_TRY(read_shape(document, tstop_json_member(json, "shape"), &as->shape, err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "one_hot"), 1, &as->one_hot, err));
    TSTOP_TRY(tstop_json_expect(document, divisor, JSON_REAL, "a number", err));
    TSTOP_TRY(tstop_json_string(document, dtype, &dtype_name, err));
    if (dtype && tstop_dtype_parse(dtype_name, &as->dtype, err) != TSTOP_OK) {
        tstop_document_locate(document, dtype->offset, err);
        return tstop_error_status(err);
    }
    if (!dtype && (divisor || as->one_hot)) as->dtype = spec->float_type;
    if (!divisor) return TSTOP_OK;
    as->divide_by = json_number_value(divisor->value);
    if (as->divide_by != 0 && tstop_dtype_is_float(as->dtype) && !as->one_hot) return TSTOP_OK;
    return tstop_fail_at(document, divisor->offset, err, TSTOP_INVALID,
                         "divide_by must not be 0, needs a float dtype, and does not go with one_hot");
}

static tstop_type batch_type(const tstop_conversion *as) {
    tstop_type type = {as->dtype, TSTOP_SHAPE(TSTOP_ANY)};
    for (int i = 0; i < as->shape.rank; i++) type.shape.dims[type.shape.rank++] = as->shape.dims[i];
    if (as->one_hot) type.shape.dims[type.shape.rank++] = as->one_hot;
    return type;
}

static tstop_status read_idx_feature(tstop_spec *spec, const tstop_json *json, const char *folder,
                                     tstop_spec_feature *feature, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *train = json;
    if (!json_is_string(json->value)) {
        TSTOP_TRY(tstop_json_expect(document, json, JSON_OBJECT, "a file's name, or an object", err));
        TSTOP_TRY(tstop_json_expect_keys(document, json, idx_keys, err));
        train = tstop_json_member(json, "train");
    }
    if (!train)
        return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                             "%s needs \"train\", the file to train on", json->key);
    TSTOP_TRY(read_path(spec, train, folder, &feature->paths[TSTOP_TRAIN], err));
    TSTOP_TRY(read_path(spec, tstop_json_member(json, "eval"), folder, &feature->paths[TSTOP_EVAL], err));
    if (!feature->paths[TSTOP_EVAL] != !spec->features[0].paths[TSTOP_EVAL])
        return tstop_fail_at(
            document, json->key_offset, err, TSTOP_INVALID,
            "only one of %s and %s has an \"eval\" file. Give one to every input, or to none",
            spec->features[0].name, json->key);
    for (size_t mode = 0; mode < TSTOP_COUNT(feature->paths); mode++)
        if (feature->paths[mode]) spec->files[spec->file_count++] = feature->paths[mode];
    TSTOP_TRY(read_conversion(spec, json, &feature->as, err));
    if (feature->as.dtype && feature->as.shape.rank) feature->type = batch_type(&feature->as);
    return TSTOP_OK;
}

static tstop_status read_synthetic_feature(const tstop_spec *spec, const tstop_json *json,
                                           tstop_spec_feature *feature, tstop_error *err) {
    const tstop_document *document = &spec->document;
    tstop_conversion *as = &feature->as;
    if (!json_is_object(json->value)) TSTOP_TRY(check_no_misspelt_option(spec, json, err));
    TSTOP_TRY(tstop_json_expect_keys(document, json, synthetic_keys, err));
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

static tstop_status read_record_counts(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    int64_t *records = spec->records;
    records[TSTOP_TRAIN] = DEFAULT_RECORDS;
    TSTOP_TRY(
        tstop_json_whole(document, tstop_json_member(spec->input, "records"), 1, &records[TSTOP_TRAIN], err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(spec->input, "eval_records"), 0,
                               &records[TSTOP_EVAL], err));
    double total = 0;
    for (size_t i = 0; i < spec->feature_count; i++) {
        const tstop_type *type = &spec->features[i].type;
        double bytes =
            (double)(records[TSTOP_TRAIN] + records[TSTOP_EVAL]) * (double)tstop_dtype_size(type->dtype);
        for (int axis = 1; axis < type->shape.rank; axis++) bytes *= (double)type->shape.dims[axis];
        total += bytes;
    }
    if (total / 0x1p30 <= (double)MAX_SYNTHETIC_GIB) return TSTOP_OK;
    return tstop_fail_at(document, spec->input->key_offset, err, TSTOP_LIMIT,
                         "the synthetic input would take %.3g GiB, and the limit is %d. Lower \"records\"",
                         total / 0x1p30, MAX_SYNTHETIC_GIB);
}

static tstop_status read_feature(tstop_spec *spec, const tstop_json *json, const char *folder,
                                 tstop_error *err) {
    if (spec->feature_count == TSTOP_SPEC_MAX_FEATURES)
        return tstop_fail_at(&spec->document, json->key_offset, err, TSTOP_LIMIT,
                             "a spec has at most %d inputs", TSTOP_SPEC_MAX_FEATURES);
    tstop_spec_feature *feature = &spec->features[spec->feature_count++];
    feature->name = json->key;
    tstop_symbol symbol = {.kind = TSTOP_SYMBOL_FEATURE, .name = json->key, .json = json, .feature = feature};
    TSTOP_TRY(tstop_spec_declare(spec, &symbol, err));
    if (spec->is_synthetic) return read_synthetic_feature(spec, json, feature, err);
    /* Among features that are objects, a lone string is more likely a misspelt "folder". */
    bool is_lone_string = json_is_string(json->value) && !tstop_json_member(spec->input, "folder");
    for (size_t i = 0; is_lone_string && i < spec->input->count; i++)
        if (json_is_object(spec->input->children[i].value))
            TSTOP_TRY(check_no_misspelt_option(spec, json, err));
    return read_idx_feature(spec, json, folder, feature, err);
}

tstop_status tstop_spec_read_input(tstop_spec *spec, tstop_error *err) {
    tstop_document *document = &spec->document;
    const tstop_json *input = spec->input = tstop_json_member(&document->root, "input");
    TSTOP_TRY(tstop_json_expect(document, input, JSON_OBJECT, "an object", err));
    TSTOP_TRY(read_format(spec, err));
    spec->features = tstop_arena_new(&document->arena, tstop_spec_feature, input->count);
    spec->files = tstop_arena_new(&document->arena, const char *, 2 * input->count);
    if (!spec->features || !spec->files) return tstop_fail_no_memory(err);

    const char *folder = "/";
    if (!spec->is_synthetic) TSTOP_TRY(read_folder(spec, &folder, err));
    for (size_t i = 0; i < input->count; i++)
        if (!is_option(spec, input->children[i].key))
            TSTOP_TRY(read_feature(spec, &input->children[i], folder, err));
    if (spec->feature_count == 0)
        return tstop_fail_at(document, input->key_offset, err, TSTOP_INVALID,
                             "input names no feature. Add one, such as %s",
                             spec->is_synthetic ? "\"x\": {\"shape\": [784]}" : "\"image\": \"images.idx\"");
    return spec->is_synthetic ? read_record_counts(spec, err) : TSTOP_OK;
}

tstop_status tstop_spec_check_features_used(const tstop_spec *spec, tstop_error *err) {
    for (size_t i = 0; i < spec->symbol_count; i++) {
        const tstop_symbol *symbol = &spec->symbols[i];
        if (symbol->kind == TSTOP_SYMBOL_FEATURE && !symbol->is_used)
            TSTOP_TRY(check_no_misspelt_option(spec, symbol->json, err));
    }
    return TSTOP_OK;
}
