/* Data that is larger than its window: the order, the cursor, and what happens at a bad record. */
#include <stdio.h>
#include <string.h>

#include <trainstop/dataset.h>
#include <trainstop/tfrecord.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/png.h"
#include "support/test.h"

enum { RECORDS = 600, CLASSES = 10, SHARDS = 5, ROW_BYTES = 56, MOST_ROWS = 3 * RECORDS };

static tstop_error err;

/* Record n holds n, and a label that is sorted. Of its shards, the second is empty. */
static void write_shards(const char *stem, int shards, tstop_compression compression, int64_t records,
                         int64_t bad) {
    tstop_example *example;
    assert_ok(tstop_example_new(&example, &err));
    for (int64_t shard = 0, n = 0; shard < shards; shard++) {
        char name[64];
        tstop_tfrecord_writer *writer;
        (void)snprintf(name, sizeof name, "%s-%d", stem, (int)shard);
        assert_ok(tstop_tfrecord_create(test_path(name), compression, &writer, &err));
        for (; shard != 1 && n < records * (shard + 1) / shards; n++) {
            tstop_example_clear(example);
            tstop_example_add_ints(example, "n", &n, 1);
            tstop_example_add_ints(example, "label", &(int64_t){n == bad ? 1LL << 40 : n * CLASSES / records},
                                   1);
            assert_ok(tstop_tfrecord_write_example(writer, example, &err));
        }
        assert_ok(tstop_tfrecord_finish(writer, &err));
        tstop_tfrecord_writer_free(writer);
    }
    tstop_example_free(example);
}

/* The same records, with a file for each feature. */
static void write_idx(const char *name, int divisor) {
    static uint8_t file[8 + 4 * RECORDS] = {0, 0, 0x0C, 1, 0, 0, RECORDS >> 8, RECORDS & 0xFF};
    for (int n = 0; n < RECORDS; n++) {
        file[8 + 4 * n + 2] = (uint8_t)(n / divisor >> 8);
        file[8 + 4 * n + 3] = (uint8_t)(n / divisor);
    }
    assert_ok(tstop_file_replace(test_path(name), file, sizeof file, 0600, &err));
}

/* The same records, some of which take two lines. */
static void write_table(const char *name) {
    tstop_text text = {0};
    tstop_text_append(&text, "n,note,label\r\n");
    for (int n = 0; n < RECORDS; n++)
        tstop_text_format(&text, "%d,%s,%d\r\n", n, n % 7 ? "plain" : "\"two\nlines\"",
                          n * CLASSES / RECORDS);
    assert_ok(tstop_text_status(&text, &err));
    test_write(name, text.bytes);
    tstop_text_release(&text);
}

static const char *const sources[] = {"plain-*", "gzip-*", "single-*", "table.csv", "idx"};

static int write_sources(void **state) {
    (void)state;
    write_shards("plain", SHARDS, TSTOP_UNCOMPRESSED, RECORDS, -1);
    write_shards("gzip", SHARDS, TSTOP_GZIP, RECORDS, -1);
    write_shards("single", 1, TSTOP_ZLIB, RECORDS, -1);
    write_table("table.csv");
    write_idx("n.idx", 1);
    write_idx("label.idx", RECORDS / CLASSES);
    return 0;
}

static tstop_status try_open(const char *source, tstop_batching batching, tstop_dataset **out) {
    const char *paths[] = {test_path(source), test_path("n.idx"), test_path("label.idx")};
    size_t own = strcmp(source, "idx") == 0;
    const tstop_input_feature features[] = {{"n", .files = {paths + 1, own}, .as.dtype = TSTOP_I32},
                                            {"label", .files = {paths + 2, own}, .as.dtype = TSTOP_I32}};
    return tstop_dataset_open(&(tstop_data){.files = {paths, 1}, .features = features, .feature_count = 2},
                              &batching, out, &err);
}

static tstop_dataset *open_source(const char *source, tstop_batching batching) {
    tstop_dataset *dataset;
    assert_ok(try_open(source, batching, &dataset));
    return dataset;
}

typedef struct {
    int32_t numbers[MOST_ROWS];
    size_t count;
} served;

