#include "protocol/base64.h"

#include <limits.h>
#include <openssl/evp.h>
#include <stdlib.h>

json_t *tstop_base64_json(const void *bytes, size_t length) {
    unsigned char *text = length <= INT_MAX / 2 ? malloc((length + 2) / 3 * 4 + 1) : NULL;
    if (!text) return NULL;
    size_t written = (size_t)EVP_EncodeBlock(text, bytes, (int)length);
    json_t *json = json_stringn_nocheck((const char *)text, written);
    free(text);
    return json;
}
