/* Serves rows in batches: the cursor, the end of an epoch, and the batch's memory. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/input/record_names.h"
#include "engine/input/serial.h"
#include "engine/input/windows.h"

static _Atomic uint64_t next_serial;

struct tstop_dataset {
    uint64_t serial;
    tstop_input_schema schema;
    tstop_batching batching;
    tstop_windows *windows;
    int64_t record_count;
    tstop_cursor cursor;

    /* Where gathering goes on. The window is NULL until it has been found from the cursor. */
    const tstop_window *window;
    size_t row;

    /* The rows of the next batch, once they are gathered, and the cursor after them. */
    bool is_gathered;
    const uint8_t **parts;
    size_t part_count, part_capacity;
    tstop_rows carried; /* those that came from windows which are gone */
    tstop_cursor after;

    tstop_tensor *tensors;
    size_t *tensor_capacities;
    tstop_origin *origins;
    size_t origin_capacity;

    int64_t *left_out; /* numbers of records, sorted */
    size_t left_out_count, left_out_capacity;
};

static tstop_status check_batching(const tstop_batching *batching, tstop_error *err) {
    if (batching->batch_size < 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "batch_size cannot be %" PRId64 ". Give a number of records, or 0 for all",
                          batching->batch_size);
    if (batching->epochs < TSTOP_FOR_EVER)
        return tstop_fail(err, TSTOP_INVALID, "epochs cannot be %" PRId64 ". Give a count, or TSTOP_FOR_EVER",
                          batching->epochs);
    if (!(batching->holdout >= 0 && batching->holdout < 1))
        return tstop_fail(err, TSTOP_INVALID, "holdout cannot be %g. Give a share below 1, such as 0.2",
                          batching->holdout);
    if (batching->serves_holdout && batching->holdout == 0)
        return tstop_fail(err, TSTOP_INVALID, "there is no holdout to serve. Give its share, such as 0.2");
    if (batching->shard_count < 0 || batching->shard_index < 0 ||
        (batching->shard_index > 0 && batching->shard_index >= batching->shard_count))
        return tstop_fail(err, TSTOP_INVALID,
                          "there is no shard %" PRId64 " of %" PRId64 ". They count from 0",
                          batching->shard_index, batching->shard_count);
    return TSTOP_OK;
}

static tstop_status check_count(const tstop_dataset *dataset, tstop_error *err) {
    const tstop_batching *batching = &dataset->batching;
    const char *file = dataset->schema.sets[0].files.items[0];
    const char *share = batching->serves_holdout    ? " in its holdout"
                        : batching->holdout > 0     ? " outside its holdout"
                        : batching->shard_count > 1 ? " in this shard"
                                                    : "";
    if (dataset->record_count == 0)
        return tstop_fail(err, TSTOP_INVALID, "%s holds no records%s. Give it more data",
                          file ? file : "the input", share);
    if (batching->drop_remainder && dataset->record_count > 0 && dataset->record_count < batching->batch_size)
        return tstop_fail(err, TSTOP_INVALID,
                          "%s holds %" PRId64 " records%s, so drop_remainder leaves no batch of %" PRId64
                          ". Lower batch_size",
                          file ? file : "the input", dataset->record_count, share, batching->batch_size);
    return TSTOP_OK;
}

static tstop_status begin(const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    *out = NULL;
    TSTOP_TRY(check_batching(batching, err));
    tstop_dataset *dataset = *out = calloc(1, sizeof *dataset);
    if (!dataset) return tstop_fail_no_memory(err);
    dataset->serial = next_serial++;
    dataset->batching = *batching;
    if (batching->epochs == 0) dataset->batching.epochs = 1;
    if (batching->shard_count == 0) dataset->batching.shard_count = 1;
    if (batching->window_bytes == 0) dataset->batching.window_bytes = TSTOP_DEFAULT_WINDOW_BYTES;
    return TSTOP_OK;
}

