/* One checkpoint file: what it holds, and what is refused. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crc32c.h"
#include "base/file.h"
#include "engine/checkpoint/checkpoint.h"
#include "trainee.h"

static tstop_checkpoint *open_checkpoint(const char *path) {
    tstop_error err;
    tstop_checkpoint *checkpoint;
    assert_ok(tstop_checkpoint_open(path, &checkpoint, &err));
    return checkpoint;
}

static double first_of(const tstop_checkpoint *checkpoint, const char *name) {
    tstop_error err;
    tstop_tensor tensor;
    assert_ok(tstop_checkpoint_read(checkpoint, name, &tensor, &err));
    double value = tstop_tensor_get(&tensor, 0);
    tstop_tensor_release(&tensor);
    return value;
}

/* The file is never to be written again: it stands for what users have on their disks. */
static void a_checkpoint_of_version_1_opens_and_trains_on(void **state) {
    (void)state;
    tstop_error err;
    tstop_checkpoint *checkpoint = open_checkpoint(TEST_SOURCE_DIR "/tests/data/checkpoint");
    const tstop_checkpoint_info *info = tstop_checkpoint_describe(checkpoint);
    assert_int_equal(info->step, 2);
    assert_int_equal(info->seed, 7);
    assert_string_equal(info->cursor, "a \"cursor\"");
    const char *names[] = {"flags", "mask", "w", "train/Adam/steps", "w/Adam", "w/Adam_1", NULL};
    assert_int_equal(tstop_checkpoint_count(checkpoint), 6);
    for (size_t i = 0; names[i]; i++) assert_string_equal(tstop_checkpoint_name(checkpoint, i), names[i]);
    assert_close(first_of(checkpoint, "mask"), -INFINITY, 0);
    assert_close(first_of(checkpoint, "train/Adam/steps"), 2, 0);

    trainee resumed = trainee_new((trainee_options){0}), unbroken = trainee_new((trainee_options){0});
    assert_ok(tstop_checkpoint_restore(checkpoint, resumed.runner, &err));
    trainee_train(&resumed, 1, 1);
    trainee_train(&unbroken, 3, 1);
    assert_close(trainee_weight(&resumed), trainee_weight(&unbroken), 1e-6);
    trainee_free(&resumed);
    trainee_free(&unbroken);
    tstop_checkpoint_free(checkpoint);
}

static void every_flipped_bit_and_every_cut_is_found(void **state) {
    (void)state;
    tstop_error err;
    const char *path = trainee_file(trainee_folder("flips", 1), 1);
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    tstop_checkpoint *checkpoint;
    for (long offset = 0; offset < info.st_size; offset++) {
        trainee_flip(path, offset);
        assert_fails(tstop_checkpoint_open(path, &checkpoint, &err), TSTOP_CORRUPT, path);
        trainee_flip(path, offset);
    }
    tstop_checkpoint_free(open_checkpoint(path));
    assert_int_equal(truncate(path, info.st_size + 1), 0);
    assert_fails(tstop_checkpoint_open(path, &checkpoint, &err), TSTOP_CORRUPT, "past its last tensor");
    for (long size = info.st_size - 1; size >= 0; size -= 7) {
        assert_int_equal(truncate(path, size), 0);
        assert_fails(tstop_checkpoint_open(path, &checkpoint, &err), TSTOP_CORRUPT,
                     size ? "cut off" : "empty");
    }
}

/* Another tool's file has no checksum, so the parser meets whatever it holds. */
static void a_header_with_any_byte_changed_is_refused_or_lies_within_its_file(void **state) {
    (void)state;
    tstop_error err;
    tstop_safetensors file;
    assert_ok(tstop_safetensors_open(trainee_file(TEST_SOURCE_DIR "/tests/data/checkpoint", 2), &file, &err));
    size_t refusals = 0;
    for (size_t at = 0; at < file.header_length; at++) {
        for (const char *byte = "9-"; *byte; byte++) {
            tstop_safetensors changed = {.fd = dup(file.fd),
                                         .size = file.size,
                                         .header = strdup(file.header),
                                         .header_length = file.header_length};
            assert_non_null(changed.header);
            changed.header[at] = *byte;
            bool is_refused = tstop_safetensors_parse(&changed, &err) != TSTOP_OK;
            refusals += is_refused;
            for (const tstop_stored_tensor *t = changed.tensors;
                 !is_refused && t < changed.tensors + changed.count; t++) {
                double values[64];
                size_t count = t->type.dtype ? tstop_shape_count(&t->type.shape) : 0;
                assert_true(t->offset + t->bytes <= file.size && count <= 64);
                assert_ok(tstop_safetensors_read(&changed, t, 0, count, values, &err));
            }
            tstop_safetensors_close(&changed);
        }
    }
    assert_true(refusals > 0);
    tstop_safetensors_close(&file);
}

