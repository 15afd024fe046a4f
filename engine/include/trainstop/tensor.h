/* <trainstop/tensor.h>: dense row-major arrays, and their types. */
#ifndef TRAINSTOP_TENSOR_H
#define TRAINSTOP_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <trainstop/error.h>

/* The values are ONNX's, and pinned: they cross the wire and lie in files. */
typedef enum {
    TSTOP_NO_DTYPE = 0,
    TSTOP_F32 = 1,
    TSTOP_U8 = 2,
    TSTOP_I8 = 3,
    TSTOP_U16 = 4,
    TSTOP_I16 = 5,
    TSTOP_I32 = 6,
    TSTOP_I64 = 7,
    TSTOP_BOOL = 9, /* one byte, 0 or 1 */
    TSTOP_F16 = 10,
    TSTOP_F64 = 11,
    TSTOP_U32 = 12,
    TSTOP_U64 = 13,
    TSTOP_BF16 = 16,        /* the upper half of a float32 */
    TSTOP_DTYPE_LIMIT = 17, /* the size of a table indexed by dtype */
} tstop_dtype;

/* NumPy's name, such as "float32". */
const char *tstop_dtype_name(tstop_dtype dtype);
/* In bytes. It is 0 for a number that is no dtype. */
size_t tstop_dtype_size(tstop_dtype dtype);
bool tstop_dtype_is_float(tstop_dtype dtype);
/* NumPy's letter: 'b' for bool, 'u' for unsigned, 'i' for signed, 'f' for float. It is 0 for no dtype. */
char tstop_dtype_kind(tstop_dtype dtype);
/* Graphs compute in float32, float64, int32, int64, uint8 and bool. This refuses the others, which only
 * tensors outside a graph may have. */
TSTOP_MUST_USE tstop_status tstop_dtype_check_for_graph(tstop_dtype dtype, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_dtype_parse(const char *name, tstop_dtype *out, tstop_error *err);

enum {
    TSTOP_MAX_RANK = 12,
    TSTOP_ANY = -1, /* in a graph, a dimension that each run's feeds decide, such as the batch */
};

typedef struct {
    int rank;
    int64_t dims[TSTOP_MAX_RANK];
} tstop_shape;

/* TSTOP_SHAPE(TSTOP_ANY, 784) */
#define TSTOP_SHAPE(...) \
    ((tstop_shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#define TSTOP_SCALAR ((tstop_shape){0})

typedef struct {
    char text[TSTOP_MAX_RANK * 22 + 4];
} tstop_shape_text;

/* As NumPy writes it: "(100, 784)", "(10,)", "()". TSTOP_ANY is "?". Use `tstop_shape_format(&s).text`. */
tstop_shape_text tstop_shape_format(const tstop_shape *shape);
bool tstop_shape_equal(const tstop_shape *a, const tstop_shape *b);
/* The number of elements of a shape that tstop_type_bytes accepts. */
size_t tstop_shape_count(const tstop_shape *shape);

typedef struct {
    tstop_dtype dtype;
    tstop_shape shape;
} tstop_type;

/* Checks a type from outside: its dtype, rank and dimensions, and that its size does not overflow. */
TSTOP_MUST_USE tstop_status tstop_type_bytes(const tstop_type *type, size_t *bytes, tstop_error *err);

/* A tensor only points at its data. It owns it only if tstop_tensor_alloc made it. */
typedef struct {
    tstop_type type;
    void *data;
} tstop_tensor;

/* The data is aligned to 64 bytes and not cleared. The caller releases it. */
TSTOP_MUST_USE tstop_status tstop_tensor_alloc(const tstop_type *type, tstop_tensor *out, tstop_error *err);
/* Accepts a zeroed tensor, and leaves one. */
void tstop_tensor_release(tstop_tensor *tensor);
/* The element at a row-major position, of any dtype. */
double tstop_tensor_get(const tstop_tensor *tensor, size_t position);
void tstop_tensor_set(const tstop_tensor *tensor, size_t position, double value);

#endif
