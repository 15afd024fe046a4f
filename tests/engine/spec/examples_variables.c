#include "examples.h"

const test_example test_variables_examples[] = {
    {"sum(dense(m, 2, weights=-1, biases=10)) + 100 * sum(dense(m, 2, \\'relu\\', -1, 10))", 798},
    {"sum(variable((2, 3), 0.5)) + variable(())", 3},
    {"hyperparameter(2.5) * 2", 5},
    {"abs(max(random(1000, uniform(2))) - 1.95) < 0.05", 1},
    {"abs(mean(random(10000, normal(3)) ** 2) - 9) < 0.5", 1},
    {"abs(max(random(10000, truncated_normal(3))) - 5.9) < 0.1", 1},
    {"abs(max(random((200, 400), glorot_uniform())) - 0.099) < 0.0011", 1},
    {"abs(mean(random((2, 2, 20, 80), glorot_normal(10)) ** 2) - 0.5) < 0.05", 1},
    {"abs(max(random((600, 10), he_uniform())) - 0.099) < 0.0011", 1},
    {"abs(mean(random((50, 200), he_normal()) ** 2) - 0.04) < 0.004", 1},
    {0},
};
