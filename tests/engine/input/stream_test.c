#include "engine/input/stream.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/random.h"
#include "support/test.h"

enum { SIZE = 200000, PLAIN = 0, RAW = -MAX_WBITS, ZLIB = MAX_WBITS, GZIP = MAX_WBITS + 16 };

static uint8_t data[SIZE];
static tstop_error err;

static void append_packed(tstop_text *file, int coding, size_t start, size_t length) {
    static uint8_t packed[2 * SIZE];
    if (coding == PLAIN) {
        tstop_text_append_bytes(file, data + start, length);
        return;
    }
    z_stream z = {
        .next_in = data + start, .avail_in = (uInt)length, .next_out = packed, .avail_out = sizeof packed};
    assert_int_equal(deflateInit2(&z, 2, Z_DEFLATED, coding, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    tstop_text_append_bytes(file, packed, z.total_out);
    assert_int_equal(deflateEnd(&z), Z_OK);
}

/* Takes over the text. */
static const char *save(tstop_text *file) {
    const char *path = test_path("stream");
    assert_ok(tstop_file_replace(path, file->bytes, file->length, 0600, &err));
    tstop_text_release(file);
    return path;
}

static tstop_stream *open_saved(tstop_text *file) {
    tstop_stream *stream;
    assert_ok(tstop_stream_open(save(file), &stream, &err));
    return stream;
}

/* Takes over the stream. */
static void check_any_walk(tstop_stream *stream) {
    static uint8_t copy[SIZE];
    for (uint64_t round = 0; round < 12; round++) {
        size_t offset = tstop_random_below(1, round, SIZE),
               length = tstop_random_below(2, round, SIZE - offset);
        tstop_bytes shown;
        assert_ok(tstop_stream_seek(stream, offset, &err));
        assert_ok(tstop_stream_peek(stream, length / 2, &shown, &err));
        assert_in_range(shown.length, length / 2, SIZE - offset);
        assert_int_equal(memcmp(shown.data, data + offset, shown.length), 0);
        assert_ok(tstop_stream_read(stream, copy, length, &err));
        assert_int_equal(memcmp(copy, data + offset, length), 0);
        assert_int_equal(tstop_stream_offset(stream), offset + length);
    }
    tstop_bytes rest;
    assert_ok(tstop_stream_seek(stream, SIZE - 5, &err));
    assert_ok(tstop_stream_peek(stream, SIZE_MAX, &rest, &err));
    assert_int_equal(rest.length, 5);
    assert_fails(tstop_stream_read(stream, copy, 6, &err), TSTOP_CORRUPT,
                 "ends after 200000 of 200001 bytes");
    assert_fails(tstop_stream_seek(stream, SIZE + 1, &err), TSTOP_CORRUPT, "cut off");
    tstop_stream_close(stream);
}

static void every_coding_gives_the_same_bytes_in_any_order(void **state) {
    (void)state;
    const int codings[] = {PLAIN, GZIP, ZLIB, ZLIB - 4};
    for (size_t i = 0; i < TSTOP_COUNT(codings); i++) {
        tstop_text file = {0};
        append_packed(&file, codings[i], 0, SIZE);
        tstop_stream *stream = open_saved(&file);
        assert_int_equal(tstop_stream_is_compressed(stream), codings[i] != PLAIN);
        check_any_walk(stream);
    }
}

static void gzip_files_that_were_joined_and_padded_are_one_stream(void **state) {
    (void)state;
    tstop_text file = {0};
    append_packed(&file, GZIP, 0, 1000);
    append_packed(&file, GZIP, 1000, 0);
    append_packed(&file, GZIP, 1000, SIZE - 1000);
    tstop_text_repeat(&file, '\0', 70000);
    check_any_walk(open_saved(&file));
}

static void a_part_of_a_file_is_read_as_if_it_stood_alone(void **state) {
    (void)state;
    for (int is_deflated = 0; is_deflated < 2; is_deflated++) {
        tstop_text file = {0};
        tstop_text_append(&file, "head");
        append_packed(&file, is_deflated ? RAW : PLAIN, 0, SIZE);
        size_t length = file.length - 4;
        tstop_text_append(&file, "tail");
        const char *path = save(&file);
        tstop_stream *stream;
        assert_fails(tstop_stream_open_part(path, 4, length + 5, is_deflated, &stream, &err), TSTOP_CORRUPT,
                     "cut off");
        assert_ok(tstop_stream_open_part(path, 4, length, is_deflated, &stream, &err));
        check_any_walk(stream);
    }
}

/* The second stream could not pass the damage, so it must have started from what the first one left. */
static void a_seek_starts_from_a_landmark_however_often_they_were_thinned(void **state) {
    (void)state;
    enum { COPIES = 200 };
    tstop_text member = {0}, file = {0};
    append_packed(&member, GZIP, 0, SIZE);
    for (size_t i = 0; i < COPIES; i++) tstop_text_append_bytes(&file, member.bytes, member.length);
    tstop_text_release(&member);
    const char *path = save(&file);
    tstop_landmarks landmarks = {0};
    tstop_stream *streams[2];
    for (size_t i = 0; i < 2; i++) {
        assert_ok(tstop_stream_open(path, &streams[i], &err));
        tstop_stream_use_landmarks(streams[i], &landmarks);
    }
    assert_ok(tstop_stream_seek(streams[0], (uint64_t)COPIES * SIZE, &err));
    assert_true(landmarks.thinnings > 0);
    landmarks.inflates_ahead = true;
    FILE *damaged = fopen(path, "r+b");
    assert_non_null(damaged);
    assert_true(fputs("damage", damaged) >= 0 && fclose(damaged) == 0);

    static uint8_t copy[SIZE];
    for (uint64_t round = 0; round < 10; round++) {
        assert_ok(
            tstop_stream_seek(streams[1], (10 + tstop_random_below(5, round, COPIES - 10)) * SIZE, &err));
        assert_ok(tstop_stream_read(streams[1], copy, SIZE, &err));
        assert_int_equal(memcmp(copy, data, SIZE), 0);
    }
    assert_fails(tstop_stream_seek(streams[1], 100, &err), TSTOP_CORRUPT, "damaged");
    for (size_t i = 0; i < 2; i++) tstop_stream_close(streams[i]);
    tstop_landmarks_release(&landmarks);
}

static void damage_is_reported_only_when_the_reader_reaches_it(void **state) {
    (void)state;
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        tstop_text file = {0};
        append_packed(&file, GZIP, 0, 1000);
        if (is_cut)
            tstop_text_truncate(&file, file.length - 6);
        else
            file.bytes[file.length - 6] ^= 1;
        tstop_stream *stream = open_saved(&file);
        tstop_bytes shown;
        assert_ok(tstop_stream_peek(stream, 1000, &shown, &err));
        assert_fails(tstop_stream_peek(stream, 1001, &shown, &err), TSTOP_CORRUPT,
                     is_cut ? "cut off" : "incorrect data check");
        tstop_stream_close(stream);
    }
}

static void inflating_ahead_gives_every_byte_before_the_end_or_the_damage(void **state) {
    (void)state;
    enum { COPIES = 12 };
    static uint8_t copy[SIZE];
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        tstop_text file = {0};
        for (size_t i = 0; i < COPIES; i++) append_packed(&file, GZIP, 0, SIZE);
        if (is_cut) tstop_text_truncate(&file, file.length - 6);
        tstop_stream *stream = open_saved(&file);
        tstop_landmarks landmarks = {.inflates_ahead = true};
        tstop_stream_use_landmarks(stream, &landmarks);
        for (size_t i = 0; i < COPIES; i++) {
            assert_ok(tstop_stream_read(stream, copy, SIZE, &err));
            assert_int_equal(memcmp(copy, data, SIZE), 0);
        }
        assert_fails(tstop_stream_read(stream, copy, 1, &err), TSTOP_CORRUPT,
                     is_cut ? "compressed data is cut off after 2400000" : "ends after 2400000");
        /* It is closed while its thread runs. */
        assert_ok(tstop_stream_seek(stream, 0, &err));
        for (size_t i = 0; i < COPIES / 2; i++) assert_ok(tstop_stream_read(stream, copy, SIZE, &err));
        tstop_stream_close(stream);
        tstop_landmarks_release(&landmarks);
    }
}

