/* Serves records in batches: the order, the cursor, and the batch's memory. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/checked.h"
#include "engine/input/convert.h"
#include "engine/input/records.h"
#include "engine/random.h"

struct tstop_dataset {
    tstop_arena arena; /* owns everything but the tensors' data */
    tstop_batching batching;
    size_t feature_count, record_count;
    tstop_feature_info *features;
    tstop_converter *converters; /* the dataset owns their stored tensors */
    tstop_tensor *batch;         /* allocated for the first batch, with room for the largest */
    int64_t *order;              /* the records of `ordered_epoch`, in the order in which they are served */
    uint64_t ordered_epoch, cursor;
};

static const uint64_t no_epoch = UINT64_MAX;

tstop_status tstop_dataset_new(size_t feature_count, const tstop_batching *batching, tstop_dataset **out,
                               tstop_error *err) {
    *out = NULL;
    if (feature_count == 0) return tstop_fail(err, TSTOP_INVALID, "a dataset needs at least one feature");
    if (batching->batch_size < 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "batch_size cannot be %" PRId64 ". Give a number of records, or 0 for all",
                          batching->batch_size);
    if (batching->epochs < TSTOP_FOR_EVER)
        return tstop_fail(err, TSTOP_INVALID, "epochs cannot be %" PRId64 ". Give a count, or TSTOP_FOR_EVER",
                          batching->epochs);
    tstop_dataset *dataset = calloc(1, sizeof *dataset);
    if (!dataset) return tstop_fail_no_memory(err);
    dataset->batching = *batching;
    if (batching->epochs == 0) dataset->batching.epochs = 1;
    dataset->ordered_epoch = no_epoch;
    dataset->features = tstop_arena_new(&dataset->arena, tstop_feature_info, feature_count);
    dataset->converters = tstop_arena_new(&dataset->arena, tstop_converter, feature_count);
    dataset->batch = tstop_arena_new(&dataset->arena, tstop_tensor, feature_count);
    if (!dataset->features || !dataset->converters || !dataset->batch) {
        tstop_dataset_free(dataset);
        return tstop_fail_no_memory(err);
    }
    *out = dataset;
    return TSTOP_OK;
}

static tstop_status check_feature(const tstop_dataset *dataset, const char *name, const tstop_shape *shape,
                                  tstop_error *err) {
    if (shape->rank == 0 || shape->dims[0] == 0) return tstop_fail(err, TSTOP_INVALID, "it holds no records");
    for (size_t i = 0; i < dataset->feature_count; i++)
        if (strcmp(dataset->features[i].name, name) == 0)
            return tstop_fail(err, TSTOP_INVALID, "another feature has the same name");
    if (dataset->feature_count > 0 && (size_t)shape->dims[0] != dataset->record_count)
        return tstop_fail(err, TSTOP_INVALID,
                          "it holds %" PRId64 " records, but \"%s\" holds %zu. Take both from the same set",
                          shape->dims[0], dataset->features[0].name, dataset->record_count);
    return TSTOP_OK;
}

static tstop_status add_feature(tstop_dataset *dataset, const char *name, const char *file,
                                const tstop_tensor *values, const tstop_conversion *as, tstop_error *err) {
    TSTOP_TRY(check_feature(dataset, name, &values->type.shape, err));
    tstop_converter *converter = &dataset->converters[dataset->feature_count];
    TSTOP_TRY(tstop_converter_init(converter, values, as, err));
    tstop_feature_info info = {.name = tstop_arena_strdup(&dataset->arena, name),
                               .file = file ? tstop_arena_strdup(&dataset->arena, file) : NULL,
                               .type = converter->fed};
    if (!info.name || (file && !info.file)) return tstop_fail_no_memory(err);
    dataset->features[dataset->feature_count++] = info;
    dataset->record_count = (size_t)values->type.shape.dims[0];
    return TSTOP_OK;
}

tstop_status tstop_dataset_add(tstop_dataset *dataset, const char *name, const char *file,
                               tstop_tensor values, const tstop_conversion *as, tstop_error *err) {
    tstop_status status = name ? add_feature(dataset, name, file, &values, as, err)
                               : tstop_fail(err, TSTOP_INVALID, "it has no name");
    if (status != TSTOP_OK) tstop_tensor_release(&values);
    return tstop_context(err, status, "feature \"%s\"%s%s", name ? name : "", file ? " in " : "",
                         file ? file : "");
}