static tstop_status start(tstop_dataset *dataset, tstop_error *err) {
    tstop_input_schema *schema = &dataset->schema;
    dataset->tensor_capacities = tstop_arena_new(&schema->arena, size_t, schema->feature_count);
    dataset->tensors = tstop_arena_new(&schema->arena, tstop_tensor, schema->feature_count);
    if (!dataset->tensors || !dataset->tensor_capacities) return tstop_fail_no_memory(err);
    /* The lanes of a shuffle read in runs too short to gain by it. */
    schema->landmarks.inflates_ahead = !dataset->batching.without_prefetch && !dataset->batching.shuffle;
    TSTOP_TRY(tstop_windows_new(schema, &dataset->batching, &dataset->windows, err));
    dataset->record_count = tstop_windows_record_count(dataset->windows);
    dataset->cursor.identity = tstop_windows_identity(dataset->windows);
    return check_count(dataset, err);
}

static tstop_status finish(tstop_status status, tstop_dataset **out, tstop_error *err) {
    if (status == TSTOP_OK) status = start(*out, err);
    if (status == TSTOP_OK) return TSTOP_OK;
    tstop_dataset_free(*out);
    *out = NULL;
    return status;
}

tstop_status tstop_dataset_open(const tstop_data *data, const tstop_batching *batching, tstop_dataset **out,
                                tstop_error *err) {
    TSTOP_TRY(begin(batching, out, err));
    return finish(tstop_input_schema_open(&(*out)->schema, data, err), out, err);
}

tstop_status tstop_dataset_memory(const tstop_memory_feature *features, size_t count,
                                  const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    TSTOP_TRY(begin(batching, out, err));
    (*out)->batching.window_bytes = SIZE_MAX; /* the one window is the copy */
    return finish(tstop_input_schema_of_memory(&(*out)->schema, features, count, err), out, err);
}

void tstop_dataset_free(tstop_dataset *dataset) {
    if (!dataset) return;
    tstop_windows_free(dataset->windows);
    for (size_t i = 0; i < dataset->schema.feature_count && dataset->tensors; i++)
        tstop_tensor_release(&dataset->tensors[i]);
    tstop_input_schema_release(&dataset->schema);
    tstop_rows_release(&dataset->carried);
    free((void *)dataset->parts);
    free(dataset->origins);
    free(dataset->left_out);
    free(dataset);
}

const tstop_feature_info *tstop_dataset_features(const tstop_dataset *dataset, size_t *count) {
    *count = dataset->schema.feature_count;
    return dataset->schema.features;
}

uint64_t tstop_dataset_next_serial(void) {
    return next_serial;
}

uint64_t tstop_dataset_serial(const tstop_dataset *dataset) {
    return dataset->serial;
}

int64_t tstop_dataset_record_count(const tstop_dataset *dataset) {
    return dataset->record_count;
}

static int64_t batches_of(const tstop_batching *batching, int64_t rows) {
    if (rows <= 0 || batching->batch_size == 0) return rows > 0;
    return rows / batching->batch_size + (!batching->drop_remainder && rows % batching->batch_size != 0);
}

int64_t tstop_dataset_batches_left(const tstop_dataset *dataset) {
    const tstop_batching *batching = tstop_dataset_batching(dataset);
    if (batching->epochs == TSTOP_FOR_EVER || dataset->record_count < 0) return -1;
    if (dataset->cursor.epoch >= (uint64_t)batching->epochs) return 0;
    int64_t later_epochs = batching->epochs - (int64_t)dataset->cursor.epoch - 1, left;
    int64_t in_this_epoch = batches_of(batching, dataset->record_count - (int64_t)dataset->cursor.row);
    bool overflows =
        __builtin_mul_overflow(later_epochs, batches_of(batching, dataset->record_count), &left) ||
        __builtin_add_overflow(left, in_this_epoch, &left);
    return overflows ? INT64_MAX : left;
}

const tstop_file_set *tstop_dataset_origin_files(const tstop_dataset *dataset) {
    return &dataset->schema.sets[0];
}

const char *tstop_dataset_file(const tstop_dataset *dataset, size_t file) {
    const tstop_strings *files = &dataset->schema.sets[0].files;
    return file < files->count ? files->items[file] : NULL;
}

const char *tstop_dataset_record_file(const tstop_dataset *dataset, const tstop_origin *origin) {
    const char *path = tstop_dataset_file(dataset, origin->file);
    const tstop_strings *paths = dataset->schema.sets[0].record_paths;
    bool is_in_folder = path && paths && (uint64_t)origin->record < paths[origin->file].count;
    return is_in_folder ? paths[origin->file].items[origin->record] : path;
}

