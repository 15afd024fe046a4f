/* tf.Example, from the builder or from TensorFlow, through to batches. */
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "engine/input/source.h"
#include "engine/random.h"
#include "support/test.h"

#include <trainstop/tfrecord.h>

#define SAMPLES TEST_SOURCE_DIR "/tests/data/tensorflow/"
#define BYTES(literal) ((tstop_bytes){literal, sizeof(literal) - 1})

static tstop_error err;

static const char *write_records(const char *name, const tstop_bytes *records, size_t count) {
    tstop_tfrecord_writer *writer;
    assert_ok(tstop_tfrecord_create(test_path(name), TSTOP_UNCOMPRESSED, &writer, &err));
    for (size_t i = 0; i < count; i++)
        assert_ok(tstop_tfrecord_write(writer, records[i].data, records[i].length, &err));
    assert_ok(tstop_tfrecord_finish(writer, &err));
    tstop_tfrecord_writer_free(writer);
    return test_path(name);
}

/* All the records as one batch. The caller frees `*dataset`. */
static tstop_status read_all(const char *files, const tstop_input_feature *features, size_t count,
                             tstop_dataset **dataset, tstop_batch *batch) {
    tstop_data data = {.files = TSTOP_STRINGS(files), .features = features, .feature_count = count};
    TSTOP_TRY(tstop_dataset_open(&data, &(tstop_batching){0}, dataset, &err));
    return tstop_dataset_next(*dataset, batch, &err);
}

static double sum(const tstop_tensor *tensor) {
    double total = 0;
    for (size_t i = 0; i < tstop_shape_count(&tensor->type.shape); i++) total += tstop_tensor_get(tensor, i);
    return total;
}

static void bert_records_give_the_sums_that_tensorflow_gives_in_each_compression(void **state) {
    (void)state;
    const tstop_input_feature features[] = {
        {.name = "input_ids", .as = {.dtype = TSTOP_I32}},
        {.name = "input_mask"},
        {.name = "label", .key = "label_ids"},
        {.name = "ids_again", .key = "input_ids"},
    };
    const double sums[] = {13314837, 979, 21, 13314837};
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(read_all(SAMPLES "bert.tfrecord*", features, TSTOP_COUNT(features), &dataset, &batch));
    assert_string_equal(tstop_shape_format(&batch.tensors[0].type.shape).text, "(150, 32)");
    for (size_t i = 0; i < TSTOP_COUNT(sums); i++) assert_close(sum(&batch.tensors[i]), 3 * sums[i], 0);
    tstop_dataset_free(dataset);
}

static void a_flat_list_takes_the_declared_shape_and_dtype(void **state) {
    (void)state;
    const tstop_input_feature features[] = {
        {.name = "image", .as = {.dtype = TSTOP_I32, .shape = TSTOP_SHAPE(32, 32, 3)}},
        {.name = "label", .as = {.dtype = TSTOP_I32}},
    };
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(read_all(SAMPLES "cifar.tfrecord", features, 2, &dataset, &batch));
    assert_string_equal(tstop_shape_format(&batch.tensors[0].type.shape).text, "(16, 32, 32, 3)");
    assert_string_equal(tstop_shape_format(&batch.tensors[1].type.shape).text, "(16,)");
    assert_close(sum(&batch.tensors[0]), 1699848, 0);
    assert_memory_equal((const int32_t *)batch.tensors[0].data + (size_t)(16 * 32 + 14) * 3,
                        ((int32_t[]){98, 73, 49}), 12);
    assert_memory_equal(batch.tensors[1].data, ((int32_t[]){9, 2, 1, 1, 6, 1, 4, 6, 5, 7, 4, 5, 7, 3, 4, 1}),
                        64);
    tstop_dataset_free(dataset);
}

static void lists_that_vary_are_padded_and_keep_their_extremes(void **state) {
    (void)state;
    const tstop_input_feature features[] = {
        {.name = "tokens", .as = {.shape = TSTOP_SHAPE(TSTOP_ANY)}},
        {.name = "scores", .as = {.shape = TSTOP_SHAPE(3), .pad = true, .defaults = TSTOP_NUMBERS(7)}},
    };
    const int64_t tokens[] = {1, 2, 3, 0, 0, 0, -1, INT64_MAX, INT64_MIN, 300, 0, 0};
    const float scores[] = {0.5F, -1.25F, 0, NAN, INFINITY, -INFINITY, 0x1p-149F, 0, 0, 7};
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(read_all(SAMPLES "varlen.tfrecord", features, 2, &dataset, &batch));
    assert_string_equal(tstop_shape_format(&batch.tensors[0].type.shape).text, "(4, 3)");
    assert_memory_equal(batch.tensors[0].data, tokens, sizeof tokens);
    for (size_t i = 0; i < TSTOP_COUNT(scores); i++)
        assert_close(tstop_tensor_get(&batch.tensors[1], i), scores[i], 0);
    tstop_dataset_free(dataset);
}

