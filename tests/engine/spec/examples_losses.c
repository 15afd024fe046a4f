#include "examples.h"

const test_example test_losses_examples[] = {
    {"exp(sum(softmax_cross_entropy(log(m), [0, 1])))", 18},
    {"exp(sum(softmax_cross_entropy(log(m), one_hot([0, 1], 3, float64))))", 18},
    {0},
};
