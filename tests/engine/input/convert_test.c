/* From stored values to fed ones. */
#include <stdio.h>
#include <string.h>

#include <trainstop/dataset.h>
#include <trainstop/tfrecord.h>

#include "support/test.h"

static tstop_error err;

static int write_records(void **state) {
    (void)state;
    static const char *const towns[] = {"Oslo", "ROME", "Lima"};
    static const int64_t tokens[] = {1, 2, 3, 4};
    tstop_tfrecord_writer *writer;
    tstop_example *example;
    assert_ok(tstop_example_new(&example, &err));
    assert_ok(tstop_tfrecord_create(test_path("data"), TSTOP_UNCOMPRESSED, &writer, &err));
    for (int64_t n = 0; n < 3; n++) {
        tstop_example_clear(example);
        tstop_example_add_ints(example, "n", &n, 1);
        tstop_example_add_ints(example, "time", &(int64_t){1700000000 + n}, 1);
        tstop_example_add_floats(example, "pair", (const float[]){(float)n, 0.5F}, 2);
        tstop_example_add_ints(example, "tokens", tokens, (size_t)(n + 2) % 3 * 2); /* 4, 0 and 2 of them */
        tstop_example_add_text(example, "town", towns[n]);
        if (n != 1) tstop_example_add_floats(example, "age", &(float){30}, 1);
        if (n == 1) tstop_example_add_text(example, "note", "b");
        tstop_example_add_bytes(example, "bytes",
                                &(tstop_bytes){(const uint8_t[]){(uint8_t)n, 0, 255, 255}, 4}, 1);
        assert_ok(tstop_tfrecord_write_example(writer, example, &err));
    }
    assert_ok(tstop_tfrecord_finish(writer, &err));
    tstop_tfrecord_writer_free(writer);
    tstop_example_free(example);
    return 0;
}

/* Each batch as "dtype shape values; ", or the error. Frees the dataset. */
static const char *show(tstop_dataset *dataset) {
    static char text[1024];
    if (!dataset) return err.message;
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_non_null(out);
    for (tstop_batch batch; !tstop_dataset_has_ended(dataset);) {
        assert_ok(tstop_dataset_next(dataset, &batch, &err));
        const tstop_type *type = &batch.tensors[0].type;
        (void)fprintf(out, "%s%s %s", ftell(out) ? "; " : "", tstop_dtype_name(type->dtype),
                      tstop_shape_format(&type->shape).text);
        for (size_t i = 0; i < tstop_shape_count(&type->shape); i++)
            (void)fprintf(out, " %g", tstop_tensor_get(batch.tensors, i));
    }
    assert_int_equal(fclose(out), 0);
    tstop_dataset_free(dataset);
    return text;
}

static const char *fed_in(int64_t batch_size, tstop_input_feature feature) {
    tstop_dataset *dataset;
    tstop_data data = {.files = TSTOP_STRINGS(test_path("data")), .features = &feature, .feature_count = 1};
    tstop_status status =
        tstop_dataset_open(&data, &(tstop_batching){.batch_size = batch_size}, &dataset, &err);
    assert_int_equal(status == TSTOP_OK, dataset != NULL);
    return show(dataset);
}

#define fed(...) fed_in(0, (tstop_input_feature){__VA_ARGS__})

static const char *fed_from(tstop_dtype dtype, tstop_shape shape, void *values, tstop_conversion as) {
    tstop_dataset *dataset;
    tstop_memory_feature feature = {"x", {{dtype, shape}, values}, .as = as};
    tstop_status status = tstop_dataset_memory(&feature, 1, &(tstop_batching){0}, &dataset, &err);
    assert_int_equal(status == TSTOP_OK, dataset != NULL);
    return show(dataset);
}