tstop_status tstop_dataset_locate(const tstop_dataset *dataset, const tstop_origin *origin,
                                  tstop_error *err) {
    const char *own_file = tstop_dataset_record_file(dataset, origin);
    if (own_file == tstop_dataset_file(dataset, origin->file))
        return tstop_file_set_locate(&dataset->schema.sets[0], origin, err);
    tstop_error_prefix(err, "%s", own_file);
    return tstop_error_status(err);
}

const tstop_batching *tstop_dataset_batching(const tstop_dataset *dataset) {
    return &dataset->batching;
}

static size_t next_in_window(tstop_dataset *dataset) {
    size_t row = dataset->row++;
    return dataset->batching.shuffle ? dataset->window->order[row] : row;
}

/* Gathers up to a batch of rows from one epoch. It stops where the next row is at hand, or the epoch has
 * ended, so that the cursor is the same wherever the windows were cut. */
static tstop_status gather_rows(tstop_dataset *dataset, bool *ends_epoch, tstop_error *err) {
    size_t wanted = dataset->batching.batch_size ? (size_t)dataset->batching.batch_size : SIZE_MAX;
    tstop_rows *carried = &dataset->carried;
    tstop_rows_clear(carried);
    const tstop_window *window = dataset->window;
    size_t left = window->rows.count - dataset->row;
    while (left <= wanted - carried->count && !window->is_last && window->error.status == TSTOP_OK) {
        while (dataset->row < window->rows.count)
            TSTOP_TRY(tstop_rows_copy(carried, &window->rows, next_in_window(dataset), err));
        window = dataset->window = tstop_windows_advance(dataset->windows);
        dataset->row = 0;
        left = window->rows.count;
    }
    if (left < wanted - carried->count && window->error.status != TSTOP_OK) {
        *err = window->error;
        return tstop_error_status(err);
    }
    *ends_epoch = left <= wanted - carried->count && window->error.status == TSTOP_OK;
    dataset->part_count = carried->count + tstop_size_min(left, wanted - carried->count);
    TSTOP_TRY(tstop_reserve(dataset->parts, dataset->part_capacity, dataset->part_count, err));
    for (size_t i = 0; i < dataset->part_count; i++)
        dataset->parts[i] =
            i < carried->count ? tstop_row(carried, i) : tstop_row(&window->rows, next_in_window(dataset));
    return TSTOP_OK;
}

static tstop_status reach_window(tstop_dataset *dataset, const tstop_cursor *cursor, tstop_error *err) {
    if (!dataset->window) {
        dataset->window = tstop_windows_find(dataset->windows, cursor, &dataset->row);
    } else if (dataset->window->epoch != cursor->epoch) {
        dataset->window = tstop_windows_advance(dataset->windows);
        dataset->row = 0;
    }
    if (dataset->row <= dataset->window->rows.count) return TSTOP_OK;
    if (dataset->window->error.status == TSTOP_OK)
        return tstop_fail(err, TSTOP_CORRUPT, "the input cursor lies outside its window");
    *err = dataset->window->error;
    return tstop_error_status(err);
}

static tstop_status gather_batch(tstop_dataset *dataset, tstop_error *err) {
    const tstop_batching *batching = &dataset->batching;
    tstop_cursor *at = &dataset->after;
    *at = dataset->cursor;
    dataset->part_count = 0;
    while (dataset->part_count == 0 &&
           (batching->epochs == TSTOP_FOR_EVER || at->epoch < (uint64_t)batching->epochs)) {
        bool ends_epoch;
        TSTOP_TRY(reach_window(dataset, at, err));
        TSTOP_TRY(gather_rows(dataset, &ends_epoch, err));
        at->row += dataset->part_count;
        if (!ends_epoch) {
            at->window = dataset->window->index;
            at->window_row = batching->shuffle ? dataset->row : 0;
            memcpy(&at->previous, dataset->parts[dataset->part_count - 1], sizeof at->previous);
            continue;
        }
        dataset->record_count = (int64_t)at->row;
        TSTOP_TRY(check_count(dataset, err));
        *at = (tstop_cursor){.epoch = at->epoch + 1, .identity = at->identity};
        if (batching->drop_remainder && dataset->part_count < (size_t)batching->batch_size)
            dataset->part_count = 0;
    }
    return TSTOP_OK;
}