static void the_builder_writes_the_bytes_that_tensorflow_writes(void **state) {
    (void)state;
    tstop_example *example;
    tstop_bytes encoded,
        expected = BYTES("\x0A\x53\x0A\x0D\x0A\x01\x62\x12\x08\x0A\x06\x0A\x02\x00\xFF\x0A\x00\x0A\x07\x0A"
                         "\x01\x65\x12\x02\x1A\x00\x0A\x11\x0A\x01\x66\x12\x0C\x12\x0A\x0A\x08\x00\x00\x00"
                         "\x3F\x00\x00\x80\xFF\x0A\x16\x0A\x01\x69\x12\x11\x1A\x0F\x0A\x0D\x00\xAC\x02\xFF"
                         "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01\x0A\x0E\x0A\x01\x74\x12\x09\x0A\x07\x0A\x05"
                         "\x63\x61\x66\xC3\xA9");
    assert_ok(tstop_example_new(&example, &err));
    tstop_example_add_bytes(example, "b", (tstop_bytes[]){BYTES("\0\xFF"), BYTES("")}, 2);
    tstop_example_add_ints(example, "e", NULL, 0);
    tstop_example_add_floats(example, "f", (float[]){0.5F, -INFINITY}, 2);
    tstop_example_add_ints(example, "i", (int64_t[]){0, 300, -1}, 3);
    tstop_example_add_text(example, "t", "café");
    assert_ok(tstop_example_encode(example, &encoded, &err));
    assert_int_equal(encoded.length, expected.length);
    assert_memory_equal(encoded.data, expected.data, expected.length);

    tstop_example_add_text(example, "t", "again");
    tstop_example_add_text(example, "u", "fine");
    assert_fails(tstop_example_encode(example, &encoded, &err), TSTOP_INVALID, "\"t\" twice");
    tstop_example_clear(example);
    tstop_example_add_text(example, "t", "again");
    assert_ok(tstop_example_encode(example, &encoded, &err));
    tstop_example_free(example);
}

static void integers_of_every_length_come_back(void **state) {
    (void)state;
    enum { COUNT = 1500 };
    static int64_t values[64][COUNT];
    tstop_example *example;
    tstop_tfrecord_writer *writer;
    assert_ok(tstop_example_new(&example, &err));
    assert_ok(tstop_tfrecord_create(test_path("ints"), TSTOP_UNCOMPRESSED, &writer, &err));
    /* Each record has its own greatest width, since narrow lists are decoded in other ways. */
    for (uint64_t record = 0; record < 64; record++) {
        for (size_t i = 0; i < COUNT; i++)
            values[record][i] =
                (int64_t)(tstop_random_bits(record, i) >> (63 - tstop_random_below(64, i, record + 1)));
        tstop_example_clear(example);
        tstop_example_add_ints(example, "x", values[record], COUNT);
        assert_ok(tstop_tfrecord_write_example(writer, example, &err));
    }
    assert_ok(tstop_tfrecord_finish(writer, &err));
    tstop_tfrecord_writer_free(writer);
    tstop_example_free(example);
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(read_all(test_path("ints"), NULL, 0, &dataset, &batch));
    assert_int_equal(batch.rows, 64);
    assert_int_equal(memcmp(batch.tensors[0].data, values, sizeof values), 0);
    tstop_dataset_free(dataset);
}

static void every_encoding_that_protobuf_allows_gives_the_same_values(void **state) {
    (void)state;
    /* Each is {"x": [1, 300]}. */
    const tstop_bytes records[] = {
        /* packed */
        BYTES("\x0A\x0E\x0A\x0C\x0A\x01\x78\x12\x07\x1A\x05\x0A\x03\x01\xAC\x02"),
        /* unpacked */
        BYTES("\x0A\x0E\x0A\x0C\x0A\x01\x78\x12\x07\x1A\x05\x08\x01\x08\xAC\x02"),
        /* in two lists */
        BYTES("\x0A\x12\x0A\x10\x0A\x01\x78\x12\x0B\x1A\x03\x0A\x01\x01\x1A\x04\x0A\x02\xAC\x02"),
        /* after a list of another kind */
        BYTES("\x0A\x13\x0A\x11\x0A\x01\x78\x12\x0C\x0A\x03\x0A\x01\x61\x1A\x05\x0A\x03\x01\xAC"
              "\x02"),
        /* the value before the name */
        BYTES("\x0A\x0E\x0A\x0C\x12\x07\x1A\x05\x0A\x03\x01\xAC\x02\x0A\x01\x78"),
        /* after an earlier entry of that name */
        BYTES("\x0A\x0C\x0A\x0A\x0A\x01\x78\x12\x05\x1A\x03\x0A\x01\x07\x0A\x0E\x0A\x0C\x0A\x01"
              "\x78\x12\x07\x1A\x05\x0A\x03\x01\xAC\x02"),
        /* among unknown fields */
        BYTES("\x38\x01\x0A\x15\x3D\x00\x00\x00\x00\x0A\x0E\x0A\x01\x78\x12\x09\x38\x02\x1A\x05"
              "\x0A\x03\x01\xAC\x02\x12\x00"),
        /* a varint longer than it need be */
        BYTES("\x0A\x0F\x0A\x0D\x0A\x01\x78\x12\x08\x1A\x06\x0A\x04\x81\x00\xAC\x02"),
    };
    tstop_dataset *dataset;
    tstop_batch batch;
    const tstop_input_feature x = {.name = "x", .as = {.shape = TSTOP_SHAPE(2)}};
    assert_ok(read_all(write_records("forms", records, TSTOP_COUNT(records)), &x, 1, &dataset, &batch));
    assert_int_equal(batch.rows, TSTOP_COUNT(records));
    for (size_t i = 0; i < batch.rows; i++)
        assert_memory_equal((const int64_t *)batch.tensors[0].data + 2 * i, ((int64_t[]){1, 300}), 16);
    tstop_dataset_free(dataset);
}

