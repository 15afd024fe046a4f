#include <trainstop/bert.h>
#include <trainstop/optimizer.h>

#include "specs.h"

static const char SPEC[] =
    "{'version': 1, 'import': ['" TEST_SOURCE_DIR "/examples/blocks/bert.json'],"
    " 'params': {'batch_size': 4, 'max_steps': 3},"
    " 'input': {'format': 'synthetic', 'records': 12, 'ids': {'shape': [6], 'classes': 20},"
    "           'mask': {'shape': [6], 'classes': 2}, 'segments': {'shape': [6], 'classes': 2}},"
    " 'model': {'bert': 'bert(ids, mask, segments, 20, 8, 2, 2, 12, 7)', 'pooler': 'bert_pooler(bert)',"
    "           'loss': 'sum(pooler)'},"
    " 'train': {'minimize': 'loss', 'optimizer': 'sgd'}}";

static tstop_estimator_spec model_fn(tstop_graph *g, const tstop_model_args *args) {
    tstop_value sequence = tstop_bert(
        g, tstop_feature(g, args->features, "ids"), .mask = tstop_feature(g, args->features, "mask"),
        .segments = tstop_feature(g, args->features, "segments"), .vocabulary = 20, .hidden = 8, .layers = 2,
        .heads = 2, .intermediate = 12, .max_length = 7, .dropout = 0.1);
    tstop_value loss = tstop_sum(g, tstop_bert_pooler(g, sequence));
    return (tstop_estimator_spec){.loss = loss,
                                  .train_op = tstop_sgd(g, loss, .learning_rate = tstop_number(g, 0.001))};
}

static void the_blocks_and_the_c_builder_train_the_same_weights(void **state) {
    (void)state;
    tstop_error err;
    tstop_spec *spec = test_spec_load((test_spec){.whole = SPEC});
    tstop_estimator_options options = tstop_spec_estimator_options(spec);
    options.model_fn = model_fn;
    tstop_estimator *estimator;
    assert_ok(tstop_estimator_new(&options, &estimator, &err));
    tstop_train_result from_c, from_blocks;
    assert_ok(tstop_estimator_train(estimator, tstop_spec_input_fn, &(tstop_train_options){.steps = 3},
                                    &from_c, &err));
    tstop_estimator_free(estimator);
    assert_ok(test_spec_run(spec, NULL, &from_blocks, NULL, &err));
    assert_int_equal(from_blocks.step, 3);
    assert_string_equal(from_c.weights.hex, from_blocks.weights.hex);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_blocks_and_the_c_builder_train_the_same_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
