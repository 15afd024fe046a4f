/* Records as bytes. example_test.c has what lies in them. */
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/input/tfrecord_frame.h"
#include "support/test.h"

#define SAMPLES TEST_SOURCE_DIR "/tests/data/tensorflow/"

static tstop_error err;

static tstop_text load(const char *path) {
    tstop_text bytes = {0};
    assert_ok(tstop_file_read(path, SIZE_MAX, &bytes, &err));
    return bytes;
}

static const char *save(const void *bytes, size_t length) {
    const char *path = test_path("saved");
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* Counts the records up to the end or an error, and gives them to `writer` if there is one. */
static tstop_status read_all(const char *path, tstop_tfrecord_writer *writer, size_t *count) {
    tstop_tfrecord_reader *reader;
    assert_ok(tstop_tfrecord_open(path, &reader, &err));
    tstop_bytes record;
    tstop_status status;
    for (*count = 0; (status = tstop_tfrecord_read(reader, &record, &err)) == TSTOP_OK && record.data;
         ++*count)
        if (writer) assert_ok(tstop_tfrecord_write(writer, record.data, record.length, &err));
    tstop_tfrecord_reader_free(reader);
    return status;
}

static const char *rewrite(const char *from, const char *name, tstop_compression compression) {
    tstop_tfrecord_writer *writer;
    size_t count;
    assert_ok(tstop_tfrecord_create(test_path(name), compression, &writer, &err));
    assert_ok(read_all(from, writer, &count));
    assert_ok(tstop_tfrecord_finish(writer, &err));
    tstop_tfrecord_writer_free(writer);
    return test_path(name);
}

static void assert_same_file(const char *actual_path, const char *expected_path) {
    tstop_text actual = load(actual_path), expected = load(expected_path);
    assert_int_equal(actual.length, expected.length);
    assert_int_equal(memcmp(actual.bytes, expected.bytes, expected.length), 0);
    tstop_text_release(&actual);
    tstop_text_release(&expected);
}

static void the_records_of_tensorflow_are_written_back_to_the_same_bytes(void **state) {
    (void)state;
    const char *plain = SAMPLES "bert.tfrecord";
    const char *sources[] = {plain, rewrite(plain, "gzip", TSTOP_GZIP), rewrite(plain, "zlib", TSTOP_ZLIB)};
    for (size_t i = 0; i < TSTOP_COUNT(sources); i++) {
        assert_same_file(rewrite(sources[i], "copy", TSTOP_UNCOMPRESSED), plain);
        tstop_text bytes = load(sources[i]);
        if (i > 0) assert_int_equal(bytes.bytes[0], i % 2 ? 0x1F : 0x78);
        tstop_text_release(&bytes);
    }
}

static void records_of_any_length_come_back_even_if_the_length_looks_like_compression(void **state) {
    (void)state;
    static uint8_t bytes[0x088B1F];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(i * i >> 5);
    const size_t lengths[] = {0, 0x0178, 0x9C78, sizeof bytes};
    for (size_t i = 0; i < 2 * TSTOP_COUNT(lengths); i++) {
        size_t length = lengths[i / 2];
        tstop_tfrecord_writer *writer;
        assert_ok(
            tstop_tfrecord_create(test_path("one"), i % 2 ? TSTOP_GZIP : TSTOP_UNCOMPRESSED, &writer, &err));
        assert_ok(tstop_tfrecord_write(writer, bytes, length, &err));
        assert_ok(tstop_tfrecord_finish(writer, &err));
        tstop_tfrecord_writer_free(writer);
        tstop_tfrecord_reader *reader;
        tstop_bytes record;
        assert_ok(tstop_tfrecord_open(test_path("one"), &reader, &err));
        assert_ok(tstop_tfrecord_read(reader, &record, &err));
        assert_non_null(record.data);
        assert_int_equal(record.length, length);
        assert_int_equal(memcmp(record.data, bytes, length), 0);
        assert_ok(tstop_tfrecord_read(reader, &record, &err));
        assert_null(record.data);
        tstop_tfrecord_reader_free(reader);
    }
}

static void any_changed_byte_or_cut_is_reported_with_its_file_record_and_offset(void **state) {
    (void)state;
    tstop_text file = load(SAMPLES "varlen.tfrecord");
    size_t record = 0, count;
    for (size_t start = 0, end; start < file.length; start = end, record++) {
        end = start + TSTOP_FRAME_HEADER + (uint8_t)file.bytes[start] + TSTOP_FRAME_FOOTER;
        char place[64];
        (void)snprintf(place, sizeof place, "/saved: record %zu at byte %zu: ", record, start);
        assert_ok(read_all(save(file.bytes, start), NULL, &count));
        assert_int_equal(count, record);
        for (size_t at = start; at < end; at++) {
            file.bytes[at] ^= 0x10;
            assert_fails(read_all(save(file.bytes, file.length), NULL, &count), TSTOP_CORRUPT, place);
            assert_contains(err.message, "checksum");
            file.bytes[at] ^= 0x10;
            if (at == start) continue;
            assert_fails(read_all(save(file.bytes, at), NULL, &count), TSTOP_CORRUPT, place);
            assert_contains(err.message, "cut off");
        }
    }
    assert_int_equal(record, 4);
    tstop_text_release(&file);
}

static void a_length_is_not_trusted_even_with_its_checksum(void **state) {
    (void)state;
    const uint64_t lengths[] = {TSTOP_MAX_RECORD_BYTES, TSTOP_MAX_RECORD_BYTES + 1, UINT64_MAX};
    for (size_t i = 0, count; i < TSTOP_COUNT(lengths); i++) {
        uint8_t header[TSTOP_FRAME_HEADER];
        uint32_t checksum = tstop_frame_checksum(&lengths[i], TSTOP_FRAME_LENGTH);
        memcpy(mempcpy(header, &lengths[i], TSTOP_FRAME_LENGTH), &checksum, sizeof checksum);
        assert_fails(read_all(save(header, sizeof header), NULL, &count), i ? TSTOP_LIMIT : TSTOP_CORRUPT,
                     i ? "the limit is 1073741824" : "cut off");
    }
}

static void flushed_records_can_be_read_while_the_writer_goes_on(void **state) {
    (void)state;
    for (tstop_compression compression = TSTOP_UNCOMPRESSED; compression <= TSTOP_ZLIB; compression++) {
        tstop_tfrecord_writer *writer;
        size_t count;
        assert_ok(tstop_tfrecord_create(test_path("live"), compression, &writer, &err));
        assert_ok(tstop_tfrecord_write(writer, "first", 5, &err));
        assert_ok(tstop_tfrecord_flush(writer, &err));
        assert_ok(tstop_tfrecord_flush(writer, &err));
        /* A compressed stream is known to be unfinished. */
        assert_int_equal(read_all(test_path("live"), NULL, &count), compression ? TSTOP_CORRUPT : TSTOP_OK);
        assert_int_equal(count, 1);
        assert_ok(tstop_tfrecord_write(writer, "second", 6, &err));
        assert_ok(tstop_tfrecord_finish(writer, &err));
        assert_ok(read_all(test_path("live"), NULL, &count));
        assert_int_equal(count, 2);
        assert_fails(tstop_tfrecord_write(writer, "late", 4, &err), TSTOP_STATE, "has been finished");
        tstop_tfrecord_writer_free(writer);
    }
}

static void a_full_disk_is_reported_and_sticks(void **state) {
    (void)state;
    tstop_tfrecord_writer *writer;
    assert_ok(tstop_tfrecord_create("/dev/full", TSTOP_UNCOMPRESSED, &writer, &err));
    assert_ok(tstop_tfrecord_write(writer, "a", 1, &err));
    assert_fails(tstop_tfrecord_flush(writer, &err), TSTOP_IO, "cannot write /dev/full: No space");
    assert_fails(tstop_tfrecord_write(writer, "b", 1, &err), TSTOP_IO, "No space");
    assert_fails(tstop_tfrecord_finish(writer, &err), TSTOP_IO, "No space");
    tstop_tfrecord_writer_free(writer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_records_of_tensorflow_are_written_back_to_the_same_bytes),
        cmocka_unit_test(records_of_any_length_come_back_even_if_the_length_looks_like_compression),
        cmocka_unit_test(any_changed_byte_or_cut_is_reported_with_its_file_record_and_offset),
        cmocka_unit_test(a_length_is_not_trusted_even_with_its_checksum),
        cmocka_unit_test(flushed_records_can_be_read_while_the_writer_goes_on),
        cmocka_unit_test(a_full_disk_is_reported_and_sticks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
