/* A model_fn in C, trained on Fashion-MNIST with the debugger added as a hook.
 *
 *     build/examples/estimator_hook
 *
 * Its cross-entropy takes the log of a softmax, which underflows to 0 within a few steps. Alone, the program
 * names that line and exits with 3. With TRAINSTOP_URL and TRAINSTOP_TOKEN set, it waits for you there. */
#include <stdio.h>
#include <string.h>

#include <trainstop/debug.h>
#include <trainstop/estimator.h>
#include <trainstop/ops.h>
#include <trainstop/optimizer.h>
#include <trainstop/summary.h>

#define DATA "/usr/share/datasets/fashion-mnist/"

static tstop_status input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *err) {
    const tstop_input_feature features[] = {
        {"image", .files = TSTOP_STRINGS(DATA "train-images-idx3-ubyte.gz"),
         .as = {.dtype = TSTOP_F32, .shape = TSTOP_SHAPE(784), .divide_by = 255}},
        {"label", .files = TSTOP_STRINGS(DATA "train-labels-idx1-ubyte.gz"),
         .as = {.dtype = TSTOP_F32, .one_hot = 10}},
    };
    tstop_batching batching = {.batch_size = 100, .shuffle = true, .seed = args->config->tf_random_seed};
    return tstop_dataset_open(&(tstop_data){.features = features, .feature_count = 2}, &batching, out, err);
}

static tstop_estimator_spec model_fn(tstop_graph *g, const tstop_model_args *args) {
    tstop_value image = tstop_feature(g, args->features, "image");
    tstop_value label = tstop_feature(g, args->features, "label");
    tstop_value hidden = tstop_dense(g, image, .name = "hidden", .units = 500, .activation = TSTOP_RELU);
    tstop_value logits = tstop_dense(g, hidden, .name = "output", .units = 10);
    tstop_value probabilities = tstop_softmax(g, logits);

    tstop_scope_begin(g, "cross_entropy");
    tstop_value log_probabilities = tstop_log(g, probabilities);
    tstop_value loss = tstop_neg(g, tstop_mean(g, tstop_mul(g, label, log_probabilities)));
    tstop_scope_end(g);

    tstop_value rate = tstop_hyperparameter(g, "learning_rate", 0.1);
    return (tstop_estimator_spec){.loss = loss, .train_op = tstop_adam(g, loss, .learning_rate = rate)};
}

/* In the console: run -f dead_layer */
static bool is_dead_layer(const tstop_datum *datum, const tstop_tensor *tensor, void *state) {
    (void)state;
    if (strcmp(datum->op_type, "Relu") != 0) return false;
    tstop_summary summary = tstop_summarize(tensor);
    return summary.zero > summary.count / 10 * 9;
}

int main(void) {
    tstop_error err;
    tstop_estimator *estimator;
    tstop_status status =
        tstop_estimator_new(&(tstop_estimator_options){.model_fn = model_fn}, &estimator, &err);
    if (status == TSTOP_OK) {
        tstop_named_filter filter = {.name = "dead_layer", .passes = is_dead_layer};
        /* This is all that the debugger needs. Without a filter of your own, the options may be NULL. */
        tstop_hook debugger = tstop_debug_hook(&(tstop_debug_options){.filters = &filter, .filter_count = 1});
        tstop_train_options options = {.hooks = &debugger, .hook_count = 1};
        status = tstop_estimator_train(estimator, input_fn, &options, NULL, &err);
    }
    tstop_estimator_free(estimator);
    if (status == TSTOP_OK) return 0;
    (void)fprintf(stderr, "%s\n", err.message);
    return status == TSTOP_INCIDENT ? 3 : 1;
}
