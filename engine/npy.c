#include "engine/npy.h"

#include <string.h>

enum { ALIGNMENT = 64, LENGTH_BYTES = 2 };

static const char MAGIC_AND_VERSION[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};

static char byte_order(tstop_dtype dtype) {
    if (tstop_dtype_size(dtype) == 1) return '|';
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
}

tstop_dtype tstop_npy_dtype(tstop_dtype dtype) {
    return dtype == TSTOP_BF16 ? TSTOP_F32 : dtype;
}

void tstop_npy_header(const tstop_type *type, tstop_text *out) {
    size_t start = out->length;
    tstop_text_append_bytes(out, MAGIC_AND_VERSION, sizeof MAGIC_AND_VERSION);
    tstop_text_repeat(out, '\0', LENGTH_BYTES);
    size_t dictionary = out->length;
    tstop_text_format(out, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': %s, }",
                      byte_order(type->dtype), tstop_dtype_kind(type->dtype), tstop_dtype_size(type->dtype),
                      tstop_shape_format(&type->shape).text);
    tstop_text_repeat(out, ' ', ALIGNMENT - 1 - (out->length - start) % ALIGNMENT);
    tstop_text_append(out, "\n");
    if (out->failed) return;
    size_t length = out->length - dictionary; /* TSTOP_MAX_RANK keeps it far below 65,536 */
    const unsigned char little_endian[LENGTH_BYTES] = {length & 0xff, length >> 8 & 0xff};
    memcpy(out->bytes + dictionary - LENGTH_BYTES, little_endian, LENGTH_BYTES);
}
