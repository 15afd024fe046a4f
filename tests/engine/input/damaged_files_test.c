/* Every format under seeded damage. It says most under the sanitizers. DAMAGE_ROUNDS=5000 tries more. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/dataset.h>

#include "base/checked.h"
#include "base/crc32c.h"
#include "base/file.h"
#include "engine/exec/operation.h"
#include "engine/random.h"
#include "support/test.h"

#define DATA TEST_SOURCE_DIR "/tests/data/"

enum { USUAL_ROUNDS = 60, LARGEST_SAMPLE = 16384, SMALL_WINDOW = 200 };

typedef struct {
    const char *path, *format;
    bool has_checksum;
} sample;

static const sample samples[] = {
    {DATA "formats/table.csv", "csv", false},
    {DATA "formats/table.csv.gz", "csv", true},
    {DATA "formats/utf16.csv", "csv", false},
    {DATA "formats/numbers.idx", "idx", false},
    {DATA "formats/numbers.idx.gz", "idx", true},
    {DATA "formats/columns.npy", "npy", false},
    {DATA "formats/columns.npy.gz", "npy", true},
    {DATA "formats/packed.npz", "npz", true},
    {DATA "formats/zip64.npz", "npz", true},
    {DATA "formats/palette.png", "images", true},
    {DATA "formats/turned.jpg", "images", false},
    {DATA "tensorflow/bert.tfrecord", "tfrecord", true},
    {DATA "tensorflow/bert.tfrecord.zlib", "tfrecord", true},
};

static tstop_error err;

typedef struct {
    size_t features;
    uint32_t values;
} digest;

static tstop_status open_as(const sample *s, const char *path, tstop_batching batching, tstop_dataset **out) {
    tstop_data data = {.format = s->format, .files = {&path, 1}, .options.images = {5, 4, 3}};
    batching.batch_size = 2;
    return tstop_dataset_open(&data, &batching, out, &err);
}

static tstop_status drain(tstop_dataset *dataset, digest *out) {
    *out = (digest){0};
    (void)tstop_dataset_features(dataset, &out->features);
    for (;;) {
        tstop_batch batch;
        TSTOP_TRY(tstop_dataset_next(dataset, &batch, &err));
        if (batch.rows == 0) return TSTOP_OK;
        for (const tstop_tensor *t = batch.tensors; t < batch.tensors + out->features; t++)
            out->values = tstop_crc32c(out->values, t->data, tstop_tensor_bytes(t));
    }
}

static tstop_status read_all(const sample *s, const char *path, tstop_batching batching, digest *out) {
    tstop_dataset *dataset;
    TSTOP_TRY(open_as(s, path, batching, &dataset));
    tstop_status status = drain(dataset, out);
    tstop_dataset_free(dataset);
    return status;
}

/* A change is a flipped bit, a byte from elsewhere in the file, or one that means much to some format. */
static void damage(uint8_t *bytes, size_t length, uint64_t key) {
    static const char telling[] = "\0\1\x7F\x80\xFF\"\n,;(9-";
    for (uint64_t change = 0; change <= key % 3; change++) {
        uint64_t choice = tstop_random_bits(key, 2 * change);
        uint8_t *byte = &bytes[tstop_random_below(key, 2 * change + 1, length)];
        const uint8_t ways[] = {(uint8_t)(*byte ^ 1U << (choice / 3 % 8)), bytes[choice / 3 % length],
                                (uint8_t)telling[choice / 3 % sizeof telling]};
        *byte = ways[choice % 3];
    }
}

/* Without the flush that tstop_file_replace waits for. */
static const char *write_copy(const void *bytes, size_t length) {
    static const char *path;
    if (!path) path = test_path("copy.png");
    (void)unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    test_require(fd >= 0, "cannot write %s", path);
    assert_ok(tstop_file_write_all(fd, bytes, length, path, &err));
    assert_int_equal(close(fd), 0);
    return path;
}

