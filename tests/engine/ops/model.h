/* One small graph at a time, with its feeds, for the tests of ops. */
#ifndef TESTS_ENGINE_OPS_MODEL_H
#define TESTS_ENGINE_OPS_MODEL_H

#include <math.h>

#include <trainstop/ops.h>

#include "base/checked.h"
#include "support/test.h"

/* Frees the graph before it, and all that came from that. */
tstop_graph *model_new(void);
int model_teardown(void **state);
#define model_test(test) cmocka_unit_test_teardown(test, model_teardown)

/* VALUES(1, 2, 3) stands for two arguments: the numbers and their count. */
#define VALUES(...) (const double[]){__VA_ARGS__}, TSTOP_COUNT(((const double[]){__VA_ARGS__}))

/* Each makes a placeholder, and its feed. */
tstop_value feed(tstop_dtype dtype, tstop_shape shape, const double *values, size_t count);
tstop_value feed_vector(tstop_dtype dtype, const double *values, size_t count);
tstop_value feed_random(tstop_dtype dtype, tstop_shape shape, double low, double high);
/* From now on, the first dimension of each placeholder that is not a vector is TSTOP_ANY. */
void leave_batch_open(void);
/* Turns that on or off, and returns what it was. */
bool set_batch_open(bool is_open);
/* What a placeholder is fed, which a test may change. */
const tstop_tensor *fed(tstop_value placeholder);

tstop_value gradient_of(tstop_graph *g, tstop_value y, tstop_value x);

/* The result lives as long as the graph. */
const tstop_tensor *compute(tstop_value value);
TSTOP_MUST_USE tstop_status try_compute(tstop_value value, const tstop_tensor **out, tstop_error *err);

#define assert_values(value, ...) check_values((value), VALUES(__VA_ARGS__), __FILE__, __LINE__)
void check_values(tstop_value value, const double *expected, size_t count, const char *file, int line);
#define assert_shape(tensor, expected) \
    assert_string_equal(tstop_shape_format(&(tensor)->type.shape).text, (expected))

#endif
