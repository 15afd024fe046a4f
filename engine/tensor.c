#include <trainstop/tensor.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/checked.h"
#include "base/nearest.h"
#include "engine/vector/convert.h"

enum { ALIGNMENT = 64 };

static const struct {
    const char *name;
    size_t size;
    char kind;
} dtypes[TSTOP_DTYPE_LIMIT] = {
    [TSTOP_F16] = {"float16", 2, 'f'},   [TSTOP_F32] = {"float32", 4, 'f'}, [TSTOP_F64] = {"float64", 8, 'f'},
    [TSTOP_I8] = {"int8", 1, 'i'},       [TSTOP_I16] = {"int16", 2, 'i'},   [TSTOP_I32] = {"int32", 4, 'i'},
    [TSTOP_I64] = {"int64", 8, 'i'},     [TSTOP_U8] = {"uint8", 1, 'u'},    [TSTOP_U16] = {"uint16", 2, 'u'},
    [TSTOP_U32] = {"uint32", 4, 'u'},    [TSTOP_U64] = {"uint64", 8, 'u'},  [TSTOP_BOOL] = {"bool", 1, 'b'},
    [TSTOP_BF16] = {"bfloat16", 2, 'f'},
};

size_t tstop_dtype_size(tstop_dtype dtype) {
    return (size_t)dtype < TSTOP_DTYPE_LIMIT ? dtypes[dtype].size : 0;
}

const char *tstop_dtype_name(tstop_dtype dtype) {
    return tstop_dtype_size(dtype) ? dtypes[dtype].name : "unknown";
}

char tstop_dtype_kind(tstop_dtype dtype) {
    if (!tstop_dtype_size(dtype)) return 0;
    return dtypes[dtype].kind;
}

bool tstop_dtype_is_float(tstop_dtype dtype) {
    return tstop_dtype_kind(dtype) == 'f';
}

tstop_status tstop_dtype_check_for_graph(tstop_dtype dtype, tstop_error *err) {
    switch (dtype) {
    case TSTOP_F16:
    case TSTOP_BF16:
    case TSTOP_I8:
    case TSTOP_I16:
    case TSTOP_U16:
    case TSTOP_U32:
    case TSTOP_U64:
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "cannot be %s. A graph computes in float32, float64, int32, int64, uint8 or bool",
                          tstop_dtype_name(dtype));
    default: return TSTOP_OK;
    }
}

tstop_status tstop_dtype_parse(const char *name, tstop_dtype *out, tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < TSTOP_DTYPE_LIMIT; i++) {
        if (!dtypes[i].name) continue;
        if (strcmp(dtypes[i].name, name) == 0) {
            *out = (tstop_dtype)i;
            return TSTOP_OK;
        }
        tstop_nearest_offer(&nearest, dtypes[i].name);
    }
    tstop_error_set(err, TSTOP_INVALID, "there is no dtype \"%s\"", name);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_shape_text tstop_shape_format(const tstop_shape *shape) {
    tstop_shape_text out = {"("};
    size_t used = 1;
    for (int i = 0; i < shape->rank && i < TSTOP_MAX_RANK; i++) {
        const char *gap = i ? ", " : "";
        int length =
            shape->dims[i] == TSTOP_ANY
                ? snprintf(out.text + used, sizeof out.text - used, "%s?", gap)
                : snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, gap, shape->dims[i]);
        if (length > 0) used += (size_t)length;
    }
    if (shape->rank == 1) out.text[used++] = ',';
    out.text[used] = ')';
    return out;
}

bool tstop_shape_equal(const tstop_shape *a, const tstop_shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

size_t tstop_shape_count(const tstop_shape *shape) {
    size_t count = 1;
    for (int i = 0; i < shape->rank; i++) count *= (size_t)shape->dims[i];
    return count;
}

tstop_status tstop_type_bytes(const tstop_type *type, size_t *bytes, tstop_error *err) {
    const tstop_shape *shape = &type->shape;
    /* Zero dimensions count as 1 here, so that no stride of an empty tensor overflows either. */
    size_t extent = tstop_dtype_size(type->dtype);
    if (extent == 0) return tstop_fail(err, TSTOP_INVALID, "%d is not a dtype", (int)type->dtype);
    if (shape->rank < 0 || shape->rank > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "a tensor has 0 to %d dimensions, not %d", TSTOP_MAX_RANK,
                          shape->rank);
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] < 0)
            return tstop_fail(err, TSTOP_INVALID, "the shape %s has an unknown or negative dimension",
                              tstop_shape_format(shape).text);
        if (!tstop_size_multiply(extent, tstop_size_max((size_t)shape->dims[i], 1), &extent) ||
            extent > PTRDIFF_MAX / 2)
            return tstop_fail(err, TSTOP_LIMIT, "a tensor of shape %s is too large for any memory",
                              tstop_shape_format(shape).text);
    }
    *bytes = tstop_shape_count(shape) * tstop_dtype_size(type->dtype);
    return TSTOP_OK;
}

/* They spare a large tensor most of its page faults and misses of the TLB. Linux often gives them only to
 * those who ask. */
static void ask_for_huge_pages(void *data, size_t bytes) {
    const size_t page = (size_t)2 << 20, skipped = -(uintptr_t)data % page;
    if (bytes >= skipped + page) /* a refusal costs only speed */
        (void)madvise((char *)data + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

tstop_status tstop_tensor_alloc(const tstop_type *type, tstop_tensor *out, tstop_error *err) {
    tstop_type wanted = *type; /* `type` may lie inside `*out` */
    *out = (tstop_tensor){0};
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(&wanted, &bytes, err));
    if (posix_memalign(&out->data, ALIGNMENT, tstop_size_max(bytes, 1)) != 0)
        return tstop_fail(err, TSTOP_NO_MEMORY, "out of memory for a %s tensor of shape %s (%zu bytes)",
                          tstop_dtype_name(wanted.dtype), tstop_shape_format(&wanted.shape).text, bytes);
    ask_for_huge_pages(out->data, bytes);
    out->type = wanted;
    return TSTOP_OK;
}

void tstop_tensor_release(tstop_tensor *tensor) {
    free(tensor->data);
    *tensor = (tstop_tensor){0};
}

static void *element_at(const tstop_tensor *tensor, size_t position) {
    return (char *)tensor->data + position * tstop_dtype_size(tensor->type.dtype);
}

/* The dtypes of graphs are spared the call, since kernels read labels this way. */
double tstop_tensor_get(const tstop_tensor *tensor, size_t position) {
    switch (tensor->type.dtype) {
    case TSTOP_F32: return ((const float *)tensor->data)[position];
    case TSTOP_F64: return ((const double *)tensor->data)[position];
    case TSTOP_I32: return ((const int32_t *)tensor->data)[position];
    case TSTOP_I64: return (double)((const int64_t *)tensor->data)[position];
    case TSTOP_U8:
    case TSTOP_BOOL: return ((const uint8_t *)tensor->data)[position];
    default: break;
    }
    double value = NAN;
    tstop_convert(TSTOP_F64, &value, tensor->type.dtype, element_at(tensor, position), 1);
    return value;
}

void tstop_tensor_set(const tstop_tensor *tensor, size_t position, double value) {
    if (tensor->type.dtype == TSTOP_F32)
        ((float *)tensor->data)[position] = (float)value;
    else
        tstop_convert(tensor->type.dtype, element_at(tensor, position), TSTOP_F64, &value, 1);
}