static tstop_status gather(tstop_dataset *dataset, tstop_error *err) {
    tstop_status status = dataset->is_gathered ? TSTOP_OK : gather_batch(dataset, err);
    dataset->is_gathered = status == TSTOP_OK;
    if (status != TSTOP_OK) dataset->window = NULL;
    return status;
}

static int compare_numbers(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

tstop_status tstop_dataset_leave_out(tstop_dataset *dataset, const int64_t *numbers, size_t count,
                                     tstop_error *err) {
    TSTOP_TRY(tstop_reserve(dataset->left_out, dataset->left_out_capacity, count, err));
    dataset->left_out_count = count;
    if (count == 0) return TSTOP_OK;
    memcpy(dataset->left_out, numbers, count * sizeof *numbers);
    qsort(dataset->left_out, count, sizeof *numbers, compare_numbers);
    return TSTOP_OK;
}

/* Returns how many rows it took out of the gathered batch. */
static size_t drop_left_out(tstop_dataset *dataset) {
    if (dataset->left_out_count == 0) return 0;
    size_t gathered = dataset->part_count;
    dataset->part_count = 0;
    for (size_t i = 0; i < gathered; i++) {
        tstop_origin origin;
        memcpy(&origin, dataset->parts[i], sizeof origin);
        if (!bsearch(&origin.number, dataset->left_out, dataset->left_out_count, sizeof origin.number,
                     compare_numbers))
            dataset->parts[dataset->part_count++] = dataset->parts[i];
    }
    return gathered - dataset->part_count;
}

static tstop_status feed(tstop_dataset *dataset, tstop_error *err) {
    const tstop_input_schema *schema = &dataset->schema;
    TSTOP_TRY(tstop_reserve(dataset->origins, dataset->origin_capacity, dataset->part_count, err));
    for (size_t i = 0; i < dataset->part_count; i++) {
        memcpy(&dataset->origins[i], dataset->parts[i], sizeof(tstop_origin));
        dataset->parts[i] += sizeof(tstop_origin);
    }
    for (size_t i = 0; i < schema->feature_count; i++)
        TSTOP_TRY(tstop_context(err,
                                tstop_convert_feed(&schema->bindings[i].converter, dataset->parts,
                                                   dataset->part_count, &dataset->tensors[i],
                                                   &dataset->tensor_capacities[i], err),
                                "a batch of \"%s\"", schema->features[i].name));
    return TSTOP_OK;
}

tstop_status tstop_dataset_next(tstop_dataset *dataset, tstop_batch *out, tstop_error *err) {
    *out = (tstop_batch){0};
    TSTOP_TRY(gather(dataset, err));
    dataset->is_gathered = false;
    size_t left_out = drop_left_out(dataset);
    if (dataset->part_count > 0 && feed(dataset, err) != TSTOP_OK) {
        dataset->window = NULL;
        return tstop_error_status(err);
    }
    dataset->cursor = dataset->after;
    *out = (tstop_batch){dataset->part_count, dataset->tensors, dataset->origins, left_out};
    return TSTOP_OK;
}

bool tstop_dataset_has_ended(tstop_dataset *dataset) {
    tstop_error met_again;
    return gather(dataset, &met_again) == TSTOP_OK && dataset->part_count == 0;
}

tstop_cursor tstop_dataset_cursor(const tstop_dataset *dataset) {
    return dataset->cursor;
}

tstop_status tstop_dataset_seek(tstop_dataset *dataset, const tstop_cursor *cursor, tstop_error *err) {
    uint64_t identity = dataset->cursor.identity;
    bool fits_any = cursor->row == 0 && (cursor->identity == 0 || cursor->epoch == 0);
    if (!fits_any && cursor->identity != identity)
        return tstop_fail(err, TSTOP_STATE,
                          "the input cursor is of other data: the files, the seed, the shuffling, the "
                          "holdout or the shard has changed");
    if (!tstop_windows_hold(dataset->windows, cursor))
        return tstop_fail(err, TSTOP_CORRUPT, "the input cursor lies outside the data");
    dataset->cursor = cursor->row ? *cursor : (tstop_cursor){.epoch = cursor->epoch, .identity = identity};
    dataset->window = NULL;
    dataset->is_gathered = false;
    return TSTOP_OK;
}
