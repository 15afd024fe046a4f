#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "debug/probe/rules/detectors.h"
#include "engine/vector/measure.h"
#include "support/test.h"

enum { MAX_VALUES = 1024 };

static tstop_detector *detector_named(const char *name) {
    if (strcmp(name, "spike") == 0) return tstop_detect_spike;
    if (strcmp(name, "divergence") == 0) return tstop_detect_divergence;
    if (strcmp(name, "plateau") == 0) return tstop_detect_plateau;
    assert_string_equal(name, "explosion");
    return tstop_detect_explosion;
}

static size_t unfold(const json_t *parts, double *values) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *cycle = json_array_get(json_array_get(parts, i), 0);
        size_t length = json_array_size(cycle);
        size_t total = length * (size_t)json_integer_value(json_array_get(json_array_get(parts, i), 1));
        assert_true(count + total <= MAX_VALUES);
        for (size_t j = 0; j < total; j++)
            values[count++] = json_number_value(json_array_get(cycle, j % length));
    }
    return count;
}

static void the_detectors_agree_with_the_shared_cases(void **state) {
    (void)state;
    json_t *file = json_load_file(TEST_SOURCE_DIR "/protocol/vectors/rules.json", 0, NULL);
    const json_t *cases = json_object_get(file, "cases");
    assert_true(json_array_size(cases) > 20);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *given = json_array_get(cases, i), *limit = json_object_get(given, "limit");
        double values[MAX_VALUES];
        size_t count = unfold(json_object_get(given, "values"), values);
        tstop_trail trail = {values, count, values, tstop_size_min(count, TSTOP_OPENING_STEPS),
                             .is_from_start = !json_is_true(json_object_get(given, "resumed"))};
        tstop_rule_settings settings = {json_number_value(json_object_get(given, "threshold")),
                                        json_integer_value(json_object_get(given, "window"))};
        tstop_verdict verdict =
            detector_named(json_string_value(json_object_get(given, "detector")))(&trail, settings);
        if (verdict.holds != json_is_true(json_object_get(given, "holds")))
            fail_msg("not so: %s", json_string_value(json_object_get(given, "name")));
        if (limit) assert_close(verdict.limit, json_number_value(limit), 1e-9);
    }
    json_decref(file);
}

static void one_good_sample_ends_a_streak(void **state) {
    (void)state;
    tstop_streak streak = {0};
    assert_false(tstop_streak_lasts(&streak, true, 25, 50));
    assert_false(tstop_streak_lasts(&streak, true, 74, 50));
    assert_true(tstop_streak_lasts(&streak, true, 75, 50));
    assert_false(tstop_streak_lasts(&streak, false, 100, 50));
    assert_false(tstop_streak_lasts(&streak, true, 125, 50));
    assert_true(tstop_streak_lasts(&streak, true, 175, 50));
}

static tstop_tensor matrix(int64_t rows, int64_t columns) {
    tstop_tensor tensor = {.type = {.dtype = TSTOP_F32, .shape = {.rank = 2, .dims = {rows, columns}}}};
    tensor.data = calloc((size_t)(rows * columns), sizeof(float));
    assert_non_null(tensor.data);
    return tensor;
}

/* With 512 rows, even strides would read the same columns of each. */
static void a_large_norm_is_estimated_from_all_columns(void **state) {
    (void)state;
    tstop_tensor tensor = matrix(512, 784);
    float *x = tensor.data;
    double exact = 0;
    for (size_t i = 0; i < (size_t)512 * 784; i++) {
        x[i] = (float)(i % 784) * 1e20F; /* whose square no float holds */
        exact += (double)x[i] * x[i];
    }
    assert_true(fabs(tstop_measure_squares(&tensor) / exact - 1) < 0.02);

    static double copy[TSTOP_MEASURED_ELEMENTS];
    tstop_measure_copy(&tensor, copy);
    assert_close(tstop_measure_change(&tensor, copy), 0, 0);
    for (size_t i = 0; i < (size_t)512 * 784; i++) x[i] *= 1.25F;
    assert_close(tstop_measure_change(&tensor, copy), 0.25, 1e-6);
    free(x);
}

static void the_few_used_rows_of_an_embedding_are_all_found(void **state) {
    (void)state;
    tstop_tensor tensor = matrix(5000, 33);
    float *x = tensor.data;
    for (size_t row = 7; row < 5000; row += 1000)
        for (size_t column = 1; column < 33; column++) x[row * 33 + column] = 2;
    assert_close(tstop_measure_sparse_squares(&tensor), 5 * 32 * 4, 0);
    free(x);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_detectors_agree_with_the_shared_cases),
        cmocka_unit_test(one_good_sample_ends_a_streak),
        cmocka_unit_test(a_large_norm_is_estimated_from_all_columns),
        cmocka_unit_test(the_few_used_rows_of_an_embedding_are_all_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
