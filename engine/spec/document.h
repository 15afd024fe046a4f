/* A JSON file whose every key and value knows where it stands, which jansson alone does not record. The
 * document owns all that it hands out. */
#ifndef ENGINE_SPEC_DOCUMENT_H
#define ENGINE_SPEC_DOCUMENT_H

#include <stdint.h>

#include <jansson.h>

#include "base/arena.h"
#include "base/text.h"

enum { TSTOP_DOCUMENT_MAX_DEPTH = 16 };

typedef struct tstop_json tstop_json;
struct tstop_json {
    const json_t *value;
    const char *key;           /* of a member; the items of a list share the list's */
    size_t key_offset, offset; /* in bytes */
    int line;
    size_t count;
    tstop_json *children; /* in the file's order */
    const char *typed;    /* of a value that an override gave: its text */
};

typedef struct {
    const char *path;
    tstop_text text;
    size_t start; /* past a byte order mark */
    json_t *parsed;
    tstop_json root;
    json_t *patches; /* a list of [label, value]. Each has a place of its own, past the end of the text */
    tstop_arena arena;
} tstop_document;

/* Fills a zeroed document. The caller releases it, after a failure too. */
TSTOP_MUST_USE tstop_status tstop_document_read(tstop_document *document, const char *path, tstop_error *err);
/* The same from text, which errors call `name`. */
TSTOP_MUST_USE tstop_status tstop_document_parse(tstop_document *document, const char *name, const char *text,
                                                 tstop_error *err);
void tstop_document_release(tstop_document *document);

/* Puts `value` at `path`, whose keys are joined by dots, or removes that key if the value is null. It takes
 * over the value, which may be NULL for want of memory. Errors about it will name `label`. Pointers into the
 * tree are stale afterwards. */
TSTOP_MUST_USE tstop_status tstop_document_patch(tstop_document *document, const char *path, json_t *value,
                                                 const char *typed, const char *label, tstop_error *err);
static inline bool tstop_document_is_patch(const tstop_document *document, const tstop_json *json) {
    return json && json->offset > document->text.length;
}

/* Puts "FILE:LINE:COLUMN: " before the message, or the label of a patch. */
void tstop_document_locate(const tstop_document *document, size_t offset, tstop_error *err);
#define tstop_fail_at(document, offset, err, status, ...)                                               \
    (tstop_error_set((err), (status), __VA_ARGS__), tstop_document_locate((document), (offset), (err)), \
     tstop_error_status(err))
/* Yields `status`, and locates the message if that is a failure. */
static inline tstop_status tstop_json_blame(const tstop_document *document, const tstop_json *json,
                                            tstop_status status, tstop_error *err) {
    if (status != TSTOP_OK) tstop_document_locate(document, json->offset, err);
    return status;
}
/* Where in the file the byte `index` of a string lies, which escapes move. */
size_t tstop_document_string_offset(const tstop_document *document, const tstop_json *string, size_t index);

#endif
