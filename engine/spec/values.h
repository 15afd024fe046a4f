/* Takes values out of a document, and says where and why one will not do. */
#ifndef ENGINE_SPEC_VALUES_H
#define ENGINE_SPEC_VALUES_H

#include <trainstop/dataset.h>

#include "engine/spec/document.h"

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

TSTOP_MUST_USE tstop_status tstop_json_real(const tstop_document *document, const tstop_json *json,
                                            double minimum, double *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_json_flag(const tstop_document *document, const tstop_json *json, bool *out,
                                            tstop_error *err);
/* Each takes one value, or a list of them. The items lie in the document's arena. */
TSTOP_MUST_USE tstop_status tstop_json_strings(tstop_document *document, const tstop_json *json,
                                               tstop_strings *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_json_numbers(tstop_document *document, const tstop_json *json,
                                               tstop_numbers *out, tstop_error *err);
/* One of `words`, which end in NULL. `*out` is its position. */
TSTOP_MUST_USE tstop_status tstop_json_choice(const tstop_document *document, const tstop_json *json,
                                              const char *const *words, int *out, tstop_error *err);
/* Fails if `object` has both keys. */
TSTOP_MUST_USE tstop_status tstop_json_exclusive(const tstop_document *document, const tstop_json *object,
                                                 const char *one, const char *other, tstop_error *err);

/* The items of a list, or any other value as the only item. */
const tstop_json *tstop_json_items(const tstop_json *json, size_t *count);
/* `words` end in NULL. */
bool tstop_is_among(const char *word, const char *const *words);
/* Whether the number is whole, and small enough for a double to hold its neighbours too. */
bool tstop_is_whole(double number);

#endif
