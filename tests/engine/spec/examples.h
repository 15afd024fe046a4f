/* Each family of functions has examples that together call all of it, in examples_FAMILY.c. In their formulas
 * `v` is the float tensor [1, 2, 4], and `m` is [[1, 2, 3], [4, 5, 6]]. */
#ifndef TESTS_ENGINE_SPEC_EXAMPLES_H
#define TESTS_ENGINE_SPEC_EXAMPLES_H

#include <math.h>

typedef struct {
    const char *formula;
    double value;
} test_example;

#define TSTOP_FAMILY(family) extern const test_example test_##family##_examples[]; /* ends in {0} */
#include "engine/spec/library/families.def"
#undef TSTOP_FAMILY

#endif