/* Returns whether the file was refused. */
static bool try_damaged(const sample *s, const tstop_text *file, digest sound, int64_t round) {
    uint8_t bytes[LARGEST_SAMPLE];
    uint64_t key = tstop_random_key(0, round, basename(s->path));
    damage(memcpy(bytes, file->bytes, file->length), file->length, key);
    bool is_cut = round % 8 == 0;
    const char *path = write_copy(bytes, is_cut ? key % file->length : file->length);
    digest found, streamed;
    tstop_status status = read_all(s, path, (tstop_batching){0}, &found);
    test_require(status == TSTOP_OK || strstr(err.message, "copy.png"), "%s, round %d: no file is named: %s",
                 s->path, (int)round, err.message);
    if (status != TSTOP_OK) return true;
    /* No checksum covers the names in an archive, or the end of a TFRecord file. */
    if (s->has_checksum && !is_cut && found.features == sound.features)
        test_require(found.values == sound.values, "%s, round %d: damage passed", s->path, (int)round);
    assert_ok(read_all(s, path, (tstop_batching){.window_bytes = SMALL_WINDOW}, &streamed));
    assert_int_equal(streamed.values, found.values);
    return false;
}

static void a_damaged_file_is_read_or_refused_by_name_and_never_passes_its_checksum(void **state) {
    (void)state;
    const char *given = getenv("DAMAGE_ROUNDS"); /* NOLINT(concurrency-mt-unsafe): no thread runs yet. */
    int64_t rounds = given ? strtoll(given, NULL, 10) : USUAL_ROUNDS;
    for (const sample *s = samples; s < samples + TSTOP_COUNT(samples); s++) {
        tstop_text file = {0};
        digest sound;
        size_t refusals = 0;
        assert_ok(tstop_file_read(s->path, LARGEST_SAMPLE, &file, &err));
        assert_ok(read_all(s, s->path, (tstop_batching){0}, &sound));
        for (int64_t round = 0; round < rounds; round++) refusals += try_damaged(s, &file, sound, round);
        assert_true(refusals > 0);
        tstop_text_release(&file);
    }
}

static void seek_everywhere(tstop_dataset *dataset) {
    static const uint64_t extremes[] = {0, 3, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX};
    tstop_batch batch;
    digest ignored;
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    const tstop_cursor sound = tstop_dataset_cursor(dataset);
    for (size_t field = 0; field < sizeof sound / sizeof *extremes; field++) {
        for (size_t i = 0; i < TSTOP_COUNT(extremes); i++) {
            tstop_cursor cursor = sound;
            memcpy((char *)&cursor + field * sizeof *extremes, &extremes[i], sizeof *extremes);
            assert_ok(tstop_dataset_seek(dataset, &(tstop_cursor){.epoch = 1}, &err));
            assert_ok(tstop_dataset_next(dataset, &batch, &err));
            if (tstop_dataset_seek(dataset, &cursor, &err) != TSTOP_OK) continue;
            assert_true(tstop_dataset_batches_left(dataset) >= -1);
            (void)drain(dataset, &ignored);
        }
    }
    assert_ok(tstop_dataset_seek(dataset, &sound, &err));
    assert_ok(drain(dataset, &ignored));
}

static void a_cursor_with_any_field_wrong_leaves_the_dataset_usable(void **state) {
    (void)state;
    for (const sample *s = samples; s < samples + TSTOP_COUNT(samples); s++) {
        if (s->has_checksum) continue;
        for (int shuffle = 0; shuffle < 2; shuffle++) {
            tstop_dataset *dataset;
            tstop_batching batching = {.epochs = 2, .shuffle = shuffle, .window_bytes = SMALL_WINDOW};
            assert_ok(open_as(s, s->path, batching, &dataset));
            seek_everywhere(dataset);
            tstop_dataset_free(dataset);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_damaged_file_is_read_or_refused_by_name_and_never_passes_its_checksum),
        cmocka_unit_test(a_cursor_with_any_field_wrong_leaves_the_dataset_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