static void a_later_version_is_refused_and_not_passed_over(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = trainee_folder("later", 1), *path = trainee_file(folder, 1);
    tstop_text file = {0};
    assert_ok(tstop_file_read(path, 1 << 20, &file, &err));
    uint64_t length;
    memcpy(&length, file.bytes, sizeof length);
    char *header = file.bytes + sizeof length, checksum[9];
    strstr(header, "version\":\"1")[strlen("version\":\"")] = '2';
    char *digits = strstr(header, "checksum\": \"") + strlen("checksum\": \""), *rest = digits + 8;
    (void)snprintf(checksum, sizeof checksum, "%08x",
                   tstop_crc32c(0, rest, (size_t)(header + length - rest)));
    memcpy(digits, checksum, 8);
    assert_ok(tstop_file_replace(path, file.bytes, file.length, 0600, &err));
    tstop_text_release(&file);
    tstop_checkpoint *checkpoint;
    assert_fails(tstop_checkpoint_open(folder, &checkpoint, &err), TSTOP_VERSION, "version 2");
}

static void a_path_may_be_a_folder_a_file_or_its_prefix(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = trainee_folder("paths", 10);
    test_write("paths/model.ckpt-011.safetensors", "a file of the user's");
    const char *paths[] = {test_path("paths/model.ckpt-8"), trainee_file(folder, 9), folder};
    for (int i = 0; i < 3; i++) {
        tstop_checkpoint *checkpoint = open_checkpoint(paths[i]);
        assert_int_equal(tstop_checkpoint_describe(checkpoint)->step, 8 + i);
        tstop_checkpoint_free(checkpoint);
    }
    tstop_checkpoint *checkpoint;
    assert_fails(tstop_checkpoint_open(test_path("pahts"), &checkpoint, &err), TSTOP_NOT_FOUND, "\"paths\"?");
    assert_fails(tstop_checkpoint_open(trainee_folder("none", -1), &checkpoint, &err), TSTOP_NOT_FOUND,
                 "Train first");
}

static void an_open_checkpoint_outlasts_its_file(void **state) {
    (void)state;
    tstop_error err;
    const char *path = trainee_file(trainee_folder("deleted", 1), 1);
    tstop_checkpoint *checkpoint = open_checkpoint(path);
    assert_int_equal(unlink(path), 0);
    assert_close(first_of(checkpoint, "w"), 0.75, 1e-6);
    tstop_tensor tensor;
    assert_fails(tstop_checkpoint_read(checkpoint, "flag", &tensor, &err), TSTOP_NOT_FOUND, "\"flags\"?");
    tstop_checkpoint_free(checkpoint);
}

static void a_model_that_does_not_fit_is_left_unchanged(void **state) {
    (void)state;
    tstop_error err;
    tstop_checkpoint *checkpoint = open_checkpoint(trainee_folder("misfit", 1));
    const trainee_options models[] = {{.width = 4}, {.name = "v"}};
    const char *causes[] = {"w is float32 (4,), but float32 (3,) in", "v is not in"};
    for (int i = 0; i < 2; i++) {
        trainee t = trainee_new(models[i]);
        assert_fails(tstop_checkpoint_restore(checkpoint, t.runner, &err), TSTOP_INVALID, causes[i]);
        assert_close(trainee_weight(&t), 1, 0);
        assert_int_equal(tstop_runner_step(t.runner), 0);
        trainee_free(&t);
    }
    tstop_checkpoint_free(checkpoint);
}

