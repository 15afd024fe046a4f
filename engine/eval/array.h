/* What operators and functions are written with.
 *
 * The evaluation owns all memory, so none of them frees any: when a node of the tree is done, whatever its
 * result does not point into is freed. An array may share its data with another, so write only to one that
 * you have just allocated. Failures go to `eval->err`. An output may be the same object as an input. */
#ifndef ENGINE_EVAL_ARRAY_H
#define ENGINE_EVAL_ARRAY_H

#include "engine/eval/eval.h"
#include "engine/strided.h"

/* How many elements a loop handles at a time, in buffers on its stack. */
enum { TSTOP_EVAL_CHUNK = 512 };

#define tstop_eval_fail(eval, status, ...) tstop_fail((eval)->err, (status), __VA_ARGS__)
#define tstop_eval_too_many_axes(eval) \
    tstop_eval_fail((eval), TSTOP_LIMIT, "the result may have %d axes at most", TSTOP_MAX_RANK)

/* The budget. */

/* Counts work, in elements, and fails once time is up. It is cheap: call it in every long loop. */
TSTOP_MUST_USE tstop_status tstop_eval_tick(tstop_eval *eval, size_t work);
/* Not cleared. Returns NULL after it has set the error, whose status is tstop_error_status(eval->err). */
TSTOP_MUST_USE void *tstop_eval_alloc(tstop_eval *eval, size_t count, size_t size);
/* Not cleared. It checks the shape, whatever it holds. */
TSTOP_MUST_USE tstop_status tstop_eval_new(tstop_eval *eval, tstop_dtype dtype, const tstop_shape *shape,
                                           tstop_tensor *out);

/* Values. */

static inline tstop_eval_value tstop_eval_of_array(tstop_tensor array) {
    return TSTOP_EVAL_OF(ARRAY, .array = array);
}
static inline bool tstop_eval_is_given(const tstop_eval_value *value) {
    return value->kind != TSTOP_EVAL_ABSENT && value->kind != TSTOP_EVAL_NONE;
}
static inline bool tstop_eval_is_number(const tstop_eval_value *value) {
    return value->kind >= TSTOP_EVAL_BOOL && value->kind <= TSTOP_EVAL_FLOAT;
}
static inline bool tstop_eval_is_sequence(const tstop_eval_value *value) {
    return value->kind == TSTOP_EVAL_TUPLE || value->kind == TSTOP_EVAL_LIST;
}
/* For messages: "a string", "an array". */
const char *tstop_eval_describe(const tstop_eval_value *value);
/* Copies `items`. */
TSTOP_MUST_USE tstop_status tstop_eval_tuple(tstop_eval *eval, const tstop_eval_value *items, size_t count,
                                             tstop_eval_value *out);
/* One element, as Python's number. */
TSTOP_MUST_USE tstop_status tstop_eval_item(tstop_eval *eval, const tstop_tensor *array, size_t position,
                                            tstop_eval_value *out);

/* Each of these two takes a number or an array without axes. The first refuses floats. */
TSTOP_MUST_USE tstop_status tstop_eval_as_integer(tstop_eval *eval, const tstop_eval_value *value,
                                                  int64_t *out);
TSTOP_MUST_USE tstop_status tstop_eval_as_real(tstop_eval *eval, const tstop_eval_value *value, double *out);
/* From np.float32, float or "float32". */
TSTOP_MUST_USE tstop_status tstop_eval_as_dtype(tstop_eval *eval, const tstop_eval_value *value,
                                                tstop_dtype *out);
/* From an integer or a sequence of them, which may be negative. */
TSTOP_MUST_USE tstop_status tstop_eval_as_shape(tstop_eval *eval, const tstop_eval_value *value,
                                                tstop_shape *out);
/* A negative axis counts from the end. */
TSTOP_MUST_USE tstop_status tstop_eval_as_axis(tstop_eval *eval, const tstop_eval_value *value, int rank,
                                               int *out);
/* A bit for each axis: of an integer, of a tuple, or all of them if `value` is not given. */
TSTOP_MUST_USE tstop_status tstop_eval_as_axes(tstop_eval *eval, const tstop_eval_value *value, int rank,
                                               unsigned *out);
/* The type that tstop_eval_as_array would give, without reading or allocating. */
TSTOP_MUST_USE tstop_status tstop_eval_type_of(tstop_eval *eval, const tstop_eval_value *value,
                                               tstop_type *out);