static void text_that_starts_as_zlib_does_is_plain(void **state) {
    (void)state;
    const char *texts[] = {"x^2,y\n1,1\n4,2\n", "HK,US\n1,2\n", "H,W\n3,4\n", "XG\n", ""};
    for (size_t i = 0; i < TSTOP_COUNT(texts); i++) {
        tstop_stream *stream;
        assert_ok(tstop_stream_open(test_write("text", texts[i]), &stream, &err));
        assert_false(tstop_stream_is_compressed(stream));
        tstop_stream_close(stream);
    }
}

static void what_is_no_regular_file_is_refused_without_waiting(void **state) {
    (void)state;
    tstop_stream *stream;
    assert_int_equal(mkfifo(test_path("pipe"), 0600), 0);
    assert_fails(tstop_stream_open(test_path("pipe"), &stream, &err), TSTOP_INVALID, "read more than once");
    assert_fails(tstop_stream_open(test_path("."), &stream, &err), TSTOP_INVALID, "a folder");
    assert_fails(tstop_stream_open(test_path("pipes"), &stream, &err), TSTOP_NOT_FOUND,
                 "Did you mean \"pipe\"?");
    assert_null(stream);
}

int main(void) {
    for (size_t i = 0; i < SIZE; i++) data[i] = (uint8_t)tstop_random_below(0, i, 64);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_coding_gives_the_same_bytes_in_any_order),
        cmocka_unit_test(gzip_files_that_were_joined_and_padded_are_one_stream),
        cmocka_unit_test(a_part_of_a_file_is_read_as_if_it_stood_alone),
        cmocka_unit_test(a_seek_starts_from_a_landmark_however_often_they_were_thinned),
        cmocka_unit_test(damage_is_reported_only_when_the_reader_reaches_it),
        cmocka_unit_test(inflating_ahead_gives_every_byte_before_the_end_or_the_damage),
        cmocka_unit_test(text_that_starts_as_zlib_does_is_plain),
        cmocka_unit_test(what_is_no_regular_file_is_refused_without_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
