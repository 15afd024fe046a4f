/* "config" and "warm_start_from": where the weights come from and go to, and how a run reports. */
#include <limits.h>
#include <string.h>

#include <trainstop/bert.h>

#include "engine/spec/parts.h"

const char *const tstop_spec_config_keys[] = {"model_dir",
                                              "tf_random_seed",
                                              "save_summary_steps",
                                              "save_checkpoints_secs",
                                              "save_checkpoints_steps",
                                              "keep_checkpoint_max",
                                              "keep_checkpoint_every_n_hours",
                                              "log_step_count_steps",
                                              "session_config",
                                              "session_creation_timeout_secs",
                                              "experimental_max_worker_delay_secs",
                                              NULL};
const char *const tstop_spec_session_keys[] = {"intra_op_parallelism_threads", "inter_op_parallelism_threads",
                                               "allow_soft_placement", "log_device_placement", NULL};

/* As in TensorFlow, 0 and null mean never. In C, 0 asks for the default. */
static tstop_status read_steps(const tstop_document *document, const tstop_json *json, int64_t *out,
                               tstop_error *err) {
    if (json && !json_is_null(json->value)) TSTOP_TRY(tstop_json_whole(document, json, 0, out, err));
    if (json && *out == 0) *out = TSTOP_NEVER;
    return TSTOP_OK;
}

static tstop_status read_period(const tstop_document *document, const tstop_json *json, double *out,
                                tstop_error *err) {
    if (json && !json_is_null(json->value)) TSTOP_TRY(tstop_json_real(document, json, 0, out, err));
    if (json && *out == 0) *out = TSTOP_NEVER;
    return TSTOP_OK;
}

static tstop_status read_saving(const tstop_document *document, const tstop_json *json,
                                tstop_run_config *config, tstop_error *err) {
    const tstop_json *secs = tstop_json_member(json, "save_checkpoints_secs");
    const tstop_json *steps = tstop_json_member(json, "save_checkpoints_steps");
    TSTOP_TRY(read_period(document, secs, &config->save_checkpoints_secs, err));
    TSTOP_TRY(read_steps(document, steps, &config->save_checkpoints_steps, err));
    if (!secs || !steps) return TSTOP_OK;
    /* An override wins over the file, and an interval over never. */
    int by_steps = tstop_document_is_patch(document, steps) - tstop_document_is_patch(document, secs);
    if (by_steps == 0)
        by_steps = config->save_checkpoints_secs < 0 ? 1 : -(config->save_checkpoints_steps < 0);
    if (by_steps == 0) return tstop_json_exclusive(document, json, secs->key, steps->key, err);
    if (by_steps > 0)
        config->save_checkpoints_secs = 0;
    else
        config->save_checkpoints_steps = 0;
    return TSTOP_OK;
}

static tstop_status read_threads(const tstop_document *document, const tstop_json *json, int *out,
                                 tstop_error *err) {
    int64_t threads = 0;
    TSTOP_TRY(tstop_json_whole(document, json, 0, &threads, err));
    *out = threads > INT_MAX ? INT_MAX : (int)threads;
    return TSTOP_OK;
}

static tstop_status read_session(const tstop_document *document, const tstop_json *json,
                                 tstop_session_config *out, tstop_error *err) {
    out->allow_soft_placement = true;
    TSTOP_TRY(tstop_json_expect_keys(document, json, tstop_spec_session_keys, err));
    TSTOP_TRY(read_threads(document, tstop_json_member(json, "intra_op_parallelism_threads"),
                           &out->intra_op_parallelism_threads, err));
    TSTOP_TRY(read_threads(document, tstop_json_member(json, "inter_op_parallelism_threads"),
                           &out->inter_op_parallelism_threads, err));
    TSTOP_TRY(tstop_json_flag(document, tstop_json_member(json, "allow_soft_placement"),
                              &out->allow_soft_placement, err));
    return tstop_json_flag(document, tstop_json_member(json, "log_device_placement"),
                           &out->log_device_placement, err);
}

