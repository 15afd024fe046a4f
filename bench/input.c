/* The two ends of bench/input.py.
 *
 *     bench_input write FILE RECORDS NAME:LENGTH:LIMIT...    random integers below LIMIT; gzip if FILE ends
 * in .gz bench_input read GLOB ordered|shuffled NAME...         one epoch as int32, in batches of 128 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/dataset.h>
#include <trainstop/tfrecord.h>

#include "base/clock.h"
#include "base/file.h"
#include "engine/random.h"
#include "engine/vector/isa.h"

enum { BATCH_SIZE = 128, MOST_FEATURES = 8, LONGEST_LIST = 4096 };

static tstop_status add_list(tstop_example *example, const char *description, uint64_t seed,
                             tstop_error *err) {
    char name[64], *rest;
    size_t name_length = strcspn(description, ":");
    (void)snprintf(name, sizeof name, "%.*s", (int)name_length, description);
    size_t length = strtoull(description + name_length + (description[name_length] == ':'), &rest, 10);
    uint64_t limit = *rest == ':' ? strtoull(rest + 1, NULL, 10) : 0, key = tstop_random_key(seed, 0, name);
    if (length > LONGEST_LIST || limit == 0)
        return tstop_fail(err, TSTOP_INVALID, "%s is no NAME:LENGTH:LIMIT", description);
    int64_t values[LONGEST_LIST];
    for (size_t i = 0; i < length; i++) values[i] = (int64_t)tstop_random_below(key, i, limit);
    tstop_example_add_ints(example, name, values, length);
    return TSTOP_OK;
}

static tstop_status write_file(const char *path, int64_t records, char **lists, size_t count,
                               tstop_error *err) {
    const char *suffix = strrchr(path, '.');
    tstop_compression compression = suffix && strcmp(suffix, ".gz") == 0 ? TSTOP_GZIP : TSTOP_UNCOMPRESSED;
    tstop_tfrecord_writer *writer = NULL;
    tstop_example *example;
    tstop_status status = tstop_example_new(&example, err);
    if (status == TSTOP_OK) status = tstop_tfrecord_create(path, compression, &writer, err);
    for (int64_t record = 0; record < records && status == TSTOP_OK; record++) {
        tstop_example_clear(example);
        for (size_t i = 0; i < count && status == TSTOP_OK; i++)
            status = add_list(example, lists[i], tstop_random_key(0, record, basename(path)), err);
        if (status == TSTOP_OK) status = tstop_tfrecord_write_example(writer, example, err);
    }
    if (status == TSTOP_OK) status = tstop_tfrecord_finish(writer, err);
    tstop_tfrecord_writer_free(writer);
    tstop_example_free(example);
    return status;
}

/* Of this program alone: getrusage would count what its parent held before the exec. */
static tstop_status peak_kib(long *out, tstop_error *err) {
    tstop_text text = {0};
    tstop_status status = tstop_file_read("/proc/self/status", SIZE_MAX, &text, err);
    const char *line = strstr(tstop_text_string(&text), "VmHWM:");
    *out = line ? strtol(line + strlen("VmHWM:"), NULL, 10) : 0;
    tstop_text_release(&text);
    return status;
}

/* In 32 bits, as the other side adds up a batch. */
TSTOP_VECTORIZED(add_up, (const uint32_t *values, size_t count, int64_t *total), (values, count, total)) {
    uint32_t sum = 0;
    TSTOP_EACH_REDUCING(i, count, reduction(+ : sum)) sum += values[i];
    *total += sum;
}

static tstop_status read_files(const char *glob, bool shuffle, char **names, size_t count, tstop_error *err) {
    tstop_input_feature features[MOST_FEATURES];
    for (size_t i = 0; i < count; i++)
        features[i] = (tstop_input_feature){.name = names[i], .as.dtype = TSTOP_I32};
    tstop_data data = {.files = TSTOP_STRINGS(glob), .features = features, .feature_count = count};
    double start = tstop_clock_now();
    tstop_dataset *dataset;
    TSTOP_TRY(tstop_dataset_open(&data, &(tstop_batching){.batch_size = BATCH_SIZE, .shuffle = shuffle},
                                 &dataset, err));
    size_t records = 0;
    int64_t sum = 0;
    tstop_batch batch;
    tstop_status status;
    while ((status = tstop_dataset_next(dataset, &batch, err)) == TSTOP_OK && batch.rows > 0) {
        records += batch.rows;
        for (size_t i = 0; i < count; i++)
            add_up(batch.tensors[i].data, tstop_shape_count(&batch.tensors[i].type.shape), &sum);
    }
    double seconds = tstop_clock_now() - start;
    tstop_dataset_free(dataset);
    TSTOP_TRY(status);
    long peak;
    TSTOP_TRY(peak_kib(&peak, err));
    if (printf("{\"records\": %zu, \"sum\": %" PRId64 ", \"seconds\": %f, \"peak_kib\": %ld}\n", records, sum,
               seconds, peak) < 0)
        return tstop_fail(err, TSTOP_IO, "cannot print the result");
    return TSTOP_OK;
}

int main(int argc, char **argv) {
    tstop_error err;
    tstop_status status;
    size_t count = argc > 4 ? (size_t)argc - 4 : 0;
    if (count == 0 || count > MOST_FEATURES)
        status = tstop_fail(&err, TSTOP_INVALID, "this is a part of `bench/run input`");
    else if (strcmp(argv[1], "write") == 0)
        status = write_file(argv[2], strtoll(argv[3], NULL, 10), argv + 4, count, &err);
    else
        status = read_files(argv[2], strcmp(argv[3], "shuffled") == 0, argv + 4, count, &err);
    if (status != TSTOP_OK) (void)fprintf(stderr, "%s\n", err.message);
    return status != TSTOP_OK;
}