static void columns_lie_side_by_side_each_with_its_default_mean_and_std(void **state) {
    (void)state;
    assert_string_equal(fed("x", .columns = TSTOP_STRINGS("pair", "age", "n"),
                            .as.defaults = TSTOP_NUMBERS(0, 0, 10, 0), .as.mean = TSTOP_NUMBERS(1, 0, 20, 0),
                            .as.std = TSTOP_NUMBERS(1, 0.5, 10, 2)),
                        "float32 (3, 4) -1 1 1 0 0 1 -1 0.5 1 1 1 1");
    assert_contains(fed("x", .columns = TSTOP_STRINGS("n", "age")),
                    ": \"age\", of feature \"x\": it has no value");
    assert_contains(fed("x", .columns = TSTOP_STRINGS("n", "pair"), .as.mean = TSTOP_NUMBERS(1, 2)),
                    "mean has 2 numbers, but a record has the shape (3,)");
    assert_contains(fed("n", .as.std = TSTOP_NUMBERS(0)), "std cannot be 0");
}

static void the_mean_is_taken_off_before_digits_are_lost(void **state) {
    (void)state;
    assert_string_equal(fed("time", .as.mean = TSTOP_NUMBERS(1700000001)), "float32 (3,) -1 0 1");
}

static void a_mean_for_each_channel_follows_the_division(void **state) {
    (void)state;
    assert_string_equal(fed_from(TSTOP_U8, TSTOP_SHAPE(1, 2, 2), (uint8_t[]){10, 20, 30, 40},
                                 (tstop_conversion){.divide_by = 10, .mean = TSTOP_NUMBERS(1, 4)}),
                        "float32 (1, 2, 2) 0 -2 2 0");
}

static void words_become_ids_in_any_case_and_unknown_ones_follow_the_rule(void **state) {
    (void)state;
    tstop_strings towns = TSTOP_STRINGS("Rome", "Oslo");
    assert_contains(fed("town", .as.vocabulary = towns),
                    "feature \"town\": \"Lima\" is not in its vocabulary");
    assert_string_equal(fed("town", .as = {.vocabulary = towns, .unknown = TSTOP_UNKNOWN_IS_EXTRA}),
                        "int64 (3,) 1 0 2");
    assert_string_equal(
        fed("town",
            .as = {.vocabulary = towns, .unknown = TSTOP_UNKNOWN_IS_IGNORED, .one_hot = TSTOP_EACH_CLASS}),
        "float32 (3, 2) 0 1 1 0 0 0");
    assert_string_equal(fed("town", .as.vocabulary = TSTOP_STRINGS("rome", "ROME", "oslo", "lima")),
                        "int64 (3,) 2 1 3");
    assert_string_equal(fed("note", .as = {.vocabulary = TSTOP_STRINGS("a", "b"), .default_word = "a"}),
                        "int64 (3,) 0 1 0");
    assert_string_equal(fed("n", .as.vocabulary = TSTOP_STRINGS("2", "1", "0")), "int64 (3,) 2 1 0");
    assert_contains(fed("town", .as.vocabulary = TSTOP_STRINGS("a", "a")), "has \"a\" twice");
    assert_contains(fed("town", .as = {.vocabulary = towns, .one_hot = 1}), "its vocabulary makes 2 classes");
    assert_contains(fed(.name = "town"), "it holds text. Give the feature a vocabulary");
}

static void lists_are_padded_to_a_shape_or_to_the_longest_of_their_batch(void **state) {
    (void)state;
    assert_string_equal(
        fed("tokens", .as = {.shape = TSTOP_SHAPE(3), .pad = true, .truncate = true, .pad_value = -1}),
        "int64 (3, 3) 1 2 3 -1 -1 -1 1 2 -1");
    assert_string_equal(fed_in(2, (tstop_input_feature){"tokens", .as = {TSTOP_I32, TSTOP_SHAPE(TSTOP_ANY, 2),
                                                                         .pad_value = 9}}),
                        "int32 (2, 2, 2) 1 2 3 4 9 9 9 9; int32 (1, 1, 2) 1 2");
    assert_contains(fed("tokens", .as = {.shape = TSTOP_SHAPE(3), .pad = true}),
                    "4 values, and its shape has room for 3");
    assert_contains(fed("tokens", .as.shape = TSTOP_SHAPE(5)), "or set pad");
    assert_contains(fed("tokens", .as.shape = TSTOP_SHAPE(TSTOP_ANY, 3)), "needs a multiple of 3");
    assert_contains(fed("tokens", .as.shape = TSTOP_SHAPE(2, TSTOP_ANY)), "only the first dimension");
    assert_contains(fed("tokens", .as = {.shape = TSTOP_SHAPE(1 << 30), .pad = true}), "more than the limit");
}

