#include "trainee.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include <trainstop/ops.h>
#include <trainstop/optimizer.h>

#include "engine/checkpoint/folder.h"

static tstop_value add_variable(tstop_graph *g, tstop_type type, double first,
                                tstop_variable_options options) {
    return tstop_variable_at(g, TSTOP_HERE, tstop_fill(g, type.dtype, type.shape, first), &options);
}

trainee trainee_new(trainee_options options) {
    tstop_error err;
    trainee t;
    assert_ok(tstop_graph_new(&(tstop_graph_options){.seed = 7}, &t.g, &err));
    add_variable(t.g, (tstop_type){TSTOP_BOOL, TSTOP_SHAPE(3)}, 1, (tstop_variable_options){"flags", true});
    add_variable(t.g, (tstop_type){TSTOP_F64, TSTOP_SCALAR}, -(double)INFINITY,
                 (tstop_variable_options){"mask", true});
    t.w = add_variable(t.g, (tstop_type){TSTOP_F32, TSTOP_SHAPE(options.width ? options.width : 3)}, 1,
                       (tstop_variable_options){.name = options.name ? options.name : "w"});
    t.x = tstop_placeholder(t.g, "x", TSTOP_F32, TSTOP_SCALAR);
    tstop_value y = tstop_mul(t.g, t.w, t.x), loss = tstop_mean(t.g, tstop_mul(t.g, y, y));
    tstop_value rate =
        tstop_hyperparameter(t.g, "learning_rate", options.learning_rate > 0 ? options.learning_rate : 0.25);
    t.train_op = options.uses_sgd ? tstop_sgd(t.g, loss, .learning_rate = rate)
                                  : tstop_adam(t.g, loss, .learning_rate = rate);
    assert_ok(tstop_runner_new(t.g, &(tstop_runner_options){.threads = 1}, &t.runner, &err));
    return t;
}

void trainee_free(const trainee *t) {
    tstop_runner_free(t->runner);
    tstop_graph_free(t->g);
}

void trainee_train(const trainee *t, int steps, float x) {
    tstop_error err;
    const tstop_feed feed = {t->x, {{TSTOP_F32, TSTOP_SCALAR}, &x}};
    const tstop_run_args args = {.fetches = &t->train_op, .fetch_count = 1, .feeds = &feed, .feed_count = 1};
    for (int i = 0; i < steps; i++) assert_ok(tstop_runner_run(t->runner, &args, NULL, &err));
}

double trainee_weight(const trainee *t) {
    return tstop_tensor_get(tstop_runner_variable(t->runner, t->w), 0);
}

tstop_model_dir *trainee_open(const char *folder, tstop_model_dir_options options) {
    tstop_error err;
    tstop_model_dir *dir;
    assert_ok(tstop_model_dir_open(folder, &options, &dir, &err));
    return dir;
}

void trainee_save(const trainee *t, tstop_model_dir *dir) {
    tstop_error err;
    assert_ok(tstop_model_dir_save(dir, t->runner, "a \"cursor\"", &err));
    assert_ok(tstop_model_dir_wait(dir, &err));
}

const char *trainee_folder(const char *name, int last) {
    const char *folder = test_path(name);
    trainee t = trainee_new((trainee_options){0});
    tstop_model_dir *dir = trainee_open(folder, (tstop_model_dir_options){0});
    for (int step = 0; step <= last; step++) {
        trainee_save(&t, dir);
        trainee_train(&t, 1, 1);
    }
    tstop_model_dir_close(dir);
    trainee_free(&t);
    return folder;
}

const char *trainee_file(const char *folder, int step) {
    static char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/model.ckpt-%d.safetensors", folder, step);
    return path;
}

const char *trainee_steps(const char *folder) {
    static char text[1024];
    tstop_error err;
    tstop_series list;
    assert_ok(tstop_checkpoint_list_read(folder, &list, &err));
    assert_true(list.count < 40);
    text[0] = '\0';
    for (size_t i = 0, length = 0; i < list.count; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%" PRId64, i ? " " : "",
                                   (int64_t)list.files[i].number);
    tstop_series_release(&list);
    return text;
}

void trainee_flip(const char *path, long offset) {
    FILE *file = fopen(path, "r+be");
    assert_non_null(file);
    assert_int_equal(fseek(file, offset, offset < 0 ? SEEK_END : SEEK_SET), 0);
    int byte = fgetc(file);
    assert_int_equal(fseek(file, -1, SEEK_CUR), 0);
    assert_int_not_equal(fputc(byte ^ 2, file), EOF);
    assert_int_equal(fclose(file), 0);
}
