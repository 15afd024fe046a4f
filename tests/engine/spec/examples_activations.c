#include "examples.h"

const test_example test_activations_examples[] = {
    {"sum(relu(v - 2))", 2},
    {"tanh(log(2)) + 10 * sigmoid(log(3))", 8.1},
    {"softmax(log(v)) @ v + 10 * sum(softmax(m, axis=0))", 33},
    {"exp(log_softmax(log(v))) @ v", 3},
    {0},
};
