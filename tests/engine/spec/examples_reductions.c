#include "examples.h"

const test_example test_reductions_examples[] = {
    {"mean(m, axis=0) @ v + 100 * sum(m, 1, keepdims=True).shape[1]", 127.5},
    {"max(m, axis=(0, 1)) + 10 * sum(min(m, -1))", 56},
    {"sum(m, axis=()).shape[1] + 10 * sum(argmax(m, axis=1))", 43},
    {0},
};
