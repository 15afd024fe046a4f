#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"
#include "debug/dump/format.h"
#include "sample.h"

static const char *write_first(sample *s, const char *folder, uint64_t limit) {
    tstop_error err;
    tstop_quota *quota = sample_quota(limit);
    assert_ok(sample_write(s, folder, 1, quota, &err));
    tstop_quota_free(quota);
    return sample_path(s, folder, 1);
}

static tstop_status read_last_element(const tstop_view *view, size_t position, tstop_error *err) {
    const tstop_view_tensor *tensor = &view->tensors[position];
    tstop_slice all = tstop_slice_all(&tensor->type.shape);
    double element;
    return tstop_view_read(view, tensor, &all, tstop_slice_count(&all) - 1, 1, &element, err);
}

/* Opens the dump, and reads from one tensor. */
static tstop_status reach(const char *path, size_t position, tstop_error *err) {
    tstop_dump *dump;
    TSTOP_TRY(tstop_dump_open(path, &dump, err));
    tstop_status status = read_last_element(tstop_dump_view(dump), position, err);
    tstop_dump_free(dump);
    return status;
}

static bool is_complete(const char *path) {
    tstop_error err;
    tstop_dump_label label;
    assert_ok(tstop_dump_peek(path, &label, &err));
    bool complete = label.is_complete;
    tstop_dump_label_release(&label);
    return complete;
}

static int64_t draw(uint64_t *seed, int64_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(*seed >> 33) % limit;
}

static tstop_range draw_range(uint64_t *seed, int64_t size) {
    if (size == 0 || draw(seed, 4) == 0) return (tstop_range){0, 1, size};
    static const int64_t steps[] = {1, -1, 2, -3, 70, -90};
    int64_t start = draw(seed, size), step = steps[draw(seed, TSTOP_COUNT(steps))];
    int64_t most = step > 0 ? (size - 1 - start) / step + 1 : start / -step + 1;
    return (tstop_range){start, step, 1 + draw(seed, most)};
}

static void compare_slice(const tstop_view *view, const sample *s, size_t position, uint64_t *seed) {
    static double expected[100000], found[100000];
    const tstop_tensor *original = &s->values[position];
    tstop_slice slice = {.rank = original->type.shape.rank};
    for (int axis = 0; axis < slice.rank; axis++)
        slice.axes[axis] = draw_range(seed, original->type.shape.dims[axis]);
    size_t total = tstop_slice_count(&slice), first = (size_t)draw(seed, (int64_t)total / 2 + 1);
    tstop_error err;
    tstop_slice_copy(original, &slice, first, total - first, expected);
    assert_ok(tstop_view_read(view, &view->tensors[position], &slice, first, total - first, found, &err));
    assert_int_equal(memcmp(expected, found, (total - first) * tstop_dtype_size(original->type.dtype)), 0);
    tstop_summary summary, wanted = tstop_slice_summarize(original, &slice);
    assert_ok(tstop_view_summarize(view, &view->tensors[position], &slice, &summary, &err));
    assert_int_equal(summary.count, wanted.count);
    assert_close(summary.mean, wanted.mean, 1e-12);
}

static void random_slices_are_those_of_the_original(void **state) {
    (void)state;
    const tstop_type types[] = {{TSTOP_F32, TSTOP_SHAPE(100000)}, {TSTOP_F64, TSTOP_SHAPE(7, 5, 300)},
                                {TSTOP_I32, TSTOP_SHAPE(400, 3)}, {TSTOP_BOOL, TSTOP_SHAPE(9, 2)},
                                {TSTOP_F32, TSTOP_SHAPE(3, 0)},   {TSTOP_I64, {0}}};
    sample s;
    sample_init(&s, types, TSTOP_COUNT(types));
    const char *path = write_first(&s, "slices", UINT64_MAX);
    assert_true(is_complete(path));
    tstop_error err;
    tstop_dump *dump;
    assert_ok(tstop_dump_open(path, &dump, &err));
    assert_int_equal(unlink(path), 0); /* as the quota may, under a reader */
    const tstop_view *view = tstop_dump_view(dump);
    assert_int_equal(view->stop->run->number, 7);
    assert_string_equal(view->tensors[2].name, "t2:0");
    assert_close(view->tensors[2].duration, 2, 0);
    uint64_t seed = 1;
    for (size_t i = 0; i < 600; i++) compare_slice(view, &s, i % TSTOP_COUNT(types), &seed);
    tstop_dump_free(dump);
    sample_release(&s);
}

