/* <trainstop/dataset.h>: records, served in shuffled batches from a cursor that can be saved.
 *
 *     const tstop_input_feature features[] = {
 *         {.name = "image", .as = {TSTOP_F32, TSTOP_SHAPE(32, 32, 3), .divide_by = 255}},
 *         {.name = "label", .as = {.dtype = TSTOP_I32}, .is_label = true},
 *     };
 *     tstop_data data = {.files = TSTOP_STRINGS("*.tfrecord"), .features = features, .feature_count = 2};
 *     TSTOP_TRY(tstop_dataset_open(&data, &(tstop_batching){.batch_size = 128}, &dataset, err));
 *
 * A batch depends only on the cursor and the seed. One thread at a time may use a dataset. In every struct, a
 * field that is left out asks for the default. */
#ifndef TRAINSTOP_DATASET_H
#define TRAINSTOP_DATASET_H

#include <trainstop/lists.h>
#include <trainstop/tensor.h>

typedef struct tstop_dataset tstop_dataset;

enum { TSTOP_FOR_EVER = -1, TSTOP_DEFAULT_WINDOW_BYTES = 64 << 20 };

typedef struct {
    int64_t batch_size; /* 0 for all the records */
    int64_t epochs;     /* 0 for one, or TSTOP_FOR_EVER */
    bool shuffle;       /* anew in each epoch */
    uint64_t seed;
    bool drop_remainder; /* leaves out an epoch's last batch if it is short */
    /* The share of the records that is set aside. They are chosen by their numbers, not by the seed. */
    double holdout;
    bool serves_holdout;              /* serves that share in place of the rest */
    int64_t shard_count, shard_index; /* serves the records whose number leaves this remainder */
    size_t window_bytes;              /* data up to this size is kept and shuffled whole; more is streamed */
    bool without_prefetch;            /* streams on the caller's thread */
} tstop_batching;

/* What becomes of a word that the vocabulary lacks, and of an absent one that has no default. */
typedef enum {
    TSTOP_UNKNOWN_FAILS,
    TSTOP_UNKNOWN_IS_EXTRA,   /* it gets the id after the last */
    TSTOP_UNKNOWN_IS_IGNORED, /* it gets the id -1, which as one-hot is all zeros */
} tstop_unknown;

enum { TSTOP_EACH_CLASS = -1 };

/* How a stored value becomes a fed one. A list of numbers has one for each element of a record, one for each
 * position in its last dimension, or one for all. */
typedef struct {
    tstop_dtype dtype; /* a value that an integer dtype cannot hold is an error */
    /* Of one record, with as many elements as are stored. Its first dimension may be TSTOP_ANY, which pads to
     * the longest record of each batch. */
    tstop_shape shape;
    double divide_by; /* needs a float dtype */
    /* The number of classes, which becomes the last dimension. TSTOP_EACH_CLASS counts the vocabulary. */
    int64_t one_hot;
    tstop_numbers mean, std;  /* feeds (value / divide_by - mean) / std */
    tstop_numbers defaults;   /* stand in for absent stored values, which are otherwise an error */
    bool pad, truncate;       /* allow a record with fewer, or more, elements than the shape */
    double pad_value;         /* as a stored value, or an id */
    tstop_strings vocabulary; /* each word becomes its position here */
    tstop_unknown unknown;
    const char *default_word; /* stands in for an absent word */
    tstop_dtype raw;          /* reads stored bytes as little-endian numbers of this dtype */
    bool is_scalar;           /* asks for the shape (), which `shape` cannot tell from none */
    tstop_dtype float_type;   /* what floats are fed as if `dtype` is left out */
} tstop_conversion;

typedef struct {
    const char *name;
    const char *key;       /* the stored feature or column; by default `name`, or the only one in `files` */
    tstop_strings columns; /* in place of `key`: several stored features, side by side in one vector */
    tstop_strings files;   /* of this feature alone, in a format that states its count, such as idx or npy */
    tstop_conversion as;
    bool is_label;
} tstop_input_feature;

/* Each format reads its own, and finds out what is left out. */
typedef struct {
    struct {
        char delimiter, decimal_mark;
        const char *encoding;
        const char *dates;               /* "dmy" or "mdy" */
        int64_t header_line;             /* from 1 */
        tstop_strings column_names;      /* for a file that has no header */
        tstop_strings missing;           /* what an absent cell may hold */
        tstop_strings skip_rows_without; /* columns: where one is read and absent, the row is left out */
        bool quotes_are_text;            /* they never enclose a cell, as in GLUE's files */
    } csv;
    struct {
        int64_t height, width, channels;
    } images;
    struct {
        int64_t classes; /* 10 or 100 */
    } cifar;
} tstop_format_options;

typedef struct {
    const char *format;  /* such as "tfrecord" or "csv"; NULL goes by the content of the first file */
    tstop_strings files; /* paths or globs */
    const tstop_input_feature *features; /* with none, all that are stored as numbers or classes */
    size_t feature_count;
    tstop_format_options options;
} tstop_data;

/* Copies what it needs of `data`. The caller frees `*out`, which is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_dataset_open(const tstop_data *data, const tstop_batching *batching,
                                               tstop_dataset **out, tstop_error *err);

typedef struct {
    const char *name;
    tstop_tensor values; /* the first dimension counts the records */
    tstop_conversion as;
    bool is_label;
} tstop_memory_feature;

