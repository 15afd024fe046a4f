/* The safe ways into and out of JSON. jansson alone drops NaN and invalid UTF-8 without a word.
 * Each maker returns a new reference, or NULL when memory runs out and only then. */
#ifndef SERVER_RPC_JSON_H
#define SERVER_RPC_JSON_H

#include <jansson.h>

#include "base/text.h"

/* A number, or "NaN", "Infinity" or "-Infinity". */
json_t *tstop_json_number(double value);
/* The same for a float32, with only the digits that tell it from its neighbours: 0.1f is 0.1. */
json_t *tstop_json_float(float value);
/* Reads what those two wrote, and integers. Anything else gives NaN. */
double tstop_json_to_number(const json_t *value);

/* A string in which invalid UTF-8 has become U+FFFD. NULL gives null. */
json_t *tstop_json_text(const char *text);
json_t *tstop_json_text_bytes(const char *bytes, size_t length);
/* Null for "", which is how a protobuf message says that a string is absent. */
json_t *tstop_json_text_or_null(const char *text);
json_t *tstop_json_texts(const char *const *texts, size_t count);
/* Borrows a member of `object`. NULL if it is missing, or no string. */
const char *tstop_json_get_text(const json_t *object, const char *key);

/* Appends `item`, and takes it over. If memory runs out, it frees `*array` and sets it to NULL, and later
 * calls do nothing, so a loop needs no checks. */
void tstop_json_push(json_t **array, json_t *item);
void tstop_json_put(json_t **object, const char *key, json_t *item); /* The same for an object. */

/* Appends compact JSON, each number with the fewest digits that read back as the same double. */
void tstop_json_write(tstop_text *out, const json_t *value);

#endif