static unsigned long count_bytes_read(void) {
    tstop_error err;
    tstop_text text = {0};
    assert_ok(tstop_file_read("/proc/self/io", 4096, &text, &err));
    unsigned long bytes = strtoul(text.bytes + strlen("rchar:"), NULL, 10);
    tstop_text_release(&text);
    return bytes;
}

static void a_small_slice_of_a_large_tensor_reads_few_bytes(void **state) {
    (void)state;
    if (access("/proc/self/io", R_OK) != 0) skip();
    sample s;
    sample_init(&s, &(tstop_type){TSTOP_F32, TSTOP_SHAPE(500, 1000)}, 1);
    const char *path = write_first(&s, "few", UINT64_MAX);
    unsigned long before = count_bytes_read();
    tstop_error err;
    tstop_dump *dump;
    assert_ok(tstop_dump_open(path, &dump, &err));
    const tstop_view *view = tstop_dump_view(dump);
    float column[5];
    assert_ok(tstop_view_read(view, view->tensors, &(tstop_slice){2, {{0, 100, 5}, {3, 1, 1}}}, 0, 5, column,
                              &err));
    assert_close(column[4], 400003, 0);
    assert_in_range(count_bytes_read() - before, sizeof column, 2000);
    tstop_dump_free(dump);
    sample_release(&s);
}

static void a_file_cut_anywhere_says_where(void **state) {
    (void)state;
    sample s;
    sample_init(&s, &(tstop_type){TSTOP_F32, TSTOP_SHAPE(4)}, 1);
    const char *path = write_first(&s, "cut", UINT64_MAX);
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    for (off_t size = info.st_size - 1; size >= 0; size--) {
        assert_int_equal(truncate(path, size), 0);
        tstop_error err;
        char place[64];
        (void)snprintf(place, sizeof place, "cut off at byte %ld,", (long)size);
        assert_fails(reach(path, 0, &err), TSTOP_CORRUPT, place);
        assert_contains(err.message, path);
    }
    sample_release(&s);
}

static void flip(const char *path, off_t place, unsigned char bits) {
    int fd = open(path, O_RDWR | O_CLOEXEC);
    unsigned char byte = 0;
    assert_int_equal(pread(fd, &byte, 1, place), 1);
    byte ^= bits;
    assert_int_equal(pwrite(fd, &byte, 1, place), 1);
    assert_int_equal(close(fd), 0);
}

static void any_damaged_byte_before_the_values_is_found(void **state) {
    (void)state;
    sample s;
    sample_init(&s, &(tstop_type){TSTOP_F32, TSTOP_SHAPE(4)}, 1);
    const char *path = write_first(&s, "damaged", UINT64_MAX);
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    tstop_error err;
    for (off_t place = 0; place < info.st_size - (off_t)sizeof(float[4]); place++) {
        flip(path, place, 0x84);
        assert_int_not_equal(reach(path, 0, &err), TSTOP_OK);
        assert_contains(err.message, path);
        if (place >= (off_t)sizeof(tstop_dump_header)) assert_contains(err.message, "at byte");
        flip(path, place, 0x84);
    }
    assert_ok(reach(path, 0, &err));
    flip(path, offsetof(tstop_dump_header, version), 3);
    assert_fails(reach(path, 0, &err), TSTOP_VERSION, "format version 2");
    sample_release(&s);
}

static void only_regular_files_are_read(void **state) {
    (void)state;
    tstop_error err;
    assert_fails(reach(test_write("text", "not a dump, but long enough"), 0, &err), TSTOP_CORRUPT,
                 "does not start as");
    assert_int_equal(mkfifo(test_path("pipe"), 0600), 0);
    assert_fails(reach(test_path("pipe"), 0, &err), TSTOP_INVALID, "not a regular file");
    assert_int_equal(symlink(test_path("text"), test_path("link")), 0);
    assert_fails(reach(test_path("link"), 0, &err), TSTOP_DENIED, "is a link");
}