tstop_status tstop_dataset_memory(const tstop_memory_feature *features, size_t count,
                                  const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    tstop_status status = tstop_dataset_new(count, batching, out, err);
    for (size_t i = 0; i < count && status == TSTOP_OK; i++) {
        const tstop_tensor *values = &features[i].values;
        tstop_tensor copy;
        status = tstop_tensor_alloc(&values->type, &copy, err);
        if (status != TSTOP_OK) break;
        size_t bytes = tstop_shape_count(&values->type.shape) * tstop_dtype_size(values->type.dtype);
        if (bytes) memcpy(copy.data, values->data, bytes);
        status = tstop_dataset_add(*out, features[i].name, NULL, copy, &features[i].as, err);
    }
    if (status != TSTOP_OK) {
        tstop_dataset_free(*out);
        *out = NULL;
    }
    return status;
}

void tstop_dataset_free(tstop_dataset *dataset) {
    if (!dataset) return;
    for (size_t i = 0; i < dataset->feature_count; i++) {
        tstop_tensor_release(&dataset->converters[i].stored);
        tstop_tensor_release(&dataset->batch[i]);
    }
    tstop_arena_release(&dataset->arena);
    free(dataset);
}

const tstop_feature_info *tstop_dataset_features(const tstop_dataset *dataset, size_t *count) {
    *count = dataset->feature_count;
    return dataset->features;
}

int64_t tstop_dataset_record_count(const tstop_dataset *dataset) {
    return (int64_t)dataset->record_count;
}

/* Fisher and Yates's shuffle, from a stream of the epoch's own, so that any epoch can be reached at once. */
static tstop_status order_epoch(tstop_dataset *dataset, uint64_t epoch, tstop_error *err) {
    if (!dataset->order) dataset->order = tstop_arena_new(&dataset->arena, int64_t, dataset->record_count);
    if (!dataset->order) return tstop_fail_no_memory(err);
    uint64_t key = tstop_random_key(dataset->batching.seed, (int64_t)epoch, "shuffle");
    for (size_t i = 0; i < dataset->record_count; i++) {
        size_t other = dataset->batching.shuffle ? tstop_random_below(key, i, i + 1) : i;
        dataset->order[i] = dataset->order[other];
        dataset->order[other] = (int64_t)i;
    }
    dataset->ordered_epoch = epoch;
    return TSTOP_OK;
}

static size_t full_batch_rows(const tstop_dataset *dataset) {
    size_t wanted = (size_t)dataset->batching.batch_size;
    return wanted ? tstop_size_min(wanted, dataset->record_count) : dataset->record_count;
}

static tstop_status fill_feature(tstop_dataset *dataset, size_t feature, const int64_t *records, size_t rows,
                                 tstop_error *err) {
    tstop_tensor *batch = &dataset->batch[feature];
    if (!batch->data) {
        tstop_type type = dataset->features[feature].type;
        type.shape.dims[0] = (int64_t)full_batch_rows(dataset);
        TSTOP_TRY(tstop_context(err, tstop_tensor_alloc(&type, batch, err), "a batch of \"%s\"",
                                dataset->features[feature].name));
    }
    batch->type.shape.dims[0] = (int64_t)rows;
    for (size_t row = 0; row < rows; row++)
        tstop_convert_record(&dataset->converters[feature], (size_t)records[row], batch, row);
    return TSTOP_OK;
}

tstop_status tstop_dataset_next(tstop_dataset *dataset, tstop_batch *out, tstop_error *err) {
    *out = (tstop_batch){0};
    if (tstop_dataset_has_ended(dataset)) return TSTOP_OK;
    uint64_t epoch = dataset->cursor / dataset->record_count;
    if (epoch != dataset->ordered_epoch) TSTOP_TRY(order_epoch(dataset, epoch, err));
    size_t position = dataset->cursor % dataset->record_count;
    size_t rows = tstop_size_min(full_batch_rows(dataset), dataset->record_count - position);
    const int64_t *records = dataset->order + position;
    for (size_t i = 0; i < dataset->feature_count; i++)
        TSTOP_TRY(fill_feature(dataset, i, records, rows, err));
    dataset->cursor += rows;
    *out = (tstop_batch){.rows = rows, .tensors = dataset->batch};
    return TSTOP_OK;
}

bool tstop_dataset_has_ended(tstop_dataset *dataset) {
    int64_t epochs = dataset->batching.epochs;
    return epochs != TSTOP_FOR_EVER && dataset->cursor / dataset->record_count >= (uint64_t)epochs;
}

tstop_cursor tstop_dataset_cursor(const tstop_dataset *dataset) {
    return (tstop_cursor){.epoch = dataset->cursor / dataset->record_count,
                          .row = dataset->cursor % dataset->record_count};
}

tstop_status tstop_dataset_seek(tstop_dataset *dataset, const tstop_cursor *cursor, tstop_error *err) {
    (void)err;
    dataset->cursor = cursor->epoch * dataset->record_count + cursor->row;
    return TSTOP_OK;
}

const tstop_batching *tstop_dataset_batching(const tstop_dataset *dataset) {
    return &dataset->batching;
}
