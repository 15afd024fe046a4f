/* "input": its format, files and options. Its features are under "features", or else among those keys. */
#include <string.h>

#include "base/checked.h"
#include "engine/spec/parts.h"

static const char *const formats[] = {"csv", "tsv",   "tfrecord", "npy",       "npz",
                                      "idx", "cifar", "images",   "synthetic", NULL};

#define STORED "csv tsv tfrecord npy npz idx cifar images"
#define ANY STORED " synthetic"

static const struct {
    const char *key, *formats;
} options[] = {
    {"format", ANY},
    {"folder", STORED},
    {"train", STORED},
    {"eval", STORED},
    {"predict", STORED},
    {"holdout", ANY},
    {"features", ANY},
    {"drop_remainder", ANY},
    {"shard_count", ANY},
    {"shard_index", ANY},
    {"window_bytes", STORED},
    {"prefetch", STORED},
    {"delimiter", "csv tsv"},
    {"decimal_mark", "csv tsv"},
    {"encoding", "csv tsv"},
    {"dates", "csv tsv"},
    {"header_line", "csv tsv"},
    {"skip_rows_without", "csv tsv"},
    {"column_names", "csv tsv"},
    {"missing", "csv tsv"},
    {"height", "images"},
    {"width", "images"},
    {"channels", "images"},
    {"classes", "cifar"},
    {"records", "synthetic"},
    {"eval_records", "synthetic"},
};

typedef struct {
    const char *items[TSTOP_COUNT(options) + 1]; /* ends in NULL */
} key_list;

/* With no format stated, the options of all that are stored. */
static key_list options_of(const tstop_spec_input *input) {
    key_list keys = {0};
    const char *format = input->is_synthetic ? "synthetic" : input->data.format;
    for (size_t i = 0, count = 0; i < TSTOP_COUNT(options); i++)
        if (format ? strstr(options[i].formats, format) != NULL
                   : strcmp(options[i].formats, "synthetic") != 0)
            keys.items[count++] = options[i].key;
    return keys;
}

/* Fails if a key that would name a feature looks like an option. */
static tstop_status check_no_misspelt_option(const tstop_spec *spec, const tstop_json *json,
                                             tstop_error *err) {
    key_list keys = options_of(&spec->input);
    tstop_nearest nearest = {.typed = json->key};
    for (const char *const *key = keys.items; *key; key++)
        if (strlen(json->key) > strlen(*key) / 2) tstop_nearest_offer(&nearest, *key);
    if (!nearest.best) return TSTOP_OK;
    return tstop_fail_at(&spec->document, json->key_offset, err, TSTOP_NOT_FOUND,
                         "input has no option \"%s\". Did you mean \"%s\"?", json->key, nearest.best);
}

/* An object of features under "features". A lone feature of that name holds no objects. */
static const tstop_json *listed_features(const tstop_spec_input *input) {
    const tstop_json *json = tstop_json_member(input->json, "features");
    if (!json || !json_is_object(json->value)) return json && !json_is_string(json->value) ? json : NULL;
    bool has_sibling = false, has_feature = false;
    for (size_t i = 0; i < json->count; i++) has_feature |= json_is_object(json->children[i].value);
    key_list keys = options_of(input);
    for (size_t i = 0; i < input->json->count; i++)
        has_sibling |= !tstop_is_among(input->json->children[i].key, keys.items);
    bool has_setting = tstop_json_member(json, "shape") || tstop_json_member(json, "train");
    return has_feature || !(has_sibling || has_setting) ? json : NULL;
}

/* NULL if the key is absent, or names a feature. */
static const tstop_json *option(const tstop_spec_input *input, const char *key) {
    const tstop_json *json = tstop_json_member(input->json, key);
    key_list keys = options_of(input);
    return json && tstop_is_among(key, keys.items) ? json : NULL;
}

static tstop_status read_format(tstop_spec *spec, tstop_error *err) {
    const tstop_json *json = tstop_json_member(spec->input.json, "format");
    int format = 0;
    TSTOP_TRY(tstop_json_choice(&spec->document, json, formats, &format, err));
    spec->input.is_synthetic = json && strcmp(formats[format], "synthetic") == 0;
    if (json && !spec->input.is_synthetic) spec->input.data.format = formats[format];
    return TSTOP_OK;
}

