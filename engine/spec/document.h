/* A JSON file whose every key and value knows where it stands, which jansson alone does not record. The
 * document owns all that it hands out, and never changes once read. */
#ifndef ENGINE_SPEC_DOCUMENT_H
#define ENGINE_SPEC_DOCUMENT_H

#include <stdint.h>

#include <jansson.h>

#include "base/arena.h"
#include "base/text.h"

typedef struct tstop_json tstop_json;
struct tstop_json {
    const json_t *value;
    const char *key;           /* of a member; the items of a list share the list's */
    size_t key_offset, offset; /* in bytes */
    int line;
    size_t count;
    const tstop_json *children; /* in the file's order */
};

typedef struct {
    const char *path;
    tstop_text text;
    size_t start; /* past a byte order mark */
    json_t *parsed;
    tstop_json root;
    tstop_arena arena;
} tstop_document;

/* Fills a zeroed document. The caller releases it, after a failure too. */
TSTOP_MUST_USE tstop_status tstop_document_read(tstop_document *document, const char *path, tstop_error *err);
void tstop_document_release(tstop_document *document);

/* Puts "FILE:LINE:COLUMN: " before the message. */
void tstop_document_locate(const tstop_document *document, size_t offset, tstop_error *err);
#define tstop_fail_at(document, offset, err, status, ...)                                               \
    (tstop_error_set((err), (status), __VA_ARGS__), tstop_document_locate((document), (offset), (err)), \
     tstop_error_status(err))
/* Where in the file the byte `index` of a string lies, which escapes move. */
size_t tstop_document_string_offset(const tstop_document *document, const tstop_json *string, size_t index);

/* NULL if `object` is NULL or has no such key. */
const tstop_json *tstop_json_member(const tstop_json *object, const char *key);

/* The checks below pass a NULL `json`, which stands for a key that was left out, and leave `*out` alone. */

/* `wanted` completes "KEY must be ...". JSON_REAL stands for any number. */
TSTOP_MUST_USE tstop_status tstop_json_expect(const tstop_document *document, const tstop_json *json,
                                              json_type type, const char *wanted, tstop_error *err);
/* An object that holds no keys but `keys`, which end in NULL. */
TSTOP_MUST_USE tstop_status tstop_json_expect_keys(const tstop_document *document, const tstop_json *json,
                                                   const char *const *keys, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_json_string(const tstop_document *document, const tstop_json *json,
                                              const char **out, tstop_error *err);
/* A whole number of `minimum` or more, however it is written: 1000, 1000.0 or 1e3. */
TSTOP_MUST_USE tstop_status tstop_json_whole(const tstop_document *document, const tstop_json *json,
                                             int64_t minimum, int64_t *out, tstop_error *err);

/* Whether the number is whole, and small enough for a double to hold its neighbours too. */
bool tstop_is_whole(double number);

#endif
