/* Works out which files each mode reads, and opens them. */
#include <stdlib.h>
#include <string.h>

#include "engine/spec/parts.h"

static bool names_records(const tstop_spec_input *input, tstop_mode mode) {
    bool has_any = input->files[mode].count > 0 || input->records[mode] > 0;
    for (size_t i = 0; i < input->feature_count; i++) has_any |= input->features[i].files[mode].count > 0;
    return has_any;
}

/* The mode whose records `mode` reads: prediction falls back on evaluation, and that on the holdout. */
static tstop_mode source_of(const tstop_spec_input *input, tstop_mode mode) {
    if (mode == TSTOP_PREDICT && !names_records(input, mode)) mode = TSTOP_EVAL;
    if (mode == TSTOP_EVAL && !names_records(input, mode) && input->batching.holdout > 0) mode = TSTOP_TRAIN;
    return mode;
}

static bool is_drawn(const tstop_spec_input *input, tstop_mode mode) {
    return input->is_synthetic && (mode == TSTOP_TRAIN || !input->is_replaced);
}

static bool is_needed(const tstop_spec *spec, const tstop_spec_feature *feature, tstop_mode mode) {
    const tstop_spec_input *input = &spec->input;
    unsigned modes = tstop_mode_bit(mode);
    /* Between steps, the evaluation input feeds the training graph. */
    if (mode != TSTOP_PREDICT && tstop_spec_setting(spec, TSTOP_SETTING_EVALUATE_EVERY) > 0)
        modes = tstop_mode_bit(TSTOP_TRAIN) | tstop_mode_bit(TSTOP_EVAL);
    /* A holdout goes by the records' numbers, so all who share it must leave out the same rows. */
    bool shares_holdout = input->batching.holdout > 0 && source_of(input, mode) == TSTOP_TRAIN;
    if (shares_holdout && input->data.options.csv.skip_rows_without.count > 0) modes = TSTOP_ALL_MODES;
    return (spec->symbols[feature->symbol].modes & modes) != 0;
}

/* The files that `item` is one of: a feature's for "NAME=PATH", else the input's. */
static tstop_strings *files_for(tstop_spec_input *input, const char *item, const char **path) {
    size_t length = strcspn(item, "=");
    *path = item;
    for (size_t i = 0; item[length] && i < input->feature_count; i++) {
        const char *name = input->features[i].read.name;
        if (strlen(name) != length || strncmp(name, item, length) != 0) continue;
        *path = item + length + 1;
        return &input->features[i].files[TSTOP_EVAL];
    }
    return &input->files[TSTOP_EVAL];
}

/* Replaces `*files` with those of `items` that belong there. */
static tstop_status gather(tstop_spec *spec, tstop_strings items, tstop_strings *files, tstop_error *err) {
    const char *path, **paths = NULL;
    *files = (tstop_strings){0};
    for (size_t i = 0; i < items.count; i++) {
        if (files_for(&spec->input, items.items[i], &path) != files) continue;
        if (!*path) return tstop_fail(err, TSTOP_INVALID, "the input \"%s\" names no file", items.items[i]);
        if (!paths) files->items = paths = tstop_arena_new(&spec->document.arena, const char *, items.count);
        if (!paths) return tstop_fail_no_memory(err);
        TSTOP_TRY(
            tstop_spec_add_path(spec, NULL, path, TSTOP_SPEC_READS_PATTERN, &paths[files->count++], err));
    }
    return TSTOP_OK;
}

tstop_status tstop_spec_replace_input(tstop_spec *spec, tstop_strings files, tstop_error *err) {
    tstop_spec_input *input = &spec->input;
    input->is_replaced = files.count > 0;
    if (!input->is_replaced) return TSTOP_OK;
    for (size_t i = 0; i <= input->feature_count; i++) {
        tstop_strings *by_mode = i < input->feature_count ? input->features[i].files : input->files;
        by_mode[TSTOP_PREDICT] = (tstop_strings){0};
        TSTOP_TRY(gather(spec, files, &by_mode[TSTOP_EVAL], err));
    }
    return TSTOP_OK;
}

