/* Loads a spec: its outline here, and each part in a file of its own. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/version.h>

#include "base/checked.h"
#include "engine/spec/blocks.h"

enum { SPEC_VERSION = 1 };

/* It comes first, because a later version may have keys that this one does not know. */
tstop_status tstop_spec_check_version(const tstop_document *document, tstop_error *err) {
    const tstop_json *json = tstop_json_member(&document->root, "version");
    int64_t version = SPEC_VERSION;
    TSTOP_TRY(tstop_json_whole(document, json, 1, &version, err));
    if (!json || version == SPEC_VERSION) return TSTOP_OK;
    return tstop_fail_at(document, json->offset, err, TSTOP_VERSION,
                         "this spec has version %" PRId64
                         ", and trainstop %s reads version %d. Upgrade trainstop",
                         version, tstop_version(), SPEC_VERSION);
}

static tstop_status check_keys(const tstop_document *document, const tstop_json *object,
                               const char *const *keys, tstop_error *err) {
    for (size_t i = 0; object && json_is_object(object->value) && i < object->count; i++) {
        const tstop_json *member = &object->children[i];
        if (tstop_spec_is_setting(member->key))
            return tstop_fail_at(document, member->key_offset, err, TSTOP_INVALID,
                                 "\"%s\" is a setting. Move it to \"params\"", member->key);
        if (tstop_is_among(member->key, tstop_spec_config_keys))
            return tstop_fail_at(document, member->key_offset, err, TSTOP_INVALID,
                                 "\"%s\" is out of place. Move it to \"config\"", member->key);
    }
    return tstop_json_expect_keys(document, object, keys, err);
}

static tstop_status check_outline(const tstop_document *document, tstop_error *err) {
    static const char *const keys[] = {
        "version",   "name",    "description", "params", "config",  "warm_start_from",
        "input",     "import",  "blocks",      "model",  "metrics", "predictions",
        "summaries", "devices", "train",       "eval",   "$schema", NULL};
    static const char *const train_keys[] = {"minimize", "optimizer", "schedule", "hooks", NULL};
    static const char *const required[] = {"input", "model"};
    const tstop_json *root = &document->root;
    TSTOP_TRY(tstop_spec_check_input_described(document, err));
    TSTOP_TRY(check_keys(document, root, keys, err));
    if (!tstop_json_member(root, "version"))
        return tstop_fail_at(document, root->offset, err, TSTOP_INVALID,
                             "the spec has no version. Add \"version\": %d", SPEC_VERSION);
    for (size_t i = 0; i < TSTOP_COUNT(required); i++)
        if (!tstop_json_member(root, required[i]))
            return tstop_fail_at(document, root->offset, err, TSTOP_INVALID, "the spec needs the key \"%s\"",
                                 required[i]);
    if (!tstop_json_member(root, "train") && !tstop_json_member(root, "predictions"))
        return tstop_fail_at(document, root->offset, err, TSTOP_INVALID,
                             "the spec needs the key \"train\", or \"predictions\" if it only predicts");
    TSTOP_TRY(tstop_json_expect(document, tstop_json_member(root, "$schema"), JSON_STRING, "a string", err));
    TSTOP_TRY(
        tstop_json_expect(document, tstop_json_member(root, "description"), JSON_STRING, "a string", err));
    return check_keys(document, tstop_json_member(root, "train"), train_keys, err);
}

static tstop_status read_name(tstop_spec *spec, tstop_error *err) {
    tstop_document *document = &spec->document;
    const char *slash = strrchr(document->path, '/'), *file = slash ? slash + 1 : document->path;
    const char *dot = strrchr(file, '.');
    spec->name =
        tstop_arena_strndup(&document->arena, file, dot && dot > file ? (size_t)(dot - file) : strlen(file));
    if (!spec->name) return tstop_fail_no_memory(err);
    return tstop_json_string(document, tstop_json_member(&document->root, "name"), &spec->name, err);
}

