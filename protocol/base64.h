/* Bytes as JSON carries them. */
#ifndef PROTOCOL_BASE64_H
#define PROTOCOL_BASE64_H

#include <jansson.h>

/* Returns a new string, or NULL when memory runs out or there is a gibibyte or more. */
json_t *tstop_base64_json(const void *bytes, size_t length);

#endif
