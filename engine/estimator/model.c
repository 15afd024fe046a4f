#include "engine/estimator/model.h"

#include <trainstop/checkpoint.h>

#include "engine/estimator/config.h"
#include "engine/exec/loop.h"
#include "engine/exec/state.h"

static const tstop_hook *spec_hooks(const tstop_model *model, tstop_mode mode, size_t *count) {
    const tstop_hook *const lists[] = {[TSTOP_TRAIN] = model->spec.training_hooks,
                                       [TSTOP_EVAL] = model->spec.evaluation_hooks,
                                       [TSTOP_PREDICT] = model->spec.prediction_hooks};
    for (*count = TSTOP_MAX_SPEC_HOOKS; *count > 0; --*count) {
        const tstop_hook *last = &lists[mode][*count - 1];
        if (last->begin || last->before_run || last->before_commit || last->after_run || last->end ||
            last->after_evaluation || last->before_step || last->after_rewind)
            break;
    }
    return lists[mode];
}

/* NULL after the last. */
static const tstop_hook *take_next_hook(tstop_model *model) {
    if (model->hooks_begun < model->hook_count) return &model->hooks[model->hooks_begun++];
    size_t count, position = model->hooks_begun - model->hook_count;
    const tstop_hook *hooks = spec_hooks(model, model->mode, &count);
    if (position == count) return NULL;
    model->hooks_begun++;
    return &hooks[position];
}

/* A hook may own memory from its making, so it is ended even if it never begins. */
static void dismiss(const tstop_hook *hook, const tstop_error *failure) {
    static const tstop_error unused = {.status = TSTOP_CANCELLED, .message = "the hook was not needed"};
    if (hook->end) hook->end(hook->state, NULL, failure ? failure : &unused);
}

static void dismiss_hooks_of_other_modes(const tstop_model *model) {
    for (tstop_mode mode = TSTOP_TRAIN; mode <= TSTOP_PREDICT; mode++) {
        if (mode == model->mode) continue;
        size_t count;
        const tstop_hook *hooks = spec_hooks(model, mode, &count);
        for (size_t i = 0; i < count; i++) dismiss(&hooks[i], NULL);
    }
}

tstop_status tstop_model_begin_hooks(tstop_model *model, tstop_error *err) {
    for (const tstop_hook *hook; (hook = take_next_hook(model));)
        TSTOP_TRY(tstop_runner_add_hook(model->runner, *hook, err));
    return TSTOP_OK;
}

void tstop_model_end_hooks(tstop_model *model, const tstop_error *failure) {
    if (model->runner) tstop_runner_end(model->runner, failure);
    for (const tstop_hook *hook; (hook = take_next_hook(model));) dismiss(hook, failure);
}

static tstop_status call_model_fn(tstop_model *model, const tstop_estimator *estimator, tstop_error *err) {
    const tstop_estimator_options *options = &estimator->options;
    tstop_params params = tstop_estimator_params(estimator, model->mode);
    tstop_features labels = model->features;
    labels.are_labels = true;
    bool has_labels = model->mode != TSTOP_PREDICT && tstop_features_have_labels(&labels);
    tstop_model_args args = {.mode = model->mode,
                             .config = &options->config,
                             .params = &params,
                             .context = options->context,
                             .features = &model->features,
                             .labels = has_labels ? &labels : NULL};
    model->spec = options->model_fn(model->graph, &args);
    dismiss_hooks_of_other_modes(model);
    return tstop_params_status(&params, tstop_graph_status(model->graph, err), err);
}

tstop_status tstop_model_build(tstop_model *model, const tstop_estimator *estimator, tstop_input_fn *input_fn,
                               tstop_error *err) {
    TSTOP_TRY(tstop_estimator_open_input(estimator, input_fn, model->mode, &model->input, err));
    tstop_features *features = &model->features;
    features->mode = model->mode;
    features->infos = tstop_dataset_features(model->input, &features->count);
    features->placeholders = tstop_arena_new(&model->arena, tstop_value, features->count);
    model->feeds = tstop_arena_new(&model->arena, tstop_feed, features->count);
    if (!features->placeholders || !model->feeds) return tstop_fail_no_memory(err);

    const tstop_run_config *config = &estimator->options.config;
    TSTOP_TRY(tstop_graph_new(&(tstop_graph_options){config->tf_random_seed, config->float_type},
                              &model->graph, err));
    TSTOP_TRY(call_model_fn(model, estimator, err));
    return tstop_model_check_spec(model, err);
}

