/* Loads a spec: its outline here, and each part in a file of its own. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/version.h>

#include "base/checked.h"
#include "engine/spec/parts.h"

enum { SPEC_VERSION = 1 };

/* It comes first, because a later version may have keys that this one does not know. */
static tstop_status check_version(const tstop_document *document, tstop_error *err) {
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
    }
    return tstop_json_expect_keys(document, object, keys, err);
}

static tstop_status check_outline(const tstop_document *document, tstop_error *err) {
    static const char *const keys[] = {"version", "name",    "description", "params", "input",
                                       "model",   "metrics", "train",       NULL};
    static const char *const train_keys[] = {"minimize", "optimizer", NULL};
    static const char *const required[] = {"input", "model", "train"};
    const tstop_json *root = &document->root;
    TSTOP_TRY(check_version(document, err));
    TSTOP_TRY(check_keys(document, root, keys, err));
    if (!tstop_json_member(root, "version"))
        return tstop_fail_at(document, root->offset, err, TSTOP_INVALID,
                             "the spec has no version. Add \"version\": %d", SPEC_VERSION);
    for (size_t i = 0; i < TSTOP_COUNT(required); i++)
        if (!tstop_json_member(root, required[i]))
            return tstop_fail_at(document, root->offset, err, TSTOP_INVALID, "the spec needs the key \"%s\"",
                                 required[i]);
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
    size_t count = 0;
    for (size_t i = 0; i < root->count; i++) count += root->children[i].count;
    if (count > TSTOP_SPEC_MAX_NAMES)
        return tstop_fail_at(&spec->document, root->offset, err, TSTOP_LIMIT,
                             "the spec has %zu entries, and the limit is %d. Build so large a model in C",
                             count, TSTOP_SPEC_MAX_NAMES);
    spec->symbols = tstop_arena_new(&spec->document.arena, tstop_symbol, TSTOP_SETTING_COUNT + count);
    return spec->symbols ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status check_evaluation(const tstop_spec *spec, tstop_error *err) {
    if (tstop_spec_setting(spec, TSTOP_SETTING_EVALUATE_EVERY) == 0) return TSTOP_OK;
    if (spec->metric_count > 0 && tstop_spec_has_eval_input(spec)) return TSTOP_OK;
    const tstop_json *json = spec->symbols[TSTOP_SETTING_EVALUATE_EVERY].json;
    const char *missing = spec->metric_count == 0 ? "\"metrics\" to compute"
                          : spec->is_synthetic    ? "\"eval_records\" in input"
                                                  : "an \"eval\" file for each input";
    return tstop_fail_at(&spec->document, (json ? json : spec->input)->key_offset, err, TSTOP_INVALID,
                         "evaluate_every needs %s", missing);
}

static tstop_status read_spec(tstop_spec *spec, const char *path, const char *const *overrides,
                              size_t override_count, tstop_error *err) {
    TSTOP_TRY(tstop_document_read(&spec->document, path, err));
    TSTOP_TRY(check_outline(&spec->document, err));
    TSTOP_TRY(read_name(spec, err));
    TSTOP_TRY(make_room_for_symbols(spec, err));
    TSTOP_TRY(tstop_spec_read_params(spec, overrides, override_count, err));
    TSTOP_TRY(tstop_spec_read_input(spec, err));
    TSTOP_TRY(tstop_spec_read_model(spec, err));
    TSTOP_TRY(tstop_spec_order_formulas(spec, err));
    TSTOP_TRY(tstop_spec_check_graph(spec, err));
    TSTOP_TRY(tstop_spec_check_params_used(spec, err));
    TSTOP_TRY(tstop_spec_check_features_used(spec, err));
    return check_evaluation(spec, err);
}

tstop_status tstop_spec_load(const char *path, const char *const *overrides, size_t override_count,
                             tstop_spec **out, tstop_error *err) {
    *out = NULL;
    tstop_spec *spec = calloc(1, sizeof *spec);
    if (!spec) return tstop_fail_no_memory(err);
    tstop_status status = read_spec(spec, path, overrides, override_count, err);
    if (status == TSTOP_OK)
        *out = spec;
    else
        tstop_spec_free(spec);
    return status;
}

void tstop_spec_free(tstop_spec *spec) {
    if (!spec) return;
    tstop_names_release(&spec->names);
    tstop_document_release(&spec->document);
    free(spec);
}

const char *tstop_spec_name(const tstop_spec *spec) {
    return spec->name;
}

const char *const *tstop_spec_files(const tstop_spec *spec, size_t *count) {
    *count = spec->file_count;
    return spec->files;
}

tstop_estimator_options tstop_spec_estimator_options(const tstop_spec *spec) {
    tstop_run_config config = {.tf_random_seed = (uint64_t)tstop_spec_setting(spec, TSTOP_SETTING_SEED),
                               .float_type = spec->float_type};
    return (tstop_estimator_options){
        .model_fn = tstop_spec_model_fn, .context = (void *)spec, .config = config};
}

tstop_train_options tstop_spec_train_options(const tstop_spec *spec) {
    return (tstop_train_options){.max_steps = tstop_spec_setting(spec, TSTOP_SETTING_MAX_STEPS),
                                 .evaluate_every = tstop_spec_setting(spec, TSTOP_SETTING_EVALUATE_EVERY)};
}