bool tstop_spec_has_input(const tstop_spec *spec, tstop_mode mode) {
    return names_records(&spec->input, source_of(&spec->input, mode));
}

static tstop_status check_feature_files(const tstop_spec *spec, tstop_mode mode, tstop_error *err) {
    const tstop_spec_input *input = &spec->input;
    tstop_mode source = source_of(input, mode);
    if (is_drawn(input, mode) || input->files[source].count > 0) return TSTOP_OK;
    for (size_t i = 0; i < input->feature_count; i++) {
        const tstop_spec_feature *feature = &input->features[i];
        const char *name = feature->read.name;
        if (feature->files[source].count > 0 || !is_needed(spec, feature, mode)) continue;
        if (input->is_replaced && mode != TSTOP_TRAIN)
            return tstop_fail(err, TSTOP_INVALID, "the input has no file for the feature %s. Add %s=FILE",
                              name, name);
        return tstop_fail_at(&spec->document, spec->symbols[feature->symbol].json->key_offset, err,
                             TSTOP_INVALID, "%s needs \"%s\" too, since another feature has such a file",
                             name, tstop_mode_key(source));
    }
    return TSTOP_OK;
}

/* Files that every feature passes over for its own would be ignored unseen. */
static tstop_status check_files_read(const tstop_spec *spec, tstop_mode mode, tstop_error *err) {
    const tstop_spec_input *input = &spec->input;
    bool are_ignored = input->files[mode].count > 0;
    for (size_t i = 0; i < input->feature_count; i++) are_ignored &= input->features[i].files[mode].count > 0;
    if (!are_ignored) return TSTOP_OK;
    const char *key = tstop_mode_key(mode);
    return tstop_fail_at(
        &spec->document, tstop_json_member(input->json, key)->key_offset, err, TSTOP_INVALID,
        "nothing reads this, because each feature has its own \"%s\". Change those, such as that of %s", key,
        input->features[0].read.name);
}

