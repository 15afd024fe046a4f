/* A tiny model to save and restore. Each helper fails the test if its call fails. */
#ifndef TESTS_ENGINE_CHECKPOINT_TRAINEE_H
#define TESTS_ENGINE_CHECKPOINT_TRAINEE_H

#include <trainstop/checkpoint.h>

#include "support/test.h"

typedef struct {
    int64_t width;        /* of "w", which starts as ones; 3 if left out */
    const char *name;     /* in place of "w" */
    double learning_rate; /* 0.25 if left out */
    bool uses_sgd;        /* in place of Adam */
} trainee_options;

/* It minimises mean((w * x)²). Beside "w" it has the frozen "flags", 3 bools, and "mask", which is -Inf. */
typedef struct {
    tstop_graph *g;
    tstop_runner *runner;
    tstop_value x, w, train_op;
} trainee;

trainee trainee_new(trainee_options options);
void trainee_free(const trainee *t);
void trainee_train(const trainee *t, int steps, float x);
double trainee_weight(const trainee *t);

tstop_model_dir *trainee_open(const char *folder, tstop_model_dir_options options);
/* Saves, and waits. */
void trainee_save(const trainee *t, tstop_model_dir *dir);
/* A new folder under test_path, with a checkpoint for each step from 0 to `last`. */
const char *trainee_folder(const char *name, int last);
/* It lives until the next call. */
const char *trainee_file(const char *folder, int step);
/* The steps of the folder's checkpoints, as "0 1 2". It lives until the next call. */
const char *trainee_steps(const char *folder);
void trainee_flip(const char *path, long offset); /* one bit; a negative offset counts from the end */

#endif
