#include "examples.h"

const test_example test_arrays_examples[] = {
    {"sum(astype(v * 0.9, int32))", 4},
    {"sum(reshape(m, (3, 2)) @ [1, 0]) + 100 * sum(transpose(m) @ [1, 0])", 609},
    {"concatenate([v, argmax(m, 1)]) @ [1, 10, 100, 1000, 0] + concatenate([m, -m], axis=-1)[1, 4]", 2416},
    {"m[-1, ::-2] @ [1, 10] + 100 * m[..., 1:].shape[1] + 1000 * m[:, None, 0].shape[1]", 1246},
    {"sum(m[:, 5:]) + m[0][-1]", 3},
    {"sum(one_hot([2, 0], 3) * m) + sum(full((2, 2), 0.25))", 8},
    {0},
};
