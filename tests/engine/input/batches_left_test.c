#include <trainstop/dataset.h>

#include "support/test.h"

static tstop_error err;

static tstop_dataset *ten_records(tstop_batching batching) {
    static float values[10];
    const tstop_memory_feature feature = {"x", .values = {{TSTOP_F32, TSTOP_SHAPE(10)}, values}};
    tstop_dataset *dataset;
    assert_ok(tstop_dataset_memory(&feature, 1, &batching, &dataset, &err));
    return dataset;
}

static void the_batches_left_are_those_that_follow(void **state) {
    (void)state;
    for (int64_t size = 0; size <= 10; size++) {
        for (int drops = 0; drops < 2; drops++) {
            tstop_dataset *dataset =
                ten_records((tstop_batching){size, .epochs = 3, .drop_remainder = drops});
            tstop_batch batch;
            for (int64_t left = tstop_dataset_batches_left(dataset); left >= 0; left--) {
                assert_int_equal(tstop_dataset_batches_left(dataset), left);
                assert_ok(tstop_dataset_next(dataset, &batch, &err));
                assert_int_equal(batch.rows > 0, left > 0);
            }
            assert_true(tstop_dataset_has_ended(dataset));
            tstop_dataset_free(dataset);
        }
    }
}

static void an_endless_dataset_has_no_count(void **state) {
    (void)state;
    tstop_dataset *dataset = ten_records((tstop_batching){1, .epochs = TSTOP_FOR_EVER});
    assert_int_equal(tstop_dataset_batches_left(dataset), -1);
    tstop_dataset_free(dataset);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_batches_left_are_those_that_follow),
        cmocka_unit_test(an_endless_dataset_has_no_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
