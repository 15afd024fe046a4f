/* <trainstop/dataset.h>: records, served in shuffled batches from a cursor that can be saved.
 *
 *     const tstop_idx_feature features[] = {
 *         {.name = "image", .path = "train-images-idx3-ubyte.gz",
 *          .as = {.dtype = TSTOP_F32, .divide_by = 255}},
 *         {.name = "label", .path = "train-labels-idx1-ubyte.gz"},
 *     };
 *     TSTOP_TRY(tstop_dataset_idx(features, 2, &(tstop_batching){.batch_size = 100}, &dataset, err));
 *
 * A batch depends only on the cursor and the seed. One thread at a time may use a dataset. */
#ifndef TRAINSTOP_DATASET_H
#define TRAINSTOP_DATASET_H

#include <trainstop/tensor.h>

typedef struct tstop_dataset tstop_dataset;

enum { TSTOP_FOR_EVER = -1 };

typedef struct {
    int64_t batch_size; /* 0 for all the records. An epoch's last batch may be shorter */
    int64_t epochs;     /* 0 for one, or TSTOP_FOR_EVER */
    bool shuffle;       /* all the records, anew in each epoch */
    uint64_t seed;
} tstop_batching;

/* How a stored value becomes a fed one. Fields left out change nothing. */
typedef struct {
    tstop_dtype dtype;
    tstop_shape shape; /* of one record, with as many elements as are stored */
    double divide_by;  /* needs a float dtype */
    int64_t one_hot;   /* the number of classes, which becomes the last dimension */
} tstop_conversion;

typedef struct {
    const char *name;
    const char *path; /* an idx file, plain or gzip */
    tstop_conversion as;
} tstop_idx_feature;

/* Reads the files whole. Each must hold the same number of records. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_dataset_idx(const tstop_idx_feature *features, size_t count,
                                              const tstop_batching *batching, tstop_dataset **out,
                                              tstop_error *err);

typedef struct {
    const char *name;
    tstop_tensor values; /* the first dimension counts the records */
    tstop_conversion as;
} tstop_memory_feature;

/* Copies the values. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_dataset_memory(const tstop_memory_feature *features, size_t count,
                                                 const tstop_batching *batching, tstop_dataset **out,
                                                 tstop_error *err);

void tstop_dataset_free(tstop_dataset *dataset); /* Accepts NULL. */

typedef struct {
    const char *name;
    const char *file; /* NULL for values from memory */
    tstop_type type;  /* of a batch, so the first dimension is TSTOP_ANY */
} tstop_feature_info;

/* Borrowed from the dataset. */
const tstop_feature_info *tstop_dataset_features(const tstop_dataset *dataset, size_t *count);
int64_t tstop_dataset_record_count(const tstop_dataset *dataset);

typedef struct {
    size_t rows;                 /* 0 at the end of the input */
    const tstop_tensor *tensors; /* one for each feature */
    const int64_t *records;      /* for each row, its record's number in the files, from 0 */
} tstop_batch;

/* The batch is borrowed until the next call. */
TSTOP_MUST_USE tstop_status tstop_dataset_next(tstop_dataset *dataset, tstop_batch *out, tstop_error *err);
bool tstop_dataset_has_ended(const tstop_dataset *dataset);

/* The number of rows served so far. Seeking to it serves the same batches again. */
uint64_t tstop_dataset_cursor(const tstop_dataset *dataset);
void tstop_dataset_seek(tstop_dataset *dataset, uint64_t cursor);

#endif