static void small_tensors_then_the_chain_then_variables_are_copied_first(void **state) {
    (void)state;
    const tstop_type types[] = {{TSTOP_F32, TSTOP_SHAPE(20000)},
                                {TSTOP_F32, TSTOP_SHAPE(30000)},
                                {TSTOP_F32, TSTOP_SHAPE(40000)},
                                {TSTOP_F32, TSTOP_SHAPE(10)}};
    sample s;
    sample_init(&s, types, TSTOP_COUNT(types));
    Tstop__Link origin = TSTOP__LINK__INIT, *chain = &origin;
    origin.tensor = (char *)"t2:0";
    s.incident.chain = &chain;
    s.incident.n_chain = 1;
    s.stop.incident = &s.incident;
    s.nodes[1].role = TSTOP__ROLE__ROLE_VARIABLE;
    for (size_t reads = 0; reads < 4; reads++) {
        s.reads_left = reads;
        const char *path = write_first(&s, "order", UINT64_MAX);
        tstop_error err;
        if (reads > 0) assert_ok(reach(path, 4 - reads, &err));
        assert_fails(reach(path, 3 - reads, &err), TSTOP_UNAVAILABLE, "the job had moved on");
        assert_false(is_complete(path));
    }
    sample_release(&s);
}

static void a_tensor_over_the_quota_keeps_its_summary(void **state) {
    (void)state;
    const tstop_type types[] = {{TSTOP_F32, TSTOP_SHAPE(4096)}, {TSTOP_F32, TSTOP_SHAPE(10)}};
    sample s;
    sample_init(&s, types, TSTOP_COUNT(types));
    tstop_error err;
    tstop_dump *dump;
    assert_ok(tstop_dump_open(write_first(&s, "over", 2000), &dump, &err));
    const tstop_view *view = tstop_dump_view(dump);
    assert_close(view->tensors[0].summary.max, 4095, 0);
    assert_fails(read_last_element(view, 0, &err), TSTOP_UNAVAILABLE,
                 "16.0 KiB of values: the quota had no room");
    assert_ok(read_last_element(view, 1, &err));
    tstop_dump_free(dump);

    tstop_quota *tiny = sample_quota(100);
    assert_fails(sample_write(&s, "tiny", 1, tiny, &err), TSTOP_LIMIT, "no room even for its list");
    assert_int_equal(rmdir(test_path("tiny")), 0); /* so nothing was left in it */
    tstop_quota_free(tiny);
    sample_release(&s);
}

static void a_full_disk_keeps_what_fits_and_is_reported(void **state) {
    (void)state;
    const tstop_type types[] = {{TSTOP_F32, TSTOP_SHAPE(4096)}, {TSTOP_F32, TSTOP_SHAPE(10)}};
    sample s;
    sample_init(&s, types, TSTOP_COUNT(types));
    tstop_quota *quota = sample_quota(UINT64_MAX);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2000, usual.rlim_max}), 0);
    tstop_error err;
    tstop_status status = sample_write(&s, "full", 1, quota, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_fails(status, TSTOP_IO, "too little room");
    assert_fails(reach(sample_path(&s, "full", 1), 0, &err), TSTOP_UNAVAILABLE, "the disk was full");
    assert_ok(reach(sample_path(&s, "full", 1), 1, &err));
    tstop_quota_free(quota);
    sample_release(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_slices_are_those_of_the_original),
        cmocka_unit_test(a_small_slice_of_a_large_tensor_reads_few_bytes),
        cmocka_unit_test(a_file_cut_anywhere_says_where),
        cmocka_unit_test(any_damaged_byte_before_the_values_is_found),
        cmocka_unit_test(only_regular_files_are_read),
        cmocka_unit_test(small_tensors_then_the_chain_then_variables_are_copied_first),
        cmocka_unit_test(a_tensor_over_the_quota_keeps_its_summary),
        cmocka_unit_test(a_full_disk_keeps_what_fits_and_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