static tstop_status read_character(const tstop_document *document, const tstop_json *json, char *out,
                                   tstop_error *err) {
    if (!json) return TSTOP_OK;
    const char *text = "";
    TSTOP_TRY(tstop_json_string(document, json, &text, err));
    *out = text[0];
    if (strlen(text) == 1) return TSTOP_OK;
    return tstop_fail_at(document, json->offset, err, TSTOP_INVALID,
                         "%s must be one ASCII character, such as \",\", \";\" or \"\\t\"", json->key);
}

static tstop_status read_format_options(tstop_spec *spec, tstop_error *err) {
    tstop_document *document = &spec->document;
    const tstop_spec_input *input = &spec->input;
    tstop_format_options *out = &spec->input.data.options;
    TSTOP_TRY(read_character(document, option(input, "delimiter"), &out->csv.delimiter, err));
    TSTOP_TRY(read_character(document, option(input, "decimal_mark"), &out->csv.decimal_mark, err));
    TSTOP_TRY(tstop_json_string(document, option(input, "encoding"), &out->csv.encoding, err));
    TSTOP_TRY(tstop_json_string(document, option(input, "dates"), &out->csv.dates, err));
    TSTOP_TRY(tstop_json_whole(document, option(input, "header_line"), 1, &out->csv.header_line, err));
    TSTOP_TRY(
        tstop_json_strings(document, option(input, "skip_rows_without"), &out->csv.skip_rows_without, err));
    TSTOP_TRY(tstop_json_strings(document, option(input, "column_names"), &out->csv.column_names, err));
    TSTOP_TRY(tstop_json_strings(document, option(input, "missing"), &out->csv.missing, err));
    TSTOP_TRY(tstop_json_whole(document, option(input, "height"), 1, &out->images.height, err));
    TSTOP_TRY(tstop_json_whole(document, option(input, "width"), 1, &out->images.width, err));
    TSTOP_TRY(tstop_json_whole(document, option(input, "channels"), 1, &out->images.channels, err));
    return tstop_json_whole(document, option(input, "classes"), 1, &out->cifar.classes, err);
}

static tstop_status read_holdout(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *json = option(&spec->input, "holdout");
    double *share = &spec->input.batching.holdout;
    TSTOP_TRY(tstop_json_real(document, json, 0, share, err));
    if (*share >= 1)
        return tstop_fail_at(document, json->offset, err, TSTOP_RANGE,
                             "holdout is a share below 1, such as 0.2 for 20%% of the records, not %g",
                             *share);
    /* Files that an override names are evaluated on, and training keeps its records. */
    const char *files = spec->input.is_synthetic ? "eval_records" : "eval";
    if (*share == 0 || tstop_document_is_patch(document, option(&spec->input, files))) return TSTOP_OK;
    return tstop_json_exclusive(document, spec->input.json, files, "holdout", err);
}

static tstop_status read_batching(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_spec_input *input = &spec->input;
    const tstop_json *shard = option(input, "shard_index");
    tstop_batching *out = &spec->input.batching;
    int64_t window_bytes = 0;
    bool prefetch = true;
    TSTOP_TRY(tstop_json_flag(document, option(input, "drop_remainder"), &out->drop_remainder, err));
    TSTOP_TRY(tstop_json_whole(document, option(input, "window_bytes"), 1, &window_bytes, err));
    TSTOP_TRY(tstop_json_flag(document, option(input, "prefetch"), &prefetch, err));
    out->window_bytes = (size_t)window_bytes;
    out->without_prefetch = !prefetch;
    TSTOP_TRY(tstop_json_whole(document, option(input, "shard_count"), 1, &out->shard_count, err));
    TSTOP_TRY(tstop_json_whole(document, shard, 0, &out->shard_index, err));
    if (out->shard_index > 0 && out->shard_index >= out->shard_count)
        return tstop_fail_at(document, shard->offset, err, TSTOP_RANGE,
                             "shard_index counts from 0, and needs a shard_count above it");
    return read_holdout(spec, err);
}

