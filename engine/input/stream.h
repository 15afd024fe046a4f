/* The bytes of a data file, plain or compressed, in bounded memory. One thread at a time may use a stream.
 *
 * Offsets count uncompressed bytes. Only the errors of opening name the file: the caller puts the file and
 * the record before the others. Damage is reported when the reader reaches it, and not while it is read
 * ahead. */
#ifndef ENGINE_INPUT_STREAM_H
#define ENGINE_INPUT_STREAM_H

#include <stdbool.h>

#include <trainstop/tfrecord.h>

#include "engine/input/landmarks.h"

typedef struct tstop_stream tstop_stream;

/* Opens a regular file, and tells gzip (of one member or several) and zlib by their content. The caller
 * closes
 * `*out`, which is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_stream_open(const char *path, tstop_stream **out, tstop_error *err);
/* The same for a member of a zip archive: `length` bytes of the file from `start`, stored or as raw deflate.
 */
TSTOP_MUST_USE tstop_status tstop_stream_open_part(const char *path, uint64_t start, uint64_t length,
                                                   bool is_deflated, tstop_stream **out, tstop_error *err);
void tstop_stream_close(tstop_stream *stream); /* Accepts NULL. */

/* Lets the stream leave landmarks there, and seek from them. It borrows them. Accepts NULL for none. */
void tstop_stream_use_landmarks(tstop_stream *stream, tstop_landmarks *landmarks);

bool tstop_stream_is_compressed(const tstop_stream *stream);
/* What the file or the part takes on the disk. */
uint64_t tstop_stream_stored_size(const tstop_stream *stream);
/* The most that it can hold: its size if plain, or what deflate could make of that. */
uint64_t tstop_stream_size_bound(const tstop_stream *stream);
uint64_t tstop_stream_offset(const tstop_stream *stream);

/* Shows the next bytes without a copy: at least `wanted`, unless the data ends first, and often more. They
 * are borrowed until the next peek, read or seek. Memory grows with the bytes that are there, not with
 * `wanted`. A compressed file's own checksum is verified by a peek that reaches past its end. */
TSTOP_MUST_USE tstop_status tstop_stream_peek(tstop_stream *stream, size_t wanted, tstop_bytes *out,
                                              tstop_error *err);
/* Moves past `length` of the bytes that the last peek showed. They stay borrowed. */
void tstop_stream_advance(tstop_stream *stream, size_t length);
/* Copies exactly `length` bytes, or fails with TSTOP_CORRUPT and says that the data is cut off. */
TSTOP_MUST_USE tstop_status tstop_stream_read(tstop_stream *stream, void *out, size_t length,
                                              tstop_error *err);
/* Free in a plain file. A compressed one is read up to there, from the nearest of the present place, a
 * landmark and the start. An offset past the end is TSTOP_CORRUPT. */
TSTOP_MUST_USE tstop_status tstop_stream_seek(tstop_stream *stream, uint64_t offset, tstop_error *err);

#endif
