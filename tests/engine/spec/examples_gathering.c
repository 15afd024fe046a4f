#include "examples.h"

const test_example test_gathering_examples[] = {
    {"take(m, 4)", 5},
    {"sum(take(m, [2, -3, 2], axis=1) @ v)", 17 + 38},
    {"sum(m[:, [2, -3, 2]] @ v)", 17 + 38},
    {"sum(m[astype(m > 4, int32), 1:])", 4 * 5 + 2 * 11},
    {"sum(take_along_axis(m, astype(m[:, :1] - 2, int32), 1))", 3 + 6},
    {"sum(embedding([0, 4, 4, 1], 5, 3, weights=0.5))", 6},
    {"sum(position_embedding(m, 8, 5, 2))", 30},
    {0},
};
