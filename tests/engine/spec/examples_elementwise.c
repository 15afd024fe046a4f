#include "examples.h"

const test_example test_elementwise_examples[] = {
    {"sum(add(v, 1)) + 100 * subtract(5, 3)", 210},
    {"sum(multiply(v, v)) + divide(1, 4) + power(2, 3)", 29.25},
    {"sum(matmul(m, v))", 55},
    {"sum(maximum(v, 3)) + 100 * sum(minimum(v, 3))", 610},
    {"negative(3) + 10 * abs(-2) + 100 * sign(-7) + identity(0.5)", -82.5},
    {"exp(1) + 10 * log(2) + 100 * sqrt(9)", M_E + 10 * M_LN2 + 300},
    {"sum(clip(v, 1.5, 3)) + 100 * sum(clip(v, max=1.5))", 406.5},
    {"equal(v, 2) @ v + 10 * not_equal(v, 2) @ v", 52},
    {"less(v, 2) @ v + 10 * less_equal(v, 2) @ v", 31},
    {"greater(v, 2) @ v + 10 * greater_equal(v, 2) @ v", 64},
    {"logical_and(v > 1, v < 4) @ v + 10 * logical_or(v < 2, v > 2) @ v", 52},
    {"logical_xor(v > 1, v < 4) @ v + 10 * logical_not(v > 1) @ v", 15},
    {"sum(where(v > 1, v, -10))", -4},
    {"sum(square(v))", 21},
    {0},
};