static void a_record_that_is_no_example_is_reported_with_its_place(void **state) {
    (void)state;
    const tstop_bytes
        good = BYTES("\x0A\x0E\x0A\x0C\x0A\x01\x78\x12\x07\x1A\x05\x0A\x03\x01\xAC\x02"),
        bad[] = {
            BYTES("plain text"),
            /* cut short */
            BYTES("\x0A\x0E\x0A\x0C\x0A\x01\x78\x12\x07\x1A\x05\x0A\x03\x01\xAC"),
            /* a varint with no end */
            BYTES("\x0A\x0D\x0A\x0B\x0A\x01\x78\x12\x06\x1A\x04\x0A\x02\x01\xAC"),
            /* a varint of 11 bytes */
            BYTES("\x0A\x17\x0A\x15\x0A\x01\x78\x12\x10\x1A\x0E\x0A\x0C\x01\x80\x80\x80\x80\x80\x80"
                  "\x80\x80\x80\x80\x01"),
            /* a float of 3 bytes */
            BYTES("\x0A\x0E\x0A\x0C\x0A\x01\x78\x12\x07\x12\x05\x0A\x03\x61\x62\x63"),
        };
    for (size_t i = 0; i < TSTOP_COUNT(bad); i++) {
        tstop_dataset *dataset;
        tstop_batch batch;
        const char *path = write_records("mixed", (tstop_bytes[]){good, bad[i]}, 2);
        const tstop_input_feature x = {.name = "x", .as = {.shape = TSTOP_SHAPE(2)}};
        assert_fails(read_all(path, &x, 1, &dataset, &batch), TSTOP_CORRUPT,
                     "/mixed: record 1 at byte 32: the record is not a tf.Example");
        tstop_dataset_free(dataset);
    }
}

/* The checksums are right, so it is the parser that meets these. Sanitizers give this test its teeth. */
static void mangled_examples_are_decoded_or_refused_within_their_bytes(void **state) {
    (void)state;
    const tstop_wanted wanted[] = {{.key = "scores"}, {.key = "text"}, {.key = "tokens"}};
    tstop_source_request request = {.path = SAMPLES "varlen.tfrecord", .wanted = wanted, .wanted_count = 3};
    const tstop_data_format *format = &tstop_format_tfrecord;
    void *reader;
    assert_ok(format->open(&request, &reader, &(tstop_source_layout){0}, &err));
    size_t outcomes[2] = {0};
    for (uint64_t record = 0; record < 4; record++) {
        tstop_raw_record original = {0};
        assert_ok(format->read(reader, &original, &err));
        for (uint64_t round = 0; round < 5000; round++) {
            uint8_t *bytes = malloc(original.length);
            assert_non_null(bytes);
            memcpy(bytes, original.bytes, original.length);
            for (uint64_t edit = 0; edit <= round % 3; edit++)
                bytes[tstop_random_below(edit, round, original.length)] =
                    (uint8_t)tstop_random_bits(4 + edit, round);
            tstop_stored_value values[3] = {0};
            tstop_text scratch = {0};
            tstop_raw_record mangled = {.bytes = bytes, .length = original.length};
            tstop_status status = format->decode(reader, &mangled, values, &scratch, &err);
            assert_true(status == TSTOP_OK || status == TSTOP_CORRUPT);
            assert_true(values[0].count + values[1].count + values[2].count <= original.length);
            outcomes[status == TSTOP_OK]++;
            tstop_text_release(&scratch);
            free(bytes);
        }
    }
    assert_true(outcomes[0] > 1000 && outcomes[1] > 1000);
    format->close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bert_records_give_the_sums_that_tensorflow_gives_in_each_compression),
        cmocka_unit_test(a_flat_list_takes_the_declared_shape_and_dtype),
        cmocka_unit_test(lists_that_vary_are_padded_and_keep_their_extremes),
        cmocka_unit_test(the_builder_writes_the_bytes_that_tensorflow_writes),
        cmocka_unit_test(integers_of_every_length_come_back),
        cmocka_unit_test(every_encoding_that_protobuf_allows_gives_the_same_values),
        cmocka_unit_test(a_record_that_is_no_example_is_reported_with_its_place),
        cmocka_unit_test(mangled_examples_are_decoded_or_refused_within_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