tstop_status tstop_spec_read_config(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *json = tstop_json_member(&document->root, "config");
    tstop_run_config *config = &spec->config;
    *config = (tstop_run_config){.tf_random_seed = (uint64_t)tstop_spec_setting(spec, TSTOP_SETTING_SEED),
                                 .session_config = &spec->session_config,
                                 .float_type = spec->float_type};
    TSTOP_TRY(tstop_json_expect_keys(document, json, tstop_spec_config_keys, err));
    TSTOP_TRY(tstop_spec_read_path(spec, tstop_json_member(json, "model_dir"), TSTOP_SPEC_WRITES,
                                   &config->model_dir, err));
    TSTOP_TRY(read_saving(document, json, config, err));
    TSTOP_TRY(read_steps(document, tstop_json_member(json, "save_summary_steps"), &config->save_summary_steps,
                         err));
    TSTOP_TRY(read_steps(document, tstop_json_member(json, "keep_checkpoint_max"),
                         &config->keep_checkpoint_max, err));
    TSTOP_TRY(read_period(document, tstop_json_member(json, "keep_checkpoint_every_n_hours"),
                          &config->keep_checkpoint_every_n_hours, err));
    TSTOP_TRY(read_steps(document, tstop_json_member(json, "log_step_count_steps"),
                         &config->log_step_count_steps, err));
    TSTOP_TRY(tstop_json_real(document, tstop_json_member(json, "session_creation_timeout_secs"), 0,
                              &config->session_creation_timeout_secs, err));
    TSTOP_TRY(tstop_json_real(document, tstop_json_member(json, "experimental_max_worker_delay_secs"), 0,
                              &config->experimental_max_worker_delay_secs, err));
    return read_session(document, tstop_json_member(json, "session_config"), &spec->session_config, err);
}

static tstop_status read_name_rule(const tstop_document *document, const tstop_json *json,
                                   tstop_name_rule *rule, tstop_error *err) {
    static const char *const keys[] = {"name", "transpose", NULL};
    rule->variable = json->key;
    if (json_is_string(json->value)) return tstop_json_string(document, json, &rule->source, err);
    TSTOP_TRY(tstop_json_expect(document, json, JSON_OBJECT, "a name in the file, or an object", err));
    TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    rule->source = "$0";
    TSTOP_TRY(tstop_json_string(document, tstop_json_member(json, "name"), &rule->source, err));
    return tstop_json_flag(document, tstop_json_member(json, "transpose"), &rule->transpose, err);
}

static tstop_status read_selection(tstop_document *document, const tstop_json *json, tstop_warm_start *out,
                                   tstop_error *err) {
    tstop_strings variables = {0};
    TSTOP_TRY(tstop_json_strings(document, tstop_json_member(json, "variables"), &variables, err));
    out->variables = variables.items;
    out->variable_count = variables.count;
    TSTOP_TRY(tstop_json_flag(document, tstop_json_member(json, "allow_missing"), &out->allow_missing, err));
    const tstop_json *names = tstop_json_member(json, "names");
    if (!names) return TSTOP_OK;
    if (json_is_string(names->value) && strcmp(json_string_value(names->value), "bert") == 0) {
        out->names = tstop_bert_names(&out->name_count);
        return TSTOP_OK;
    }
    TSTOP_TRY(tstop_json_expect(document, names, JSON_OBJECT,
                                "\"bert\", or an object from our names to the file's", err));
    tstop_name_rule *rules = tstop_arena_new(&document->arena, tstop_name_rule, names->count);
    if (!rules) return tstop_fail_no_memory(err);
    out->names = rules;
    out->name_count = names->count;
    for (size_t i = 0; i < names->count; i++)
        TSTOP_TRY(read_name_rule(document, &names->children[i], &rules[i], err));
    return TSTOP_OK;
}

tstop_status tstop_spec_read_warm_start(tstop_spec *spec, tstop_error *err) {
    static const char *const keys[] = {"path", "variables", "names", "allow_missing", NULL};
    tstop_document *document = &spec->document;
    const tstop_json *json = tstop_json_member(&document->root, "warm_start_from"), *path = json;
    if (!json) return TSTOP_OK;
    if (!json_is_string(json->value)) {
        TSTOP_TRY(tstop_json_expect(document, json, JSON_OBJECT, "a path, or an object", err));
        TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
        path = tstop_json_member(json, "path");
    }
    if (!path)
        return tstop_fail_at(
            document, json->key_offset, err, TSTOP_INVALID,
            "warm_start_from needs \"path\": a checkpoint, a safetensors file or a model's folder");
    TSTOP_TRY(tstop_spec_read_path(spec, path, TSTOP_SPEC_READS, &spec->warm_start.from, err));
    TSTOP_TRY(read_selection(document, json, &spec->warm_start, err));
    return tstop_json_blame(document, json, tstop_warm_start_check(&spec->warm_start, err), err);
}