tstop_status tstop_model_start(tstop_model *model, const tstop_estimator *estimator, tstop_error *err) {
    const tstop_run_config *config = &estimator->options.config;
    TSTOP_TRY(tstop_graph_place(model->graph, config->session_config->allow_soft_placement,
                                config->session_config->log_device_placement, err));
    return tstop_runner_new_undrawn(model->graph, tstop_run_config_threads(config), &model->runner, err);
}

/* `*out` stays NULL where the weights are to come from memory or from the warm start. */
static tstop_status open_checkpoint(const tstop_estimator *estimator, tstop_mode mode, const char *path,
                                    tstop_checkpoint **out, tstop_error *err) {
    if (path) return tstop_checkpoint_open(path, out, err);
    if (estimator->memory.runner) return TSTOP_OK;
    const char *model_dir = estimator->options.model_dir, *work = tstop_mode_names_of(mode).work;
    tstop_status status = model_dir ? tstop_checkpoint_open(model_dir, out, err) : TSTOP_NOT_FOUND;
    bool is_untrained = status == TSTOP_OK && tstop_checkpoint_is_untrained(*out);
    if (status != TSTOP_NOT_FOUND && !is_untrained) return status;
    tstop_checkpoint_free(*out);
    *out = NULL;
    if (estimator->options.warm_start_from) return TSTOP_OK;
    if (is_untrained)
        return tstop_fail(
            err, TSTOP_STATE,
            "%s needs trained weights, and %s has only the first ones, of step 0. Train first, or "
            "wait for the trainer's next save. To use them anyway, name the checkpoint",
            work, model_dir);
    if (model_dir)
        tstop_error_set(err, TSTOP_STATE, "%s needs weights, and there is no checkpoint in %s", work,
                        model_dir);
    else
        tstop_error_set(err, TSTOP_STATE, "%s needs weights, and there is no model_dir to hold a checkpoint",
                        work);
    tstop_error_append(err, ". Train first, or give a checkpoint_path or warm_start_from");
    return TSTOP_STATE;
}

static tstop_status restore(tstop_model *model, const tstop_estimator *estimator,
                            const tstop_checkpoint *checkpoint, tstop_error *err) {
    if (checkpoint) return tstop_checkpoint_restore(checkpoint, model->runner, err);
    if (estimator->memory.runner)
        return tstop_runner_copy_state(model->runner, estimator->memory.runner, err);
    return tstop_warm_start_apply(estimator->options.warm_start_from, model->runner, NULL, err);
}

tstop_status tstop_model_load(tstop_model *model, const tstop_estimator *estimator, tstop_input_fn *input_fn,
                              const char *checkpoint_path, tstop_error *err) {
    tstop_checkpoint *checkpoint = NULL;
    tstop_status status = open_checkpoint(estimator, model->mode, checkpoint_path, &checkpoint, err);
    if (status == TSTOP_OK) status = tstop_model_build(model, estimator, input_fn, err);
    if (status == TSTOP_OK) status = tstop_model_start(model, estimator, err);
    if (status == TSTOP_OK) status = restore(model, estimator, checkpoint, err);
    if (status == TSTOP_OK) status = tstop_runner_draw_rest(model->runner, err);
    tstop_checkpoint_free(checkpoint);
    return status;
}

void tstop_model_release(tstop_model *model) {
    tstop_runner_free(model->runner);
    tstop_graph_free(model->graph);
    tstop_dataset_free(model->input);
    tstop_arena_release(&model->arena);
    *model = (tstop_model){0};
}

tstop_status tstop_model_run(tstop_model *model, tstop_dataset *input, const tstop_value *fetches,
                             size_t fetch_count, tstop_tensor *results, tstop_batch *batch,
                             tstop_error *err) {
    TSTOP_TRY(tstop_dataset_next(input, batch, err));
    if (batch->rows == 0) return TSTOP_OK;
    tstop_run_args args = {.fetches = fetches, .fetch_count = fetch_count, .feeds = model->feeds};
    TSTOP_TRY(tstop_features_feed(&model->features, input, batch, model->feeds, &args.feed_count, err));
    tstop_runner_set_batch(model->runner, input, batch);
    tstop_status status = tstop_runner_run(model->runner, &args, results, err);
    tstop_runner_set_batch(model->runner, NULL, NULL);
    /* A tensor may hold several rows for each record, as a sentence's tokens do once they are flattened. */
    if (status == TSTOP_RANGE && err->rows != 0 && err->rows % batch->rows == 0)
        return tstop_dataset_locate(input, &batch->origins[err->row / (err->rows / batch->rows)], err);
    return status;
}
