/* The whole Estimator workflow in C: it writes TFRecords, then trains, evaluates and predicts from them.
 *
 *     build/examples/estimator_tfrecords FOLDER
 *
 * The records are 10,000 pictures of Fashion-MNIST. Run it again, and it goes on from its checkpoint. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include <trainstop/debug.h>
#include <trainstop/estimator.h>
#include <trainstop/ops.h>
#include <trainstop/optimizer.h>
#include <trainstop/tfrecord.h>

#define DATA "/usr/share/datasets/fashion-mnist/"

enum { PIXELS = 28 * 28, CLASSES = 10 };

static tstop_status copy_records(tstop_dataset *pictures, tstop_example *example,
                                 tstop_tfrecord_writer *writer, tstop_error *err) {
    for (;;) {
        tstop_batch row;
        TSTOP_TRY(tstop_dataset_next(pictures, &row, err));
        if (row.rows == 0) return tstop_tfrecord_finish(writer, err);
        tstop_example_clear(example);
        tstop_example_add_bytes(example, "image", &(tstop_bytes){row.tensors[0].data, PIXELS}, 1);
        tstop_example_add_ints(example, "label", row.tensors[1].data, 1);
        TSTOP_TRY(tstop_tfrecord_write_example(writer, example, err));
    }
}

static tstop_status write_records(const char *path, tstop_error *err) {
    const tstop_input_feature features[] = {
        {"image", .files = TSTOP_STRINGS(DATA "t10k-images-idx3-ubyte.gz")},
        {"label", .files = TSTOP_STRINGS(DATA "t10k-labels-idx1-ubyte.gz"), .as.dtype = TSTOP_I64},
    };
    tstop_dataset *pictures = NULL;
    tstop_example *example = NULL;
    tstop_tfrecord_writer *writer = NULL;
    tstop_status status = tstop_dataset_open(&(tstop_data){.features = features, .feature_count = 2},
                                             &(tstop_batching){.batch_size = 1}, &pictures, err);
    if (status == TSTOP_OK) status = tstop_example_new(&example, err);
    if (status == TSTOP_OK) status = tstop_tfrecord_create(path, TSTOP_UNCOMPRESSED, &writer, err);
    if (status == TSTOP_OK) status = copy_records(pictures, example, writer, err);
    tstop_tfrecord_writer_free(writer);
    tstop_example_free(example);
    tstop_dataset_free(pictures);
    return status;
}

/* The estimator calls this anew for each of train, evaluate and predict. */
static tstop_status input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *err) {
    /* A tf.Example stores no shapes, so they are declared here. */
    const tstop_input_feature features[] = {
        {"image", .as = {TSTOP_F32, TSTOP_SHAPE(PIXELS), .divide_by = 255, .raw = TSTOP_U8}},
        {"label", .as.dtype = TSTOP_I32, .is_label = true},
    };
    tstop_data data = {.files = TSTOP_STRINGS(tstop_params_text(args->params, "records")),
                       .features = features,
                       .feature_count = 2};
    bool trains = args->mode == TSTOP_TRAIN;
    tstop_batching batching = {.batch_size = tstop_params_integer(args->params, "batch_size"),
                               .epochs = trains ? TSTOP_FOR_EVER : 1,
                               .shuffle = trains,
                               .holdout = 0.2,
                               .serves_holdout = !trains};
    return tstop_dataset_open(&data, &batching, out, err);
}

static tstop_estimator_spec model_fn(tstop_graph *g, const tstop_model_args *args) {
    tstop_value image = tstop_feature(g, args->features, "image");
    tstop_value hidden = tstop_dense(g, image, .name = "hidden", .units = 64, .activation = TSTOP_RELU);
    tstop_value logits = tstop_dense(g, hidden, .name = "output", .units = CLASSES);
    if (args->mode == TSTOP_PREDICT)
        return (tstop_estimator_spec){.predictions = {{"class", tstop_argmax(g, logits, 1)},
                                                      {"probabilities", tstop_softmax(g, logits)}}};

    tstop_value label = tstop_feature(g, args->labels, "label");
    tstop_value loss = tstop_mean(g, tstop_softmax_cross_entropy(g, logits, label));
    if (args->mode == TSTOP_EVAL)
        return (tstop_estimator_spec){
            .loss = loss,
            .metrics = {tstop_accuracy("accuracy", label, logits), tstop_f1("f1", label, logits)}};
    tstop_value rate = tstop_hyperparameter(g, "learning_rate", 0.003);
    return (tstop_estimator_spec){.loss = loss, .train_op = tstop_adam(g, loss, .learning_rate = rate)};
}

static tstop_status train_then_evaluate(tstop_estimator *estimator, tstop_error *err) {
    tstop_hook debugger = tstop_debug_hook(NULL);
    TSTOP_TRY(tstop_estimator_train(estimator, input_fn,
                                    &(tstop_train_options){.steps = 200, .hooks = &debugger, .hook_count = 1},
                                    NULL, err));
    tstop_evaluation result;
    TSTOP_TRY(tstop_estimator_evaluate(estimator, input_fn, NULL, &result, err));
    for (size_t i = 0; i < result.count; i++)
        printf("step %" PRId64 ": %s %.3f\n", result.step, result.metrics[i].name, result.metrics[i].value);
    return TSTOP_OK;
}

static tstop_status predict_a_few(tstop_estimator *estimator, tstop_error *err) {
    tstop_predictor *predictor;
    tstop_status status = tstop_estimator_predict(estimator, input_fn, NULL, &predictor, err);
    for (int i = 0; i < 5 && status == TSTOP_OK; i++) {
        tstop_predicted row;
        status = tstop_predictor_next(predictor, &row, err);
        if (status != TSTOP_OK || row.rows == 0) break;
        size_t class = (size_t)tstop_tensor_get(&row.tensors[0], 0);
        printf("record %" PRId64 ": class %zu, with probability %.2f\n", row.origins[0].record, class,
               tstop_tensor_get(&row.tensors[1], class));
    }
    tstop_predictor_free(predictor);
    return status;
}

int main(int argc, char **argv) {
    char records[PATH_MAX];
    if (argc != 2 || (size_t)snprintf(records, sizeof records, "%s.tfrecord", argv[1]) >= sizeof records) {
        (void)fputs(
            "Usage: estimator_tfrecords FOLDER\nIt writes FOLDER.tfrecord, and the model in FOLDER.\n",
            stderr);
        return 2;
    }
    tstop_estimator_options options = {.model_fn = model_fn,
                                       .model_dir = argv[1],
                                       .params = (tstop_param[]){TSTOP_TEXT_PARAM("records", records)},
                                       .param_count = 1,
                                       .train_batch_size = 64,
                                       .eval_batch_size = 500};
    tstop_error err;
    tstop_estimator *estimator = NULL;
    tstop_status status = write_records(records, &err);
    if (status == TSTOP_OK) status = tstop_estimator_new(&options, &estimator, &err);
    if (status == TSTOP_OK) status = train_then_evaluate(estimator, &err);
    if (status == TSTOP_OK) status = predict_a_few(estimator, &err);
    tstop_estimator_free(estimator);
    if (status == TSTOP_OK) return 0;
    (void)fprintf(stderr, "%s\n", err.message);
    return status == TSTOP_INCIDENT ? 3 : 1;
}
