/* What the interpreter's own files share. */
#ifndef ENGINE_EVAL_INTERPRETER_H
#define ENGINE_EVAL_INTERPRETER_H

#include "base/nearest.h"
#include "engine/eval/function.h"
#include "engine/eval/ufunc.h"

/* Frees what was allocated since `mark` was the newest block, but for what `kept` needs. */
void tstop_eval_sweep(tstop_eval *eval, const struct tstop_eval_block *mark, const tstop_eval_value *kept);

/* tstop_convert, but for a float that an integer cannot hold, which wraps as it does in NumPy on x86-64. */
void tstop_eval_convert(tstop_dtype to, void *out, tstop_dtype from, const void *in, size_t count);
/* Whether a dtype of integers holds `number`. */
bool tstop_eval_fits(int64_t number, tstop_dtype dtype);
/* The dtype that one of Python's numbers has by itself. */
tstop_dtype tstop_eval_default_dtype(const tstop_eval_value *number);

/* Copies what a walk visits to `out`. */
TSTOP_MUST_USE tstop_status tstop_eval_copy(tstop_eval *eval, const tstop_tensor *array,
                                            const tstop_strided *walk, void *out);
/* A slice of an array, read or not, as an array of `shape`. */
TSTOP_MUST_USE tstop_status tstop_eval_cut(tstop_eval *eval, const tstop_eval_value *array,
                                           const tstop_slice *slice, const tstop_shape *shape,
                                           tstop_tensor *out);

/* NULL for an operator that does not work element by element. */
const tstop_ufunc *tstop_eval_operator_ufunc(tstop_operator op);
/* An operator as Python applies it to one or two of its numbers. */
TSTOP_MUST_USE tstop_status tstop_eval_on_numbers(tstop_eval *eval, tstop_operator op,
                                                  const tstop_eval_value *a, const tstop_eval_value *b,
                                                  tstop_eval_value *out);
TSTOP_MUST_USE tstop_status tstop_eval_matmul(tstop_eval *eval, const tstop_eval_value *operands,
                                              tstop_eval_value *out);
TSTOP_MUST_USE tstop_status tstop_eval_index_array(tstop_eval *eval, const tstop_eval_value *array,
                                                   const tstop_eval_value *indexes, size_t count,
                                                   tstop_eval_value *out);

static inline bool tstop_eval_is_comparison(tstop_operator op) {
    return op >= TSTOP_OPERATOR_LESS && op <= TSTOP_OPERATOR_NOT_EQUAL;
}

/* Whether a tree only names something, as `x`, `np.pi` and `datum.step` do, and `x.shape` does not. */
bool tstop_eval_is_name(const tstop_eval *eval, const tstop_expr *tree);
/* The value of such a name. */
TSTOP_MUST_USE tstop_status tstop_eval_look_up(tstop_eval *eval, const tstop_expr *name,
                                               tstop_eval_value *out);
/* The function that a tree stands for when it is called, and whether it is called as a method. */
TSTOP_MUST_USE tstop_status tstop_eval_find_function(tstop_eval *eval, const tstop_expr *callee,
                                                     tstop_eval_function *out, bool *is_method);
/* The first entry of that name that can be called in that way, or NULL. */
const tstop_eval_function *tstop_eval_function_named(const char *name, unsigned way);
void tstop_eval_offer_functions(tstop_nearest *nearest, unsigned way);
/* By any of NumPy's names for it, or TSTOP_NO_DTYPE. */
tstop_dtype tstop_eval_dtype_named(const char *name);

/* Evaluates some trees into a tuple. */
TSTOP_MUST_USE tstop_status tstop_eval_each(tstop_eval *eval, const tstop_expr *const *trees, size_t count,
                                            tstop_eval_value *out);
/* With a NULL `value`, it only checks that there is such an attribute. */
TSTOP_MUST_USE tstop_status tstop_eval_attribute(tstop_eval *eval, const tstop_eval_value *value,
                                                 const char *name, tstop_eval_value *out);
TSTOP_MUST_USE tstop_status tstop_eval_call(tstop_eval *eval, const tstop_expr *call, tstop_eval_value *out);
TSTOP_MUST_USE tstop_status tstop_eval_check_call(tstop_eval *eval, const tstop_expr *call);

#endif