static size_t serve_batch(tstop_dataset *dataset, served *out) {
    tstop_batch batch;
    bool has_ended = tstop_dataset_has_ended(dataset);
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    assert_int_equal(has_ended, batch.rows == 0);
    assert_true(out->count + batch.rows <= MOST_ROWS);
    for (size_t row = 0; row < batch.rows; row++) {
        int32_t n = out->numbers[out->count++] = ((const int32_t *)batch.tensors[0].data)[row];
        assert_int_equal(batch.origins[row].number, n);
        assert_int_equal(((const int32_t *)batch.tensors[1].data)[row], n * CLASSES / RECORDS);
    }
    return batch.rows;
}

static served serve_all(const char *source, tstop_batching batching) {
    tstop_dataset *dataset = open_source(source, batching);
    served all = {0};
    while (serve_batch(dataset, &all) > 0) continue;
    tstop_dataset_free(dataset);
    return all;
}

static void assert_each_once(const int32_t *numbers) {
    int seen[RECORDS] = {0};
    for (size_t i = 0; i < RECORDS; i++) assert_int_equal(seen[numbers[i]]++, 0);
}

static void an_unshuffled_stream_is_in_the_order_of_its_files(void **state) {
    (void)state;
    for (size_t s = 0; s < TSTOP_COUNT(sources); s++) {
        served all =
            serve_all(sources[s], (tstop_batching){.batch_size = 7, .epochs = 2, .window_bytes = 1000});
        assert_int_equal(all.count, 2 * RECORDS);
        for (size_t i = 0; i < all.count; i++) assert_int_equal(all.numbers[i], i % RECORDS);
    }
}

static void each_epoch_is_another_permutation_whatever_the_prefetch_and_batch_size(void **state) {
    (void)state;
    const size_t windows[] = {3, 40, RECORDS - 1, RECORDS};
    for (size_t s = 0; s < TSTOP_COUNT(sources); s++) {
        for (size_t w = 0; w < TSTOP_COUNT(windows); w++) {
            tstop_batching batching = {32, 2, true, .seed = w, .window_bytes = windows[w] * ROW_BYTES};
            served all = serve_all(sources[s], batching);
            assert_int_equal(all.count, 2 * RECORDS);
            assert_each_once(all.numbers);
            assert_each_once(all.numbers + RECORDS);
            assert_memory_not_equal(all.numbers, all.numbers + RECORDS, RECORDS * sizeof(int32_t));
            batching.without_prefetch = true;
            batching.batch_size = 0;
            served again = serve_all(sources[s], batching);
            assert_memory_equal(all.numbers, again.numbers, sizeof all.numbers);
        }
    }
}

static void every_window_of_a_sorted_file_has_every_class(void **state) {
    (void)state;
    for (size_t s = 0; s < TSTOP_COUNT(sources); s++) {
        served all =
            serve_all(sources[s], (tstop_batching){.shuffle = true, .window_bytes = (size_t)32 * ROW_BYTES});
        /* Any 64 rows hold a whole window. */
        for (size_t start = 0; start + 64 <= RECORDS; start += 8) {
            unsigned classes = 0;
            for (size_t i = start; i < start + 64; i++) classes |= 1U << (all.numbers[i] * CLASSES / RECORDS);
            assert_int_equal(classes, (1U << CLASSES) - 1);
        }
    }
}

/* Goes backwards through the cursors, so that no seek finds the readers where it needs them. */
static void assert_every_cursor_resumes(const char *source, tstop_batching batching) {
    enum { MOST_BATCHES = 64 };
    tstop_dataset *first = open_source(source, batching), *second = open_source(source, batching);
    tstop_cursor_text cursors[MOST_BATCHES];
    size_t starts[MOST_BATCHES], count = 0;
    served all = {0};
    do {
        assert_true(count < MOST_BATCHES);
        tstop_cursor cursor = tstop_dataset_cursor(first);
        starts[count] = all.count;
        cursors[count++] = tstop_cursor_format(&cursor);
    } while (serve_batch(first, &all) > 0);
    for (size_t i = count; i-- > 0;) {
        tstop_cursor cursor;
        served again = {0};
        assert_ok(tstop_cursor_parse(cursors[i].text, &cursor, &err));
        assert_ok(tstop_dataset_seek(second, &cursor, &err));
        for (size_t next = i + 1; next < count && next < i + 3; next++) {
            assert_int_equal(serve_batch(second, &again), starts[next] - starts[next - 1]);
            cursor = tstop_dataset_cursor(second);
            assert_string_equal(tstop_cursor_format(&cursor).text, cursors[next].text);
        }
        assert_memory_equal(again.numbers, all.numbers + starts[i], again.count * sizeof(int32_t));
        if (i == count - 1) assert_true(tstop_dataset_has_ended(second));
    }
    tstop_dataset_free(first);
    tstop_dataset_free(second);
}

