#include "examples.h"

const test_example test_noise_examples[] = {
    {"round(mean(random_normal((None, 1000), 5, 2, like=x))) + 10 * round(std(random_normal(4000, 5, 2)))",
     25},
    {"round(10 * mean(random_uniform(4000))) + 10 * round(min(random_uniform((None, 1000), 3, 9, like=x)))",
     35},
    {"min(random_integers(200, -2, 3)) + 10 * max(random_integers((None, 200), 0, 4, like=x))", 28},
    {"sum(random_integers(x.shape, 1, 2, like=x)) - sum(ones_like(x))", 0},
    {0},
};