static void the_graph_decides_the_optimiser_and_the_learning_rate(void **state) {
    (void)state;
    tstop_error err;
    tstop_checkpoint *checkpoint = open_checkpoint(trainee_folder("changed", 1));
    trainee t = trainee_new((trainee_options){.uses_sgd = true, .learning_rate = 0.75});
    assert_ok(tstop_checkpoint_restore(checkpoint, t.runner, &err));
    trainee_train(&t, 1, 1);
    assert_close(trainee_weight(&t), 0.375, 1e-6); /* 0.75 - 0.75 * (2 * 0.75 / 3) */
    trainee_free(&t);
    tstop_checkpoint_free(checkpoint);
}

static tstop_status open_header(const char *header, size_t data_bytes, tstop_error *err) {
    tstop_text bytes = {0};
    uint64_t length = strlen(header);
    tstop_text_append_bytes(&bytes, &length, sizeof length);
    tstop_text_append(&bytes, header);
    tstop_text_repeat(&bytes, '\0', data_bytes);
    const char *path = test_path("foreign.safetensors");
    tstop_status status = tstop_file_replace(path, bytes.bytes, bytes.length, 0600, err);
    tstop_checkpoint *checkpoint = NULL;
    if (status == TSTOP_OK) status = tstop_checkpoint_open_weights(path, &checkpoint, err);
    tstop_checkpoint_free(checkpoint);
    tstop_text_release(&bytes);
    return status;
}

#define ENTRY(name, dtype, shape, place) \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" place "]}"

static void a_header_that_does_not_describe_its_file_is_refused(void **state) {
    (void)state;
    tstop_error err;
    static const char *const cases[][2] = {
        {"{" ENTRY("a", "F32", "3", "0,8") "}", "not those of F32 (3,)"},
        {"{" ENTRY("a", "F32", "4611686018427387906", "0,8") "}", "not those of F32"},
        {"{" ENTRY("a", "F32", "-2", "0,8") "}", "lacks a valid"},
        {"{" ENTRY("a", "F32", "2", "8,0") "}", "lacks a valid"},
        {"{" ENTRY("a", "F32", "1", "4,8") "}", "a starts at byte"},
        {"{" ENTRY("a", "F32", "2", "0,8") "," ENTRY("b", "F32", "1", "4,8") "}", "b starts at byte"},
        {"{" ENTRY("a", "F32", "1", "0,4") "," ENTRY("a", "F32", "1", "4,8") "}", "duplicate"},
        {"{" ENTRY("a", "F4", "1", "0,9223372036854775807") "}", "cut off"},
        {"{\"a\": 1}", "lacks a valid"},
        {"{\"a\"", "not valid JSON"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(open_header(cases[i][0], 8, &err), TSTOP_CORRUPT, cases[i][1]);
    assert_ok(
        open_header("{" ENTRY("a", "F8_E5M2", "8", "0,8") "," ENTRY("b", "F32", "0", "0,0") "}", 8, &err));
}

static void what_is_mistaken_for_weights_is_named(void **state) {
    (void)state;
    tstop_error err;
    tstop_checkpoint *checkpoint;
    const char *pointer = test_write("lfs.safetensors", "version https://git-lfs.github.com/spec/v1\n");
    assert_fails(tstop_checkpoint_open_weights(pointer, &checkpoint, &err), TSTOP_CORRUPT, "git lfs pull");
    assert_fails(tstop_checkpoint_open_weights(test_write("model.bin", "PK\3\4 and more"), &checkpoint, &err),
                 TSTOP_CORRUPT, "torch.save");
    test_write("bert.ckpt.index", "");
    assert_fails(tstop_checkpoint_open_weights(test_path("bert.ckpt"), &checkpoint, &err), TSTOP_UNSUPPORTED,
                 "TensorFlow");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_checkpoint_of_version_1_opens_and_trains_on),
        cmocka_unit_test(every_flipped_bit_and_every_cut_is_found),
        cmocka_unit_test(a_header_with_any_byte_changed_is_refused_or_lies_within_its_file),
        cmocka_unit_test(a_later_version_is_refused_and_not_passed_over),
        cmocka_unit_test(a_path_may_be_a_folder_a_file_or_its_prefix),
        cmocka_unit_test(an_open_checkpoint_outlasts_its_file),
        cmocka_unit_test(a_model_that_does_not_fit_is_left_unchanged),
        cmocka_unit_test(the_graph_decides_the_optimiser_and_the_learning_rate),
        cmocka_unit_test(a_header_that_does_not_describe_its_file_is_refused),
        cmocka_unit_test(what_is_mistaken_for_weights_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
