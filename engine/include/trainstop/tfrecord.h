/* <trainstop/tfrecord.h>: TensorFlow's files of records, and the tf.Example that a record usually holds.
 * To train on such files, give them to <trainstop/dataset.h>. This writes one:
 *
 *     for (size_t i = 0; i < count && status == TSTOP_OK; i++) {
 *         tstop_example_clear(example);
 *         tstop_example_add_floats(example, "x", rows[i].x, 4);
 *         tstop_example_add_ints(example, "label", &rows[i].label, 1);
 *         status = tstop_tfrecord_write_example(writer, example, &err);
 *     }
 *     if (status == TSTOP_OK) status = tstop_tfrecord_finish(writer, &err);
 *     tstop_tfrecord_writer_free(writer);
 *
 * One thread at a time may use each object. */
#ifndef TRAINSTOP_TFRECORD_H
#define TRAINSTOP_TFRECORD_H

#include <stddef.h>
#include <stdint.h>

#include <trainstop/error.h>

enum { TSTOP_MAX_RECORD_BYTES = 1 << 30 };

typedef enum { TSTOP_UNCOMPRESSED, TSTOP_GZIP, TSTOP_ZLIB } tstop_compression;

typedef struct {
    const void *data;
    size_t length;
} tstop_bytes;

/* ---- tf.Example: named lists of integers, floats or byte strings. It stores no shapes. */

typedef struct tstop_example tstop_example;

/* The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_example_new(tstop_example **out, tstop_error *err);
void tstop_example_free(tstop_example *example); /* Accepts NULL. */
/* Removes every feature and forgets a failure, for the next record. */
void tstop_example_clear(tstop_example *example);

/* Each copies its arguments. The first failure, such as a name given twice, sticks to the example, and
 * encoding or writing it reports that. */
void tstop_example_add_ints(tstop_example *example, const char *name, const int64_t *values, size_t count);
void tstop_example_add_floats(tstop_example *example, const char *name, const float *values, size_t count);
void tstop_example_add_bytes(tstop_example *example, const char *name, const tstop_bytes *values,
                             size_t count);
void tstop_example_add_text(tstop_example *example, const char *name, const char *text);

/* The serialised message, borrowed until the example changes. */
TSTOP_MUST_USE tstop_status tstop_example_encode(tstop_example *example, tstop_bytes *out, tstop_error *err);

/* ---- Writing. Records are buffered. After a failure to write, every later call repeats that error. */

typedef struct tstop_tfrecord_writer tstop_tfrecord_writer;

/* Makes the file, or empties it. The caller frees `*out`, which is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_tfrecord_create(const char *path, tstop_compression compression,
                                                  tstop_tfrecord_writer **out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_tfrecord_write(tstop_tfrecord_writer *writer, const void *bytes,
                                                 size_t length, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_tfrecord_write_example(tstop_tfrecord_writer *writer,
                                                         tstop_example *example, tstop_error *err);
/* Lets other programs read all the records so far. */
TSTOP_MUST_USE tstop_status tstop_tfrecord_flush(tstop_tfrecord_writer *writer, tstop_error *err);
/* Writes what is left and closes the file, which is whole only if this succeeds. */
TSTOP_MUST_USE tstop_status tstop_tfrecord_finish(tstop_tfrecord_writer *writer, tstop_error *err);
/* Accepts NULL. Records that were neither flushed nor finished are lost. */
void tstop_tfrecord_writer_free(tstop_tfrecord_writer *writer);

/* ---- Reading. Compression is told from the content, and both checksums of every record are verified. */

typedef struct tstop_tfrecord_reader tstop_tfrecord_reader;

/* The caller frees `*out`, which is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_tfrecord_open(const char *path, tstop_tfrecord_reader **out,
                                                tstop_error *err);
/* The next record, borrowed until the next call. At the end of the file `out->data` is NULL. An error names
 * the file, the record's number from 0, and its offset. */
TSTOP_MUST_USE tstop_status tstop_tfrecord_read(tstop_tfrecord_reader *reader, tstop_bytes *out,
                                                tstop_error *err);
void tstop_tfrecord_reader_free(tstop_tfrecord_reader *reader); /* Accepts NULL. */

#endif
