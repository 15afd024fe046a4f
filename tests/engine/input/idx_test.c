#include <trainstop/dataset.h>

#include "base/file.h"
#include "support/test.h"

#define LABELS "/usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz"

static tstop_error err;

static tstop_status open_path(const char *path, tstop_dataset **out) {
    return tstop_dataset_open(&(tstop_data){.format = "idx", .files = {&path, 1}}, &(tstop_batching){0}, out,
                              &err);
}

static tstop_status open_bytes(const void *bytes, size_t length, tstop_dataset **out) {
    const char *path = test_path("data.idx");
    assert_ok(tstop_file_replace(path, bytes, length, 0600, &err));
    return open_path(path, out);
}

static void the_fashion_mnist_test_set_has_a_thousand_of_each_class(void **state) {
    (void)state;
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(open_path(LABELS, &dataset));
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    size_t counts[256] = {0};
    for (size_t i = 0; i < batch.rows; i++) counts[((const uint8_t *)batch.tensors[0].data)[i]]++;
    assert_int_equal(batch.rows, 10000);
    for (size_t label = 0; label < 10; label++) assert_int_equal(counts[label], 1000);
    tstop_dataset_free(dataset);
}

static void a_plain_file_of_big_endian_floats_is_read(void **state) {
    (void)state;
    const uint8_t file[] = {0, 0, 0x0D, 1, 0, 0, 0, 2, 0x3F, 0xC0, 0, 0, 0xC1, 0x20, 0, 0};
    tstop_dataset *dataset;
    tstop_batch batch;
    assert_ok(open_bytes(file, sizeof file, &dataset));
    assert_ok(tstop_dataset_next(dataset, &batch, &err));
    assert_close(tstop_tensor_get(&batch.tensors[0], 0), 1.5, 0);
    assert_close(tstop_tensor_get(&batch.tensors[0], 1), -10, 0);
    tstop_dataset_free(dataset);
}

static void a_gzip_file_cut_anywhere_or_damaged_is_refused(void **state) {
    (void)state;
    tstop_text file = {0};
    tstop_dataset *dataset;
    assert_ok(tstop_file_read(LABELS, 1 << 20, &file, &err));
    const size_t lengths[] = {0, 1, 5, 40, file.length / 2, file.length - 8, file.length - 1};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        assert_fails(open_bytes(file.bytes, lengths[i], &dataset), TSTOP_CORRUPT, "is cut off");
    file.bytes[file.length - 6] ^= 1;
    assert_fails(open_bytes(file.bytes, file.length, &dataset), TSTOP_CORRUPT, "is damaged");
    tstop_text_release(&file);
}

static void other_bad_files_are_named_with_their_fault(void **state) {
    (void)state;
    tstop_dataset *dataset;
    assert_fails(open_path(test_path("absent.gz"), &dataset), TSTOP_NOT_FOUND, "absent.gz: No such file");
    assert_fails(open_path(test_path(""), &dataset), TSTOP_INVALID, "is not a file");
    assert_fails(open_bytes("<html>", 6, &dataset), TSTOP_CORRUPT, "not an idx file: it starts with 3c 68");
    assert_fails(open_bytes("\0\0\x0A\1", 4, &dataset), TSTOP_UNSUPPORTED, "idx type 0a");
    assert_fails(open_bytes("\0\0\x08\1\0\0\0\3ab", 10, &dataset), TSTOP_CORRUPT,
                 "its 10 bytes cannot hold the shape (3,)");
    assert_fails(open_bytes("\0\0\x08\1\0\0\0\1ab", 10, &dataset), TSTOP_CORRUPT, "goes on past the 9 bytes");
    assert_fails(open_bytes("\0\0\x08\1\0\0\0\0", 8, &dataset), TSTOP_INVALID, "holds no records");
    assert_fails(open_bytes("\0\0\x08\2\xFF\xFF\xFF\xFF\0\0\1\0", 12, &dataset), TSTOP_CORRUPT,
                 "cannot hold the shape (4294967295, 256)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fashion_mnist_test_set_has_a_thousand_of_each_class),
        cmocka_unit_test(a_plain_file_of_big_endian_floats_is_read),
        cmocka_unit_test(a_gzip_file_cut_anywhere_or_damaged_is_refused),
        cmocka_unit_test(other_bad_files_are_named_with_their_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
