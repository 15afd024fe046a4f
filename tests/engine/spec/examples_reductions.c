#include "examples.h"

const test_example test_reductions_examples[] = {
    {"mean(m, axis=0) @ v + 100 * sum(m, 1, keepdims=True).shape[1]", 127.5},
    {"max(m, axis=(0, 1)) + 10 * sum(min(m, -1))", 56},
    {"sum(m, axis=()).shape[1] + 10 * sum(argmax(m, axis=1))", 43},
    {"exp(logsumexp(log(m), axis=1)) @ [1, 100] + logsumexp([1000.0, -inf])", 2506},
    {"var(m) + 10 * sum(var(m, 1, ddof=1)) + 100 * sum(std(m, axis=0))", 35.0 / 12 + 470},
    {"norm([3, -4]) + 10 * norm([3, -4], 1) + 100 * norm([3, -4], inf)", 475},
    {"cumsum(v) @ [1, 10, 100] + cumsum(m)[-1] + sum(cumsum(v > 1))", 755},
    {"cumprod(m, axis=1)[1] @ [1, 10, 100]", 12204},
    {0},
};
