/* Predictions, computed a batch at a time as the caller asks for them. */
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/nearest.h"
#include "engine/estimator/model.h"
#include "engine/exec/operation.h"

struct tstop_predictor {
    tstop_model model;
    bool yields_batches, has_ended;
    tstop_error failure; /* that ended it, which each later call gives again */
    size_t rows_left;
    int64_t batch_count;
    size_t key_count;
    tstop_prediction keys[TSTOP_MAX_PREDICTIONS];
    tstop_batch batch;
    size_t rows_given; /* of `batch` */
    tstop_tensor results[TSTOP_MAX_PREDICTIONS], row[TSTOP_MAX_PREDICTIONS];
};

static tstop_status select_key(tstop_predictor *predictor, const char *key, tstop_error *err) {
    for (size_t i = 0; i < predictor->key_count; i++)
        if (strcmp(predictor->keys[i].name, key) == 0)
            return tstop_fail(err, TSTOP_INVALID, "predict_keys has \"%s\" twice. Remove one", key);
    const tstop_prediction *offered = predictor->model.spec.predictions;
    size_t count = predictor->model.prediction_count;
    tstop_nearest nearest = {.typed = key};
    for (size_t i = 0; i < count; i++) {
        if (strcmp(offered[i].name, key) == 0) {
            predictor->keys[predictor->key_count++] = offered[i];
            return TSTOP_OK;
        }
        tstop_nearest_offer(&nearest, offered[i].name);
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "the model has no prediction \"%s\", only", key);
    for (size_t i = 0; i < count; i++) tstop_error_append(err, "%s \"%s\"", i ? "," : "", offered[i].name);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status start(tstop_predictor *predictor, const tstop_estimator *estimator,
                          tstop_input_fn *input_fn, const tstop_predict_options *options, tstop_error *err) {
    tstop_model *model = &predictor->model;
    if (options->predict_keys && options->predict_key_count == 0)
        return tstop_fail(err, TSTOP_INVALID, "predict_keys is given, but predict_key_count is 0. Set it");
    TSTOP_TRY(tstop_model_load(model, estimator, input_fn, options->checkpoint_path, err));
    bool has_keys = options->predict_keys != NULL;
    for (size_t i = 0; i < (has_keys ? options->predict_key_count : model->prediction_count); i++)
        TSTOP_TRY(select_key(predictor, has_keys ? options->predict_keys[i] : model->spec.predictions[i].name,
                             err));
    return tstop_model_begin_hooks(model, err);
}

tstop_status(tstop_estimator_predict)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                      const tstop_predict_options *options, tstop_predictor **out,
                                      tstop_error *err) {
    static const tstop_predict_options defaults;
    if (!options) options = &defaults;
    *out = NULL;
    tstop_model model = {.mode = TSTOP_PREDICT, .hooks = options->hooks, .hook_count = options->hook_count};
    tstop_predictor *predictor = calloc(1, sizeof *predictor);
    if (!predictor) {
        tstop_status status = tstop_fail_no_memory(err);
        tstop_model_end_hooks(&model, err);
        return status;
    }
    predictor->model = model;
    predictor->rows_left = options->max_rows ? options->max_rows : SIZE_MAX;
    predictor->yields_batches = options->yields_batches;
    tstop_status status = start(predictor, estimator, input_fn, options, err);
    if (status == TSTOP_OK) {
        *out = predictor;
    } else {
        tstop_model_end_hooks(&predictor->model, err);
        tstop_predictor_free(predictor);
    }
    return status;
}

static tstop_status compute_batch(tstop_predictor *predictor, tstop_error *err) {
    tstop_model *model = &predictor->model;
    predictor->batch = (tstop_batch){0};
    predictor->rows_given = 0;
    if (predictor->rows_left == 0 || tstop_runner_should_stop(model->runner)) return TSTOP_OK;
    tstop_runner_choose_draw(model->runner, predictor->batch_count++);
    tstop_value fetches[TSTOP_MAX_PREDICTIONS];
    for (size_t i = 0; i < predictor->key_count; i++) fetches[i] = predictor->keys[i].value;
    TSTOP_TRY(tstop_model_run(model, model->input, fetches, predictor->key_count, predictor->results,
                              &predictor->batch, err));
    size_t rows = predictor->batch.rows;
    for (size_t i = 0; rows > 0 && i < predictor->key_count; i++) {
        const tstop_shape *shape = &predictor->results[i].type.shape;
        if (shape->dims[0] == (int64_t)rows) continue;
        return tstop_fail(err, TSTOP_INVALID,
                          "the prediction \"%s\" has the shape %s for a batch of %zu. Keep the batch as its "
                          "first dimension",
                          predictor->keys[i].name, tstop_shape_format(shape).text, rows);
    }
    predictor->batch.rows = tstop_size_min(rows, predictor->rows_left);
    predictor->rows_left -= predictor->batch.rows;
    for (size_t i = 0; rows > 0 && i < predictor->key_count; i++)
        predictor->results[i].type.shape.dims[0] = (int64_t)predictor->batch.rows;
    return TSTOP_OK;
}

static tstop_tensor row_of(const tstop_tensor *batch, size_t row) {
    tstop_tensor tensor = {.type = {batch->type.dtype, {.rank = batch->type.shape.rank - 1}}};
    for (int i = 0; i < tensor.type.shape.rank; i++)
        tensor.type.shape.dims[i] = batch->type.shape.dims[i + 1];
    tensor.data = (char *)batch->data + row * tstop_tensor_bytes(&tensor);
    return tensor;
}

tstop_status tstop_predictor_next(tstop_predictor *predictor, tstop_predicted *out, tstop_error *err) {
    *out = (tstop_predicted){0};
    if (!predictor->has_ended && predictor->rows_given == predictor->batch.rows) {
        tstop_error failure;
        bool has_failed = compute_batch(predictor, &failure) != TSTOP_OK;
        if (has_failed) predictor->failure = failure;
        predictor->has_ended = has_failed || predictor->batch.rows == 0;
        if (predictor->has_ended) tstop_model_end_hooks(&predictor->model, has_failed ? &failure : NULL);
    }
    if (predictor->failure.status != TSTOP_OK) {
        *err = predictor->failure;
        return tstop_error_status(err);
    }
    if (predictor->has_ended) return TSTOP_OK;
    if (predictor->yields_batches) {
        *out = (tstop_predicted){predictor->batch.rows, predictor->results, predictor->batch.origins};
    } else {
        for (size_t i = 0; i < predictor->key_count; i++)
            predictor->row[i] = row_of(&predictor->results[i], predictor->rows_given);
        *out = (tstop_predicted){1, predictor->row, &predictor->batch.origins[predictor->rows_given]};
    }
    predictor->rows_given += out->rows;
    return TSTOP_OK;
}

const tstop_prediction *tstop_predictor_keys(const tstop_predictor *predictor, size_t *count) {
    *count = predictor->key_count;
    return predictor->keys;
}

const tstop_dataset *tstop_predictor_input(const tstop_predictor *predictor) {
    return predictor->model.input;
}

int64_t tstop_predictor_step(const tstop_predictor *predictor) {
    return tstop_runner_step(predictor->model.runner);
}

void tstop_predictor_free(tstop_predictor *predictor) {
    if (!predictor) return;
    tstop_model_end_hooks(
        &predictor->model,
        &(tstop_error){.status = TSTOP_CANCELLED, .message = "prediction was ended before its input was"});
    tstop_model_release(&predictor->model);
    free(predictor);
}
