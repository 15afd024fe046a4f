#include "examples.h"

const test_example test_attention_examples[] = {
    {"sum(attention(0 * m[None], m[None], m[None], 3))", 21},
    {"sum(attention(m[None], m[None], m[None], 1, mask=v[None, :2] < 2))", 12},
    {"sum(attention(0 * m[None], m[None], m[None], 1, causal=True))", 6 + 10.5},
    {"sum(multi_head_attention(m[None], 3, memory=v[None, None], weights=1))", 7 * 3 * 6},
    {0},
};