static void every_cursor_gives_the_same_batches_and_cursors_again(void **state) {
    (void)state;
    for (size_t s = 0; s < TSTOP_COUNT(sources); s++)
        for (unsigned way = 0; way < 8; way++)
            assert_every_cursor_resumes(
                sources[s],
                (tstop_batching){way & 1 ? 70 : 50, 2, way & 2, .drop_remainder = way & 1,
                                 .holdout = way & 1 ? 0.3 : 0, .window_bytes = way & 4 ? 99 * ROW_BYTES : 0});
}

static void a_file_with_more_records_than_marks_is_shuffled_whole(void **state) {
    (void)state;
    enum { MANY = 70001 };
    static bool seen[MANY];
    write_shards("many", 1, TSTOP_UNCOMPRESSED, MANY, -1);
    tstop_dataset *dataset =
        open_source("many-0", (tstop_batching){.shuffle = true, .window_bytes = 1 << 20});
    tstop_batch batch;
    assert_int_equal(tstop_dataset_record_count(dataset), MANY);
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    assert_int_equal(batch.rows, MANY);
    for (size_t i = 0; i < MANY; i++) {
        int32_t n = ((const int32_t *)batch.tensors[0].data)[i];
        assert_true(batch.origins[i].number == n && !seen[n]);
        seen[n] = true;
    }
    tstop_dataset_free(dataset);
}

static const char *picture_path(int n) {
    char name[64];
    (void)snprintf(name, sizeof name, "folder-%d/class-%d/%02d.png", n / 25, n % 25 / 13, n);
    return test_path(name);
}

/* Picture n is one pixel of that grey. */
static void write_picture(uint8_t n) {
    char folder[4096];
    tstop_text png = {0};
    (void)snprintf(folder, sizeof folder, "%s", picture_path(n));
    folder[strlen(folder) - strlen("/00.png")] = '\0';
    assert_ok(tstop_make_folders(folder, 0700, &err));
    assert_ok(tstop_png_encode(&(tstop_tensor){{TSTOP_U8, TSTOP_SHAPE(1, 1)}, &n}, &png, &err));
    FILE *file = fopen(picture_path(n), "wbe");
    assert_non_null(file);
    assert_int_equal(fwrite(png.bytes, 1, png.length, file), png.length);
    assert_int_equal(fclose(file), 0);
    tstop_text_release(&png);
}

static void pictures_that_threads_decode_keep_their_origins_and_their_errors(void **state) {
    (void)state;
    enum { PICTURES = 50 };
    for (int n = 0; n < PICTURES; n++) write_picture((uint8_t)n);
    tstop_data data = {.files = TSTOP_STRINGS(test_path("folder-*"))};
    tstop_dataset *dataset;
    tstop_batch batch;
    for (unsigned way = 0; way < 4; way++) {
        bool seen[PICTURES] = {0};
        assert_ok(tstop_dataset_open(
            &data, &(tstop_batching){.shuffle = way & 1, .window_bytes = way & 2 ? 1200 : 0}, &dataset,
            &err));
        assert_ok(tstop_dataset_next(dataset, &batch, &err));
        assert_int_equal(batch.rows, PICTURES);
        for (size_t row = 0; row < PICTURES; row++) {
            int n = ((const uint8_t *)batch.tensors[0].data)[row];
            assert_true(batch.origins[row].number == n && !seen[n]);
            assert_close(tstop_tensor_get(&batch.tensors[1], row), n % 25 >= 13, 0);
            assert_string_equal(tstop_dataset_record_file(dataset, &batch.origins[row]), picture_path(n));
            seen[n] = true;
        }
        tstop_dataset_free(dataset);
    }
    test_write("folder-1/class-0/30.png", "no picture");
    assert_fails(tstop_dataset_open(&data, &(tstop_batching){0}, &dataset, &err), TSTOP_CORRUPT,
                 "folder-1: record 5: ");
    assert_contains(err.message, "30.png");
}