static void a_record_of_one_element_can_be_a_scalar_or_a_vector(void **state) {
    (void)state;
    assert_string_equal(fed(.name = "n"), "int64 (3,) 0 1 2");
    assert_string_equal(fed("n", .as.shape = TSTOP_SHAPE(1)), "int64 (3, 1) 0 1 2");
    assert_string_equal(fed("age", .as.defaults = TSTOP_NUMBERS(5)), "float32 (3,) 30 5 30");
    tstop_conversion scalar = {.is_scalar = true};
    assert_string_equal(fed_from(TSTOP_U8, TSTOP_SHAPE(2, 1), (uint8_t[]){4, 5}, scalar), "uint8 (2,) 4 5");
    assert_contains(fed_from(TSTOP_U8, TSTOP_SHAPE(1, 2), (uint8_t[]){4, 5}, scalar),
                    "cannot take the shape ()");
}

static void raw_bytes_are_read_as_numbers(void **state) {
    (void)state;
    assert_string_equal(fed("bytes", .as = {.shape = TSTOP_SHAPE(2), .raw = TSTOP_I16}),
                        "int32 (3, 2) 0 -1 1 -1 2 -1");
    assert_contains(fed("bytes", .as.raw = TSTOP_F64), "its 4 bytes are no whole number of float64");
}

static void an_integer_dtype_takes_only_what_it_can_hold(void **state) {
    (void)state;
    tstop_conversion as_int32 = {.dtype = TSTOP_I32};
    assert_contains(fed_from(TSTOP_I64, TSTOP_SHAPE(2), (int64_t[]){INT32_MIN, INT32_MAX}, as_int32),
                    "int32 (2,) -2.1");
    assert_contains(fed_from(TSTOP_I64, TSTOP_SHAPE(2), (int64_t[]){0, INT32_MAX + 1LL}, as_int32),
                    "record 1: feature \"x\": it holds 2147483648, which int32 cannot");
    assert_contains(fed_from(TSTOP_I64, TSTOP_SHAPE(1), (int64_t[]){INT32_MIN - 1LL}, as_int32),
                    "holds -2147483649");
    assert_contains(fed_from(TSTOP_I8, TSTOP_SHAPE(1), (int8_t[]){-1}, (tstop_conversion){.dtype = TSTOP_U8}),
                    "holds -1");
    assert_contains(fed("pair", .as = as_int32), "it holds 0.5, which int32 cannot");
}

static void a_key_that_the_data_lacks_is_named_with_those_it_has(void **state) {
    (void)state;
    const char *message = fed("x", .key = "tokns");
    assert_contains(message, "the data has no \"tokns\". It has \"");
    assert_contains(message, "Did you mean \"tokens\"?");
    assert_string_equal(fed("weight", .as.defaults = TSTOP_NUMBERS(1)), "float32 (3,) 1 1 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_lie_side_by_side_each_with_its_default_mean_and_std),
        cmocka_unit_test(the_mean_is_taken_off_before_digits_are_lost),
        cmocka_unit_test(a_mean_for_each_channel_follows_the_division),
        cmocka_unit_test(words_become_ids_in_any_case_and_unknown_ones_follow_the_rule),
        cmocka_unit_test(lists_are_padded_to_a_shape_or_to_the_longest_of_their_batch),
        cmocka_unit_test(a_record_of_one_element_can_be_a_scalar_or_a_vector),
        cmocka_unit_test(raw_bytes_are_read_as_numbers),
        cmocka_unit_test(an_integer_dtype_takes_only_what_it_can_hold),
        cmocka_unit_test(a_key_that_the_data_lacks_is_named_with_those_it_has),
    };
    return cmocka_run_group_tests(tests, write_records, NULL);
}
