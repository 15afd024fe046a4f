#include "examples.h"

const test_example test_norms_examples[] = {
    {"layer_norm(m, epsilon=1 / 3, gamma=2, beta=10)[1, 2]", 12},
    {"layer_norm(m, 0, 1 / 12 + 1, affine=False)[0, 0]", -1.25},
    {"group_norm(m.reshape(1, 3, 2), 2, epsilon=4 / 3)[0, 2, 1]", 1},
    {"batch_norm(m, epsilon=1.75, training=True)[1, 0]", 0.75},
    {"batch_norm(m, 0.5, epsilon=3, training=False)[1, 0]", 2},
    {"max(dropout(full(100, 1.0), 0.75, training=True))", 4},
    {"sum(dropout(v, 0.9, training=False))", 7},
    {0},
};