static void the_holdout_and_the_shards_divide_the_records_between_them(void **state) {
    (void)state;
    for (uint64_t way = 0; way < 4; way++) {
        served all = {0};
        size_t held[CLASSES] = {0};
        for (int part = 0; part < 6; part++) {
            served some = serve_all("plain-*", (tstop_batching){16, 1, way & 1, .seed = (uint64_t)part,
                                                                .holdout = 0.2, .serves_holdout = part < 3,
                                                                .shard_count = 3, .shard_index = part % 3,
                                                                .window_bytes = way & 2 ? 1000 : 0});
            for (size_t i = 0; i < some.count; i++) {
                assert_int_equal(some.numbers[i] % 3, part % 3);
                held[some.numbers[i] * CLASSES / RECORDS] += part < 3;
                all.numbers[all.count++] = some.numbers[i];
            }
        }
        assert_int_equal(all.count, RECORDS);
        assert_each_once(all.numbers);
        for (size_t i = 0; i < CLASSES; i++) assert_int_equal(held[i], RECORDS / CLASSES / 5);
    }
}

static void a_cursor_of_other_data_or_another_order_is_refused(void **state) {
    (void)state;
    tstop_batching batching = {10, 1, true, .seed = 1};
    served some = {0};
    tstop_dataset *dataset = open_source("plain-*", batching);
    serve_batch(dataset, &some);
    tstop_cursor cursor = tstop_dataset_cursor(dataset);
    tstop_dataset_free(dataset);

    write_shards("moved", SHARDS, TSTOP_UNCOMPRESSED, RECORDS, -1);
    write_shards("longer", SHARDS, TSTOP_UNCOMPRESSED, RECORDS + 1, -1);
    const struct {
        const char *source;
        tstop_batching batching;
        tstop_status status;
    } cases[] = {{"moved-*", {3, 9, true, .seed = 1}, TSTOP_OK},
                 {"longer-*", batching, TSTOP_STATE},
                 {"plain-*", {10, 1, true, .seed = 2}, TSTOP_STATE},
                 {"plain-*", {10, 1, false, .seed = 1}, TSTOP_STATE},
                 {"plain-*", {10, 1, true, .seed = 1, .holdout = 0.1}, TSTOP_STATE},
                 {"plain-*", {10, 1, true, .seed = 1, .window_bytes = 1000}, TSTOP_STATE}};
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        dataset = open_source(cases[i].source, cases[i].batching);
        assert_int_equal(tstop_dataset_seek(dataset, &cursor, &err), cases[i].status);
        assert_int_equal(tstop_dataset_cursor(dataset).row, cases[i].status == TSTOP_OK ? 10 : 0);
        tstop_dataset_free(dataset);
    }
    dataset = open_source("plain-*", batching);
    cursor.row = RECORDS + 1;
    assert_fails(tstop_dataset_seek(dataset, &cursor, &err), TSTOP_CORRUPT, "lies outside the data");
    tstop_dataset_free(dataset);
}

static void the_text_of_a_cursor_is_checked(void **state) {
    (void)state;
    tstop_cursor cursor;
    assert_ok(tstop_cursor_parse("1 2 3 4 5 6 7 8 18446744073709551615 0 9", &cursor, &err));
    assert_true(cursor.epoch == 2 && cursor.row == 3 && cursor.previous.offset == -1 &&
                cursor.previous.file == 9);
    assert_fails(tstop_cursor_parse("2 x", &cursor, &err), TSTOP_VERSION, "has version 2");
    const char *damaged[] = {"", "1", "1 2 3 4 5 6 7 8 9 0", "1 2 3 4 5 6 7 8 9 0 1 2",
                             "1 -2 3 4 5 6 7 8 9 0 1"};
    for (size_t i = 0; i < TSTOP_COUNT(damaged); i++)
        assert_fails(tstop_cursor_parse(damaged[i], &cursor, &err), TSTOP_CORRUPT, "damaged");
}

