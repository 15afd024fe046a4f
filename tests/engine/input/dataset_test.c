#include <string.h>

#include <trainstop/dataset.h>

#include "support/test.h"

enum { RECORDS = 10 };

static tstop_error err;

static tstop_status count_to_ten(tstop_batching batching, tstop_conversion as, tstop_dataset **out) {
    uint8_t numbers[RECORDS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    tstop_memory_feature feature = {"n", {{TSTOP_U8, TSTOP_SHAPE(RECORDS)}, numbers}, .as = as};
    return tstop_dataset_memory(&feature, 1, &batching, out, &err);
}

/* Each batch as its digits, with a space after it. */
static const char *serve(tstop_dataset *dataset) {
    static char text[256];
    size_t length = 0;
    for (tstop_batch batch;;) {
        assert_ok(tstop_dataset_next(dataset, &batch, &err));
        if (batch.rows == 0) break;
        for (size_t row = 0; row < batch.rows; row++) {
            text[length++] = (char)('0' + tstop_tensor_get(&batch.tensors[0], row));
        }
        text[length++] = ' ';
    }
    text[length] = '\0';
    return text;
}

static void each_epoch_ends_with_a_short_batch(void **state) {
    (void)state;
    tstop_dataset *dataset;
    assert_ok(count_to_ten((tstop_batching){.batch_size = 4, .epochs = 2}, (tstop_conversion){0}, &dataset));
    assert_string_equal(serve(dataset), "0123 4567 89 0123 4567 89 ");
    assert_true(tstop_dataset_has_ended(dataset));
    tstop_dataset_free(dataset);
}

static void each_epoch_is_another_permutation_and_the_cursor_replays_it(void **state) {
    (void)state;
    tstop_dataset *dataset, *other_seed;
    tstop_batching batching = {.epochs = 3, .shuffle = true, .seed = 1};
    assert_ok(count_to_ten(batching, (tstop_conversion){0}, &dataset));
    char whole[3 * (RECORDS + 1) + 1];
    memcpy(whole, serve(dataset), sizeof whole);
    for (size_t epoch = 0; epoch < 3; epoch++)
        for (int digit = '0'; digit <= '9'; digit++)
            assert_non_null(memchr(whole + epoch * (RECORDS + 1), digit, RECORDS));
    assert_memory_not_equal(whole, whole + RECORDS + 1, RECORDS);

    assert_int_equal(tstop_dataset_cursor(dataset).epoch, 3);
    assert_ok(tstop_dataset_seek(dataset, &(tstop_cursor){.epoch = 1}, &err));
    assert_string_equal(serve(dataset), whole + RECORDS + 1);

    batching.seed = 2;
    assert_ok(count_to_ten(batching, (tstop_conversion){0}, &other_seed));
    assert_string_not_equal(serve(other_seed), whole);
    tstop_dataset_free(other_seed);
    tstop_dataset_free(dataset);
}

/* Saved cursors, and the figures in the tutorial, depend on this order. */
static void the_order_of_a_seed_is_pinned(void **state) {
    (void)state;
    tstop_dataset *dataset;
    assert_ok(count_to_ten((tstop_batching){.epochs = 2, .shuffle = true, .seed = 1}, (tstop_conversion){0},
                           &dataset));
    assert_string_equal(serve(dataset), "9834562107 9760513842 ");
    tstop_dataset_free(dataset);
}

static void labels_become_one_hot_rows(void **state) {
    (void)state;
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(count_to_ten((tstop_batching){.batch_size = 3}, (tstop_conversion){TSTOP_F32, .one_hot = 10},
                           &dataset));
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    assert_string_equal(tstop_shape_format(&batch.tensors[0].type.shape).text, "(3, 10)");
    for (size_t i = 0; i < 30; i++)
        assert_close(tstop_tensor_get(&batch.tensors[0], i), i == 3 || i == 14 || i == 25, 0);
    tstop_dataset_free(dataset);
}

static void bytes_are_divided_as_floats_are(void **state) {
    (void)state;
    uint8_t bytes[250];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(i + 6);
    tstop_memory_feature feature = {"image",
                                    {{TSTOP_U8, TSTOP_SHAPE(2, 5, 25)}, bytes},
                                    .as = {TSTOP_F32, TSTOP_SHAPE(125), .divide_by = 255}};
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(tstop_dataset_memory(&feature, 1, &(tstop_batching){0}, &dataset, &err));
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    assert_string_equal(tstop_shape_format(&batch.tensors[0].type.shape).text, "(2, 125)");
    for (size_t i = 0; i < sizeof bytes; i++)
        assert_close(tstop_tensor_get(&batch.tensors[0], i), (float)bytes[i] / 255.0F, 0);
    tstop_dataset_free(dataset);
}

static void a_conversion_that_cannot_work_is_explained(void **state) {
    (void)state;
    tstop_dataset *dataset;
    tstop_batching all = {0};
    assert_fails(count_to_ten(all, (tstop_conversion){.one_hot = 7}, &dataset), TSTOP_RANGE,
                 "record 7: feature \"n\": it holds 7, which is not a class from 0 to 6");
    assert_fails(count_to_ten(all, (tstop_conversion){TSTOP_U8, .divide_by = 2}, &dataset), TSTOP_INVALID,
                 "needs a float dtype, not uint8");
    assert_fails(count_to_ten(all, (tstop_conversion){.shape = TSTOP_SHAPE(3)}, &dataset), TSTOP_INVALID,
                 "cannot take the shape (3,)");
    assert_fails(count_to_ten((tstop_batching){.batch_size = -1}, (tstop_conversion){0}, &dataset),
                 TSTOP_INVALID, "batch_size cannot be -1");
    assert_null(dataset);
}

static void features_must_hold_equally_many_records(void **state) {
    (void)state;
    uint8_t bytes[3] = {0};
    tstop_memory_feature features[] = {{"a", .values = {{TSTOP_U8, TSTOP_SHAPE(3)}, bytes}},
                                       {"b", .values = {{TSTOP_U8, TSTOP_SHAPE(2)}, bytes}}};
    tstop_dataset *dataset;
    assert_fails(tstop_dataset_memory(features, 2, &(tstop_batching){0}, &dataset, &err), TSTOP_INVALID,
                 "\"b\": it holds 2 records, but \"a\" holds 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_epoch_ends_with_a_short_batch),
        cmocka_unit_test(each_epoch_is_another_permutation_and_the_cursor_replays_it),
        cmocka_unit_test(the_order_of_a_seed_is_pinned),
        cmocka_unit_test(labels_become_one_hot_rows),
        cmocka_unit_test(bytes_are_divided_as_floats_are),
        cmocka_unit_test(a_conversion_that_cannot_work_is_explained),
        cmocka_unit_test(features_must_hold_equally_many_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