static tstop_status make_room_for_symbols(tstop_spec *spec, tstop_error *err) {
    const tstop_json *root = &spec->document.root;
    const tstop_json *features = tstop_json_member(tstop_json_member(root, "input"), "features");
    size_t count = features ? features->count : 0;
    for (size_t i = 0; i < root->count; i++) count += root->children[i].count;
    if (count > TSTOP_SPEC_MAX_NAMES)
        return tstop_fail_at(&spec->document, root->offset, err, TSTOP_LIMIT,
                             "the spec has %zu entries, and the limit is %d. Build so large a model in C",
                             count, TSTOP_SPEC_MAX_NAMES);
    spec->symbols = tstop_arena_new(&spec->document.arena, tstop_symbol, TSTOP_SETTING_COUNT + count);
    return spec->symbols ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status read_spec(tstop_spec *spec, const char *path, const tstop_spec_options *options,
                              tstop_error *err) {
    tstop_strings param_overrides;
    spec->steps = options->steps;
    TSTOP_TRY(tstop_document_read(&spec->document, path, err));
    TSTOP_TRY(tstop_spec_check_version(&spec->document, err));
    TSTOP_TRY(tstop_spec_patch(spec, options, &param_overrides, err));
    TSTOP_TRY(check_outline(&spec->document, err));
    TSTOP_TRY(read_name(spec, err));
    TSTOP_TRY(tstop_spec_find_folder(spec, options->base_folder, err));
    TSTOP_TRY(make_room_for_symbols(spec, err));
    TSTOP_TRY(tstop_spec_read_params(spec, param_overrides, err));
    TSTOP_TRY(tstop_spec_read_config(spec, err));
    TSTOP_TRY(tstop_spec_read_warm_start(spec, err));
    TSTOP_TRY(tstop_spec_read_input(spec, err));
    TSTOP_TRY(tstop_spec_replace_input(spec, (tstop_strings){options->input, options->input_count}, err));
    TSTOP_TRY(tstop_spec_read_blocks(spec, options, err));
    TSTOP_TRY(tstop_spec_read_model(spec, err));
    TSTOP_TRY(tstop_spec_read_outputs(spec, err));
    TSTOP_TRY(tstop_spec_read_train(spec, err));
    TSTOP_TRY(tstop_spec_order_formulas(spec, err));
    TSTOP_TRY(tstop_spec_check_idle_blocks(spec, err));
    TSTOP_TRY(tstop_spec_check_graph(spec, err));
    TSTOP_TRY(tstop_spec_check_params_used(spec, err));
    TSTOP_TRY(tstop_spec_check_features_used(spec, err));
    return tstop_spec_check_files(spec, err);
}

tstop_status tstop_spec_load(const char *path, const tstop_spec_options *options, tstop_spec **out,
                             tstop_error *err) {
    *out = NULL;
    tstop_spec *spec = calloc(1, sizeof *spec);
    if (!spec) return tstop_fail_no_memory(err);
    tstop_status status = read_spec(spec, path, options ? options : &(tstop_spec_options){0}, err);
    if (status == TSTOP_OK)
        *out = spec;
    else
        tstop_spec_free(spec);
    return status;
}

void tstop_spec_free(tstop_spec *spec) {
    if (!spec) return;
    free(spec->paths);
    tstop_spec_release_blocks(spec);
    tstop_names_release(&spec->names);
    tstop_document_release(&spec->document);
    free(spec);
}

const char *tstop_spec_name(const tstop_spec *spec) {
    return spec->name;
}

tstop_estimator_options tstop_spec_estimator_options(const tstop_spec *spec) {
    return (tstop_estimator_options){
        .model_fn = tstop_spec_model_fn,
        .train_batch_size = tstop_spec_setting(spec, TSTOP_SETTING_BATCH_SIZE),
        .eval_batch_size = tstop_spec_setting(spec, TSTOP_SETTING_EVAL_BATCH_SIZE),
        .predict_batch_size = tstop_spec_setting(spec, TSTOP_SETTING_PREDICT_BATCH_SIZE),
        .config = spec->config,
        .warm_start_from = spec->warm_start.from ? &spec->warm_start : NULL,
        .context = (void *)spec,
    };
}