/* np.asarray(value, dtype), which refuses a Python number that does not fit. TSTOP_NO_DTYPE keeps its own. */
TSTOP_MUST_USE tstop_status tstop_eval_as_array_of(tstop_eval *eval, const tstop_eval_value *value,
                                                   tstop_dtype dtype, tstop_tensor *out);

/* Dtypes. */

/* np.promote_types. TSTOP_NO_DTYPE gives way to the other. */
tstop_dtype tstop_eval_promote(tstop_dtype a, tstop_dtype b);
/* np.result_type, in which Python's numbers give way to arrays. */
TSTOP_MUST_USE tstop_status tstop_eval_result_type(tstop_eval *eval, const tstop_eval_value *values,
                                                   size_t count, tstop_dtype *out);
/* What to compute in, which holds every value of `dtype`: TSTOP_F64, TSTOP_I64, or for itself TSTOP_U64. */
tstop_dtype tstop_eval_wide(tstop_dtype dtype);

/* Arrays. */

/* astype. It shares the data if the dtype is the same. */
TSTOP_MUST_USE tstop_status tstop_eval_cast(tstop_eval *eval, const tstop_tensor *array, tstop_dtype dtype,
                                            tstop_tensor *out);
/* Adds a last axis. */
TSTOP_MUST_USE tstop_status tstop_eval_add_axis(tstop_eval *eval, tstop_shape *shape, int64_t size);
/* Widens `shape` to what it and `other` broadcast to. */
TSTOP_MUST_USE tstop_status tstop_eval_broadcast(tstop_eval *eval, tstop_shape *shape,
                                                 const tstop_shape *other);
/* What a walk visits, as an array of `shape`: a slice, a flip, a broadcast. It may share the data. */
TSTOP_MUST_USE tstop_status tstop_eval_gather(tstop_eval *eval, const tstop_tensor *array,
                                              const tstop_strided *walk, const tstop_shape *shape,
                                              tstop_tensor *out);
/* `order` is a permutation of the axes, or NULL to reverse them. */
TSTOP_MUST_USE tstop_status tstop_eval_transpose(tstop_eval *eval, const tstop_tensor *array,
                                                 const int *order, tstop_tensor *out);
/* np.nonzero: one int64 array for each axis of `array`. */
TSTOP_MUST_USE tstop_status tstop_eval_nonzero(tstop_eval *eval, const tstop_tensor *array,
                                               tstop_tensor *out);

/* An array seen as `count` lanes of `length` elements, which run along the chosen axes. */
typedef struct {
    tstop_tensor array;
    size_t count, length;
    tstop_shape reduced; /* of a result with one element for each lane, in the lanes' order */
    tstop_strided across, along;
} tstop_eval_lanes;

tstop_eval_lanes tstop_eval_lanes_of(const tstop_tensor *array, unsigned axes, bool keepdims);
/* Each moves any number of a lane's elements, [first, first + count), to or from a buffer of `dtype`, and
 * ticks. */
TSTOP_MUST_USE tstop_status tstop_eval_lane_read(tstop_eval *eval, const tstop_eval_lanes *lanes, size_t lane,
                                                 size_t first, size_t count, tstop_dtype dtype, void *out);
TSTOP_MUST_USE tstop_status tstop_eval_lane_write(tstop_eval *eval, const tstop_eval_lanes *lanes,
                                                  size_t lane, size_t first, size_t count, tstop_dtype dtype,
                                                  const void *in);

/* Operators, on any values. */

TSTOP_MUST_USE tstop_status tstop_eval_unary(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                                             tstop_eval_value *out);
/* Any but `and` and `or`. */
TSTOP_MUST_USE tstop_status tstop_eval_binary(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                                              const tstop_eval_value *b, tstop_eval_value *out);
/* The same by NumPy's rules, even if no operand is an array: np.add(1, 2), np.matmul([1], [2]). It takes one
 * operand or two, as `op` does, and not `not`, `in` or `is`. */
TSTOP_MUST_USE tstop_status tstop_eval_operate(tstop_eval *eval, tstop_operator op,
                                               const tstop_eval_value *operands, tstop_eval_value *out);
/* value[indexes[0], ...] */
TSTOP_MUST_USE tstop_status tstop_eval_index(tstop_eval *eval, const tstop_eval_value *value,
                                             const tstop_eval_value *indexes, size_t count,
                                             tstop_eval_value *out);

#endif
