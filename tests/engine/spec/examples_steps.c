#include "examples.h"

const test_example test_steps_examples[] = {
    {"global_step() + global_step(float32) + 1", 1},
    {0},
};