static void a_bad_record_is_named_when_it_is_reached_and_the_cursor_stays(void **state) {
    (void)state;
    const char *message =
        "bad-2: record 280 at byte 13160: feature \"label\": it holds 1099511627776, which int32 cannot";
    write_shards("bad", 3, TSTOP_UNCOMPRESSED, RECORDS, 480);
    tstop_dataset *dataset;
    assert_fails(try_open("bad-*", (tstop_batching){0}, &dataset), TSTOP_RANGE, message);
    for (int shuffle = 0; shuffle < 2; shuffle++) {
        dataset = open_source("bad-*", (tstop_batching){40, 1, shuffle, .window_bytes = 2000});
        tstop_batch batch;
        uint64_t rows = 0;
        for (; tstop_dataset_next(dataset, &batch, &err) == TSTOP_OK; rows += batch.rows)
            assert_int_equal(batch.rows, 40);
        if (!shuffle) assert_int_equal(rows, 480);
        assert_false(tstop_dataset_has_ended(dataset));
        assert_fails(tstop_dataset_next(dataset, &batch, &err), TSTOP_RANGE, message);
        assert_int_equal(tstop_dataset_cursor(dataset).row, rows);
        tstop_dataset_free(dataset);
    }
}

static void an_endless_stream_that_can_fill_no_batch_is_an_error(void **state) {
    (void)state;
    tstop_batch batch;
    tstop_batching batching = {RECORDS + 1, TSTOP_FOR_EVER, .drop_remainder = true, .window_bytes = 1000};
    tstop_dataset *dataset = open_source("plain-*", batching);
    assert_int_equal(tstop_dataset_record_count(dataset), -1);
    assert_fails(tstop_dataset_next(dataset, &batch, &err), TSTOP_INVALID,
                 "drop_remainder leaves no batch of 601");
    tstop_dataset_free(dataset);
}

static void files_are_found_described_and_named_by_origins(void **state) {
    (void)state;
    tstop_data_description *description;
    tstop_data data = {.files = TSTOP_STRINGS(test_path("plain-4"), test_path("plain-[0-3]"))};
    assert_ok(tstop_data_describe(&data, &description, &err));
    assert_string_equal(description->format, "tfrecord");
    assert_int_equal(description->record_count, RECORDS);
    assert_int_equal(description->feature_count, 2);
    assert_int_equal(description->files.count, SHARDS);
    assert_string_equal(description->files.items[0], test_path("plain-4"));
    assert_string_equal(description->files.items[4], test_path("plain-3"));
    tstop_data_description_free(description);

    tstop_batch batch;
    tstop_dataset *dataset = open_source("plain-*", (tstop_batching){0});
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    const tstop_origin *origin = &batch.origins[RECORDS / SHARDS];
    assert_string_equal(tstop_dataset_record_file(dataset, origin), test_path("plain-2"));
    assert_true(origin->record == 0 && origin->offset == 0);
    tstop_dataset_free(dataset);

    assert_fails(try_open("none-*", (tstop_batching){0}, &dataset), TSTOP_NOT_FOUND, "no file matches");
    assert_fails(try_open("label.idz", (tstop_batching){0}, &dataset), TSTOP_NOT_FOUND,
                 "Did you mean \"label.idx\"?");
    data.format = "parquet";
    assert_fails(tstop_data_describe(&data, &description, &err), TSTOP_NOT_FOUND,
                 "no format \"parquet\". Use one of: tfrecord");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unshuffled_stream_is_in_the_order_of_its_files),
        cmocka_unit_test(each_epoch_is_another_permutation_whatever_the_prefetch_and_batch_size),
        cmocka_unit_test(every_window_of_a_sorted_file_has_every_class),
        cmocka_unit_test(every_cursor_gives_the_same_batches_and_cursors_again),
        cmocka_unit_test(a_file_with_more_records_than_marks_is_shuffled_whole),
        cmocka_unit_test(pictures_that_threads_decode_keep_their_origins_and_their_errors),
        cmocka_unit_test(the_holdout_and_the_shards_divide_the_records_between_them),
        cmocka_unit_test(a_cursor_of_other_data_or_another_order_is_refused),
        cmocka_unit_test(the_text_of_a_cursor_is_checked),
        cmocka_unit_test(a_bad_record_is_named_when_it_is_reached_and_the_cursor_stays),
        cmocka_unit_test(an_endless_stream_that_can_fill_no_batch_is_an_error),
        cmocka_unit_test(files_are_found_described_and_named_by_origins),
    };
    return cmocka_run_group_tests(tests, write_sources, NULL);
}
