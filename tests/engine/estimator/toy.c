#include "base/log.h"

#include "toy.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine/events/history.h"

enum { TEXT_SIZE = 1024, MAX_SAVED_STEP = 200 };

tstop_error err;

tstop_status toy_input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *error) {
    toy *wanted = args->context;
    wanted->inputs_made++;
    double xs[] = {1, 2, 3, 4, 10}, ys[] = {2, 4, 6, 8, 20};
    tstop_type type = {TSTOP_F64, TSTOP_SHAPE(wanted->records ? wanted->records : 5)};
    const tstop_memory_feature features[] = {{"x", .values = {type, xs}},
                                             {"y", .values = {type, ys}, .is_label = wanted->marks_label}};
    tstop_batching batching = wanted->batching[args->mode];
    batching.seed = args->config->tf_random_seed;
    if (batching.batch_size == 0 && tstop_params_has(args->params, "batch_size"))
        batching.batch_size = tstop_params_integer(args->params, "batch_size");
    return tstop_dataset_memory(features, 2, &batching, out, error);
}

tstop_estimator_spec toy_model_fn(tstop_graph *g, const tstop_model_args *args) {
    toy *wanted = args->context;
    wanted->models_made++;
    tstop_scope_begin(g, "model");
    tstop_value x = tstop_feature(g, args->features, "x");
    tstop_value guess = tstop_variable(g, tstop_number(g, 0));
    tstop_value error = tstop_sub(g, x, guess);
    if (wanted->is_noisy && args->mode == TSTOP_TRAIN)
        error = tstop_add(g, error, tstop_normal(g, TSTOP_F64, TSTOP_SCALAR, 0, 1));
    tstop_value squares = tstop_mul(g, error, error);
    tstop_scope_end(g);
    tstop_estimator_spec spec = {.loss = tstop_mean(g, squares),
                                 .metrics = {tstop_mean_of("error", tstop_mean(g, error))},
                                 .predictions = {{"error", error}, {"square", squares}}};
    if (args->mode == TSTOP_TRAIN)
        spec.train_op = wanted->is_noisy ? tstop_adam(g, spec.loss, 0)
                                         : tstop_sgd(g, spec.loss, .learning_rate = tstop_number(g, 0.25));
    if (wanted->amend) wanted->amend(g, args, &spec);
    return spec;
}

static tstop_estimator *latest;

__attribute__((destructor)) static void free_latest(void) {
    tstop_estimator_free(latest);
    latest = NULL;
}

tstop_estimator *toy_estimator_new(tstop_estimator_options options) {
    static const tstop_session_config one_thread = {1, .allow_soft_placement = true};
    free_latest();
    options.model_fn = toy_model_fn;
    options.config.float_type = TSTOP_F64;
    if (!options.config.session_config) options.config.session_config = &one_thread;
    assert_ok(tstop_estimator_new(&options, &latest, &err));
    return latest;
}

TSTOP_PRINTF(2, 0) static void append_word(char *text, const char *format, va_list arguments) {
    size_t length = strlen(text);
    test_require(length + 64 < TEXT_SIZE, "too many words: %s", text);
    if (length > 0) text[length++] = ' ';
    assert_true(vsnprintf(text + length, TEXT_SIZE - length, format, arguments) > 0);
}

TSTOP_PRINTF(2, 3) static void append(char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_word(text, format, arguments);
    va_end(arguments);
}

static char notes[TEXT_SIZE];

void toy_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_word(notes, format, arguments);
    va_end(arguments);
}

const char *toy_notes(void) {
    static char taken[TEXT_SIZE];
    memcpy(taken, notes, sizeof taken);
    notes[0] = '\0';
    return taken;
}

static tstop_status note_begin(void *name, tstop_runner *runner, tstop_error *error) {
    (void)runner, (void)error;
    toy_note("%sbegin", (const char *)name);
    return TSTOP_OK;
}

static tstop_status note_run(void *name, tstop_run *run, tstop_error *error) {
    (void)error;
    toy_note("%s%s%d", (const char *)name, tstop_run_is_training(run) ? "train" : "run",
             (int)tstop_run_step(run));
    return TSTOP_OK;
}

static tstop_status note_evaluation(void *name, tstop_runner *runner, const tstop_evaluation *evaluation,
                                    tstop_error *error) {
    (void)runner, (void)error;
    toy_note("%sresult%d", (const char *)name, (int)evaluation->step);
    return TSTOP_OK;
}

static void note_end(void *name, tstop_runner *runner, const tstop_error *failure) {
    toy_note("%s%s", (const char *)name, !runner ? "dismissed" : failure ? "failed" : "end");
}

tstop_hook toy_noting_hook(const char *name) {
    return (tstop_hook){(void *)name, .begin = note_begin, .after_run = note_run, .end = note_end,
                        .after_evaluation = note_evaluation};
}

const char *toy_log(void) {
    static const char mark[] = "trainstop: read up to here\n";
    static char tail[TSTOP_LOG_TAIL_BYTES + 1];
    uint64_t seen = 0;
    const char *start = tstop_log_tail(&seen, tail) ? tail : "";
    for (const char *found; (found = strstr(start, mark));) start = found + strlen(mark);
    tstop_inform("read up to here");
    return start;
}

const char *toy_checkpoints(const char *model_dir) {
    static char steps[TEXT_SIZE];
    steps[0] = '\0';
    for (int step = 0; step <= MAX_SAVED_STEP; step++) {
        char path[TEXT_SIZE];
        assert_true(snprintf(path, sizeof path, "%s/model.ckpt-%d.safetensors", model_dir, step) < TEXT_SIZE);
        if (access(path, F_OK) == 0) append(steps, "%d", step);
    }
    return steps;
}

static void append_step(void *steps, int64_t step, double value) {
    (void)value;
    append(steps, "%d", (int)step);
}

const char *toy_events(const char *folder, const char *tag) {
    static char steps[TEXT_SIZE];
    steps[0] = '\0';
    assert_ok(tstop_events_visit_scalars(folder, tag, append_step, steps, &err));
    return steps;
}
