/* What a file format gives the pipeline. A format reads ONE file (or folder), and is a `tstop_data_format`
 * named tstop_format_NAME, with a line in formats.def. The pipeline does the rest: globs, several files,
 * conversion, order and batches. It puts the path before an error of `open`, unless the message has it, and
 * the path and the record's place before any other. */
#ifndef ENGINE_INPUT_SOURCE_H
#define ENGINE_INPUT_SOURCE_H

#include <trainstop/dataset.h>

#include "base/arena.h"
#include "base/text.h"
#include "engine/input/landmarks.h"

typedef struct {
    const char *bytes; /* need not end in a NUL */
    size_t length;
} tstop_byte_string;

/* A stored feature that is to be decoded. */
typedef struct {
    const char *key;
    /* Hints for a format that stores no types. Others ignore them. */
    bool as_text;
    tstop_dtype dtype; /* that it will be fed in */
} tstop_wanted;

/* It and all that it points at outlive the reader. */
typedef struct {
    const char *path;
    const tstop_format_options *options;
    /* With none, the reader is opened to describe the file or count its records, and decodes nothing. A key
     * that the file lacks is no error: it is absent from every record. */
    const tstop_wanted *wanted;
    size_t wanted_count;
    const tstop_stored_feature *first_features; /* of the first file, once it has been described, or NULL */
    tstop_landmarks *landmarks;                 /* for tstop_stream_use_landmarks; may be NULL */
    const tstop_tensor *values;                 /* in place of a path, for the format "memory" */
    bool is_thorough; /* a schemaless format describes all of the file, and not only its first records */
} tstop_source_request;

/* What `open` finds out. It arrives zeroed, and what it points at belongs to the reader. */
typedef struct {
    const tstop_stored_feature *features; /* may be left out when something is wanted */
    size_t feature_count;
    int64_t record_count;       /* only of a format that `is_counted` */
    bool is_compressed;         /* so seeking costs reading up to there */
    uint64_t fingerprint;       /* only of a folder: a hash of the names and sizes in it */
    tstop_strings record_paths; /* only of a folder: the file that each record is */
} tstop_source_layout;

typedef struct {
    /* `read` gets it with `record` set. It sets `offset`, and any `line`, before it can fail. */
    tstop_origin origin;
    const void *bytes; /* borrowed until the next `read` or `seek` */
    size_t length;
    bool
        is_left_out; /* it keeps its number, so that a holdout is the same in every mode, but is not served */
    bool is_end;     /* there are no more records */
} tstop_raw_record;

/* One wanted feature of one record. It arrives zeroed, which means absent. */
typedef struct {
    tstop_dtype dtype; /* any dtype, in this machine's byte order; none for text */
    bool is_text;      /* `data` is an array of tstop_byte_string */
    size_t count;      /* of elements. A dtype with a count of 0 is an empty list */
    const void *data;  /* into the raw record, the scratch or the reader; numbers need no alignment */
} tstop_stored_value;

typedef struct {
    const char *name;
    /* `open` gives the record count, and `seek` needs only `origin->record`. */
    bool is_counted;
    /* Records need not all have the features that `open` describes, nor their lengths. */
    bool is_schemaless;
    /* Decoding costs far more than reading, so it is worth several threads. */
    bool decodes_slowly;

    /* `head` is the first bytes, up to 4096, after any gzip or zlib is undone. It is NULL for a folder. */
    bool (*recognises)(const char *path, const uint8_t *head, size_t length);
    /* The reader stands before the first record. `close` is called on `*reader` even after a failure, unless
     * it is still NULL. */
    tstop_status (*open)(const tstop_source_request *request, void **reader, tstop_source_layout *layout,
                         tstop_error *err);
    tstop_status (*read)(void *reader, tstop_raw_record *record, tstop_error *err);
    /* The next `read` gives that record, whose origin came from any reader of this file. */
    tstop_status (*seek)(void *reader, const tstop_origin *origin, tstop_error *err);
    /* Fills one value for each wanted feature. `scratch` is empty, and keeps its memory from call to call.
     * With `decodes_slowly`, several threads call it at once, on copies of the raw bytes. */
    tstop_status (*decode)(const void *reader, const tstop_raw_record *record, tstop_stored_value *values,
                           tstop_text *scratch, tstop_error *err);
    void (*close)(void *reader);
} tstop_data_format;

#define TSTOP_FORMAT(name) extern const tstop_data_format tstop_format_##name;
#include "engine/input/formats.def"
#undef TSTOP_FORMAT

/* Room for `size` bytes in a scratch, aligned for any number, or NULL. It replaces what the scratch held, so
 * ask once for all of a record. */
static inline void *tstop_scratch_room(tstop_text *scratch, size_t size) {
    tstop_text_truncate(scratch, 0);
    if (scratch->capacity <= size) tstop_text_repeat(scratch, '\0', size ? size : 1);
    return scratch->failed ? NULL : scratch->bytes;
}

/* The format of that name, or with a NULL name the one that recognises `path`. */
TSTOP_MUST_USE tstop_status tstop_data_format_find(const char *name, const char *path,
                                                   const tstop_data_format **out, tstop_error *err);

#endif