/* Copies the values. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_dataset_memory(const tstop_memory_feature *features, size_t count,
                                                 const tstop_batching *batching, tstop_dataset **out,
                                                 tstop_error *err);

void tstop_dataset_free(tstop_dataset *dataset); /* Accepts NULL. */

typedef struct {
    const char *name;
    const char *file; /* the first; NULL for values from memory */
    tstop_type type;  /* of a batch, so the first dimension is TSTOP_ANY */
    bool is_label;
    tstop_strings class_names; /* its vocabulary, or the names that the data gives its classes */
} tstop_feature_info;

/* Borrowed from the dataset. */
const tstop_feature_info *tstop_dataset_features(const tstop_dataset *dataset, size_t *count);
/* The records of one epoch, after holdout and sharding. It is -1 until a stream has been counted. */
int64_t tstop_dataset_record_count(const tstop_dataset *dataset);

/* Where a record is stored. With a file for each feature, it is in the first feature's. */
typedef struct {
    int64_t number; /* among the records of all the files, from 0 */
    int64_t record; /* in its file, from 0 */
    int64_t offset; /* of its first byte, after decompression; -1 if it has none */
    int64_t line;   /* from 1; 0 unless the file is text */
    size_t file;    /* for tstop_dataset_file */
} tstop_origin;

/* Borrowed from the dataset. NULL for values from memory. */
const char *tstop_dataset_file(const tstop_dataset *dataset, size_t file);
/* The same, but in a folder it is the file that the record is, such as a picture. Only then is it another
 * pointer. */
const char *tstop_dataset_record_file(const tstop_dataset *dataset, const tstop_origin *origin);
/* Puts the record's file and place before the message of a failure, and returns its status. */
tstop_status tstop_dataset_locate(const tstop_dataset *dataset, const tstop_origin *origin, tstop_error *err);

typedef struct {
    size_t rows;                 /* 0 at the end of the input */
    const tstop_tensor *tensors; /* one for each feature */
    const tstop_origin *origins; /* one for each row */
    size_t left_out; /* rows that were dropped from it. If that was all, `rows` is 0 before the end */
} tstop_batch;

/* The batch is borrowed until the next call. A failure leaves the cursor where it was. */
TSTOP_MUST_USE tstop_status tstop_dataset_next(tstop_dataset *dataset, tstop_batch *out, tstop_error *err);
/* Drops the records with these numbers from the batches that follow. Each batch keeps its other rows, so the
 * cursor moves as before. It copies the numbers, which replace those before. */
TSTOP_MUST_USE tstop_status tstop_dataset_leave_out(tstop_dataset *dataset, const int64_t *numbers,
                                                    size_t count, tstop_error *err);
/* Whether the next batch would be empty. It may read ahead, and leaves any error to tstop_dataset_next. */
bool tstop_dataset_has_ended(tstop_dataset *dataset);
/* It is -1 for an endless dataset, and while the records have not been counted. */
int64_t tstop_dataset_batches_left(const tstop_dataset *dataset);
/* As it was opened, with `epochs` 1 in place of 0. */
const tstop_batching *tstop_dataset_batching(const tstop_dataset *dataset);

/* A place between two batches. A zeroed one is the start of any dataset. */
typedef struct {
    uint64_t epoch, row; /* the epochs that are complete, and the rows served since */
    /* The rest is the dataset's own. */
    uint64_t identity, window, window_row;
    tstop_origin previous;
} tstop_cursor;

tstop_cursor tstop_dataset_cursor(const tstop_dataset *dataset);
/* Serves the batches that followed `cursor` again. The batch size and the epochs may differ. Fails with
 * TSTOP_STATE, and stays where it is, if the cursor is of other data or of another order. */
TSTOP_MUST_USE tstop_status tstop_dataset_seek(tstop_dataset *dataset, const tstop_cursor *cursor,
                                               tstop_error *err);

typedef struct {
    char text[256];
} tstop_cursor_text;

/* One line of ASCII, which starts with its version. */
tstop_cursor_text tstop_cursor_format(const tstop_cursor *cursor);
/* Fails with TSTOP_CORRUPT, or TSTOP_VERSION if a later release wrote it. */
TSTOP_MUST_USE tstop_status tstop_cursor_parse(const char *text, tstop_cursor *out, tstop_error *err);

/* The paths that the patterns match: pattern by pattern, each one's sorted. A path that exists stands for
 * itself, and a pattern that matches nothing is an error. The caller releases `*out`. */
TSTOP_MUST_USE tstop_status tstop_files_expand(tstop_strings patterns, tstop_strings *out, tstop_error *err);
void tstop_files_release(tstop_strings *files);

/* A feature or a column as the files hold it. */
typedef struct {
    const char *name;
    tstop_type type;           /* of one record. Text has no dtype. A length that varies is TSTOP_ANY */
    bool is_text;              /* its elements are strings of bytes */
    tstop_strings class_names; /* of its ids; for text, the vocabulary that it has by default */
} tstop_stored_feature;

typedef struct {
    const char *format;
    tstop_strings files;
    int64_t record_count;
    const tstop_stored_feature *features; /* of the first file */
    size_t feature_count;
} tstop_data_description;

/* Looks at the format, files and options of `data`, and counts the records, which may take reading them all.
 * The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_data_describe(const tstop_data *data, tstop_data_description **out,
                                                tstop_error *err);
void tstop_data_description_free(tstop_data_description *shown); /* Accepts NULL. */

#endif