tstop_status tstop_spec_check_files(const tstop_spec *spec, tstop_error *err) {
    for (tstop_mode mode = TSTOP_TRAIN; mode <= TSTOP_PREDICT && !spec->input.is_replaced; mode++) {
        if (tstop_spec_has_input(spec, mode)) TSTOP_TRY(check_feature_files(spec, mode, err));
        TSTOP_TRY(check_files_read(spec, mode, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_spec_check_mode(const tstop_spec *spec, tstop_mode mode, tstop_error *err) {
    static const char *const verbs[] = {
        [TSTOP_TRAIN] = "train", [TSTOP_EVAL] = "evaluate", [TSTOP_PREDICT] = "predict"};
    const tstop_document *document = &spec->document;
    if (mode == TSTOP_PREDICT && spec->outputs[TSTOP_ROLE_PREDICTION].count == 0)
        return tstop_fail_at(
            document, document->root.offset, err, TSTOP_STATE,
            "the spec has no predictions. Add \"predictions\": [\"KEY\"], with keys of its model");
    if (mode != TSTOP_PREDICT && !spec->train)
        return tstop_fail_at(document, document->root.offset, err, TSTOP_STATE,
                             "the spec has no loss to %s with. Add \"train\": {\"minimize\": \"KEY\", "
                             "\"optimizer\": \"adam\"}",
                             verbs[mode]);
    if (tstop_spec_has_input(spec, mode)) return check_feature_files(spec, mode, err);
    return tstop_fail_at(document, spec->input.json->key_offset, err, TSTOP_STATE,
                         "there is no input to %s on. Add \"%s\"%s", verbs[mode],
                         spec->input.is_synthetic ? "eval_records" : tstop_mode_key(mode),
                         mode == TSTOP_TRAIN ? "" : ", or a \"holdout\"");
}

static int64_t epochs_of(const tstop_spec *spec) {
    const tstop_stop_at_step *stop = &spec->hooks.stop_at_step;
    int64_t epochs = tstop_spec_setting(spec, TSTOP_SETTING_EPOCHS);
    if (spec->steps && !spec->symbols[TSTOP_SETTING_EPOCHS].is_overridden) epochs = 0;
    bool has_limit =
        spec->steps || tstop_spec_setting(spec, TSTOP_SETTING_MAX_STEPS) || stop->steps || stop->last_step;
    return epochs == 0 && has_limit ? TSTOP_FOR_EVER : epochs;
}

static tstop_batching batching_of(const tstop_spec *spec, const tstop_input_args *args) {
    tstop_batching batching = spec->input.batching;
    batching.batch_size = tstop_params_integer(args->params, "batch_size");
    batching.seed = args->config->tf_random_seed;
    if (args->mode == TSTOP_TRAIN) {
        batching.epochs = epochs_of(spec);
        batching.shuffle = tstop_spec_setting(spec, TSTOP_SETTING_SHUFFLE) != 0;
        return batching;
    }
    batching.drop_remainder = false;
    batching.shard_count = batching.shard_index = 0;
    batching.serves_holdout = source_of(&spec->input, args->mode) == TSTOP_TRAIN;
    if (!batching.serves_holdout) batching.holdout = 0;
    return batching;
}

static tstop_status open_stored(const tstop_spec *spec, tstop_mode mode, const bool *is_read,
                                const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    const tstop_spec_input *input = &spec->input;
    tstop_mode source = source_of(input, mode);
    tstop_input_feature *features = calloc(input->feature_count, sizeof *features);
    if (!features) return tstop_fail_no_memory(err);
    tstop_data data = input->data;
    data.features = features;
    bool shares_files = false, has_own_files = false;
    for (size_t i = 0; i < input->feature_count; i++) {
        if (!is_read[i]) continue;
        tstop_input_feature *feature = &features[data.feature_count++];
        *feature = input->features[i].read;
        feature->files = input->features[i].files[source];
        shares_files |= feature->files.count == 0;
        has_own_files |= input->features[i].files[TSTOP_TRAIN].count > 0;
    }
    /* A lone feature that was trained from a file of its own takes the input's in the same way. */
    if (shares_files && has_own_files && data.feature_count == 1)
        features[0].files = input->files[source];
    else if (shares_files)
        data.files = input->files[source];
    /* The caller's files need not be in the format of the spec's own. */
    if (input->is_replaced && mode != TSTOP_TRAIN) data.format = NULL;
    tstop_status status = tstop_dataset_open(&data, batching, out, err);
    if (status == TSTOP_NOT_FOUND && input->is_replaced && has_own_files && data.files.count > 0)
        tstop_error_append(err, ". To give each feature a file of its own, write %s=FILE", features[0].name);
    free(features);
    return status;
}

tstop_status tstop_spec_input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *err) {
    const tstop_spec *spec = args->context;
    const tstop_spec_input *input = &spec->input;
    *out = NULL;
    TSTOP_TRY(tstop_spec_check_mode(spec, args->mode, err));
    bool is_read[TSTOP_SPEC_MAX_FEATURES] = {0}, reads_any = false;
    for (size_t i = 0; i < input->feature_count; i++) {
        is_read[i] = is_needed(spec, &input->features[i], args->mode);
        reads_any |= is_read[i];
    }
    is_read[0] |= !reads_any; /* the records still say how many steps there are */
    tstop_batching batching = batching_of(spec, args);
    tstop_status status =
        is_drawn(input, args->mode)
            ? tstop_spec_open_synthetic(spec, source_of(input, args->mode), is_read, &batching, out, err)
            : open_stored(spec, args->mode, is_read, &batching, out, err);
    if (status != TSTOP_OK && (args->mode == TSTOP_TRAIN || !input->is_replaced))
        tstop_document_locate(&spec->document, input->json->key_offset, err);
    return status;
}