static bool has_files(const tstop_strings files[TSTOP_MODE_COUNT]) {
    return files[TSTOP_TRAIN].count || files[TSTOP_EVAL].count || files[TSTOP_PREDICT].count;
}

/* Among features that are objects, or beside shared files, a lone string is more likely a misspelt option. */
static bool could_be_option(const tstop_spec_input *input, const tstop_json *json) {
    if (!json_is_string(json->value)) return !json_is_object(json->value) && !json_is_array(json->value);
    bool has_object = false;
    for (size_t i = 0; i < input->json->count; i++)
        has_object |= json_is_object(input->json->children[i].value);
    return input->is_synthetic || (has_object && !tstop_json_member(input->json, "folder"));
}

static tstop_status add_feature(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    tstop_spec_input *input = &spec->input;
    if (input->feature_count == TSTOP_SPEC_MAX_FEATURES)
        return tstop_fail_at(&spec->document, json->key_offset, err, TSTOP_LIMIT,
                             "a spec has at most %d features. Join several with \"columns\"",
                             TSTOP_SPEC_MAX_FEATURES);
    tstop_spec_feature *feature = &input->features[input->feature_count++];
    TSTOP_TRY(tstop_spec_read_feature(spec, json, feature, err));
    bool trains = tstop_json_member(&spec->document.root, "train") != NULL;
    if (input->is_synthetic || !trains || has_files(input->files) || has_files(feature->files))
        return TSTOP_OK;
    return tstop_fail_at(&spec->document, json->key_offset, err, TSTOP_INVALID,
                         "%s needs \"train\", the file to train on. Give it to the feature, or to the input",
                         json->key);
}

static tstop_status read_features(tstop_spec *spec, tstop_error *err) {
    tstop_document *document = &spec->document;
    tstop_spec_input *input = &spec->input;
    const tstop_json *listed = listed_features(input), *features = listed ? listed : input->json;
    key_list keys = options_of(input);
    TSTOP_TRY(tstop_json_expect(document, listed, JSON_OBJECT,
                                "an object, such as {\"x\": {\"columns\": [\"a\", \"b\"]}, \"label\": {}}",
                                err));
    if (listed) TSTOP_TRY(tstop_json_expect_keys(document, input->json, keys.items, err));
    input->features = tstop_arena_new(&document->arena, tstop_spec_feature, features->count);
    if (!input->features) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < features->count; i++) {
        const tstop_json *json = &features->children[i];
        if (!listed && tstop_is_among(json->key, keys.items) && strcmp(json->key, "features") != 0) continue;
        if (!listed && could_be_option(input, json)) TSTOP_TRY(check_no_misspelt_option(spec, json, err));
        TSTOP_TRY(add_feature(spec, json, err));
    }
    if (input->feature_count > 0) return TSTOP_OK;
    return tstop_fail_at(
        document, input->json->key_offset, err, TSTOP_INVALID,
        "input names no feature. Add one, such as \"features\": {\"x\": {\"shape\": [784]}}");
}

tstop_status tstop_spec_read_input(tstop_spec *spec, tstop_error *err) {
    tstop_spec_input *input = &spec->input;
    input->json = tstop_json_member(&spec->document.root, "input");
    TSTOP_TRY(read_format(spec, err));
    TSTOP_TRY(tstop_spec_read_folder(spec, option(input, "folder"), err));
    if (!input->is_synthetic) TSTOP_TRY(tstop_spec_read_files(spec, input->json, input->files, err));
    TSTOP_TRY(read_format_options(spec, err));
    TSTOP_TRY(read_batching(spec, err));
    TSTOP_TRY(read_features(spec, err));
    return input->is_synthetic ? tstop_spec_read_record_counts(spec, err) : TSTOP_OK;
}

tstop_status tstop_spec_check_features_used(const tstop_spec *spec, tstop_error *err) {
    if (listed_features(&spec->input)) return TSTOP_OK;
    for (size_t i = 0; i < spec->input.feature_count; i++) {
        const tstop_symbol *symbol = &spec->symbols[spec->input.features[i].symbol];
        if (!symbol->is_used) TSTOP_TRY(check_no_misspelt_option(spec, symbol->json, err));
    }
    return TSTOP_OK;
}
