/* Evaluates text in a small scope, and describes the result.
 *
 * `x` is float32 0..23 of shape (2, 3, 4), `m` is int32 [[1, 2, 3], [4, 5, 6]], `u` is uint8 [0, 200, 255]
 * and `b` is [True, False, True]. `column` is float32 zeros of shape (1000, 1).
 * There are `step` and `datum.tensor_name`. In backticks, `huge` is an unread
 * float32 (2 ** 20, 2 ** 20), whose elements hold the number of their row. */
#ifndef TESTS_ENGINE_EVAL_EVALUATE_H
#define TESTS_ENGINE_EVAL_EVALUATE_H

#include "base/checked.h"
#include "engine/eval/eval.h"
#include "support/test.h"

typedef struct {
    double max_seconds; /* 0 for plenty, and so for bytes */
    size_t max_bytes;
    bool only_check;
} test_options;

typedef struct {
    tstop_status status;
    tstop_error err;
    size_t at, elements_read, bytes_held;
    char text[1024]; /* "int32(2,) 1 2", "(1, 2.5)", "'a'" */
} test_outcome;

test_outcome test_evaluate(const char *text, test_options options);

typedef struct {
    const char *text, *result;
} test_case;
void test_results(const test_case *cases, size_t count);

typedef struct {
    const char *text, *message;
    const char *culprit; /* the text from the caret on starts with it */
} test_refusal;
void test_refusals(const test_refusal *cases, size_t count, test_options options);

#endif
