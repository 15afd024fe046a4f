#include "examples.h"

const test_example test_activations_examples[] = {
    {"sum(relu(v - 2))", 2},
    {"tanh(log(2)) + 10 * sigmoid(log(3))", 8.1},
    {"softmax(log(v)) @ v + 10 * sum(softmax(m, axis=0))", 33},
    {"exp(log_softmax(log(v))) @ v", 3},
    {"gelu(1) + 10 * gelu(-2)", 0.841344746 - 0.455002639},
    {"gelu_tanh(1)", 0.841191991},
    {"silu(log(3)) / log(3) + exp(softplus(log(4)))", 5.75},
    {"mish(log(2)) / log(2)", 0.8},
    {"hard_sigmoid(1.5) + hard_swish(-1.5) + hard_swish(10)", 10.375},
    {"leaky_relu(-100) + leaky_relu(-100, 0.2)", -21},
    {"elu(-log(2)) + elu(-log(2), alpha=4) + selu(1)", -2.5 + 1.050700987},
    {0},
};
