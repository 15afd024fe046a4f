#include "specs.h"

#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/text.h"

typedef struct {
    int line, column;
} place;

static const char *or_else(const char *given, const char *otherwise) {
    return given ? given : otherwise;
}

static tstop_status load(const test_spec *parts, tstop_spec **out, place *marked, tstop_error *err) {
    tstop_text draft = {0}, text = {0};
    if (parts->whole)
        tstop_text_append(&draft, parts->whole);
    else
        tstop_text_format(
            &draft, "{'version': 1,\n'params': {%s},\n'input': {%s},\n'model': {%s},\n'train': {%s}%s}",
            or_else(parts->params, "'max_steps': 1"),
            or_else(parts->input,
                    "'format': 'synthetic', 'records': 200, 'x': {'shape': [4]}, 'label': {'classes': 3}"),
            or_else(parts->model, "'loss': 'mean(softmax_cross_entropy(dense(x, 3), label))'"),
            or_else(parts->train, "'minimize': 'loss', 'optimizer': 'sgd'"), or_else(parts->more, ""));
    place at = {1, 1};
    for (const char *next = tstop_text_string(&draft); *next; next++) {
        if (*next == '$') {
            *marked = at;
            continue;
        }
        tstop_text_append_bytes(&text, *next == '\'' ? "\"" : next, 1);
        at = *next == '\n' ? (place){at.line + 1, 1} : (place){at.line, at.column + 1};
    }
    const char *path = test_write("test.json", tstop_text_string(&text));
    tstop_text_release(&draft);
    tstop_text_release(&text);
    size_t set_count = 0;
    while (set_count < TSTOP_COUNT(parts->set) && parts->set[set_count]) set_count++;
    tstop_spec_options options = parts->options;
    options.overrides = parts->set;
    options.override_count = set_count;
    return tstop_spec_load(path, &options, out, err);
}

tstop_spec *test_spec_load(test_spec parts) {
    tstop_spec *spec;
    tstop_error err;
    assert_ok(load(&parts, &spec, &(place){0}, &err));
    return spec;
}

tstop_error test_spec_refused(test_spec parts, const char *message) {
    tstop_spec *spec;
    tstop_error err;
    place marked = {0};
    test_require(load(&parts, &spec, &marked, &err) != TSTOP_OK, "it loaded, in place of: %s", message);
    assert_null(spec);
    assert_contains(err.message, message);
    char location[64];
    assert_true(snprintf(location, sizeof location, "test.json:%d:%d: ", marked.line, marked.column) > 0);
    if (marked.line) assert_contains(err.message, location);
    return err;
}

tstop_estimator *test_spec_estimator(const tstop_spec *spec) {
    tstop_estimator_options options = tstop_spec_estimator_options(spec);
    tstop_estimator *estimator;
    tstop_error err;
    assert_ok(tstop_estimator_new(&options, &estimator, &err));
    return estimator;
}

tstop_status test_spec_run(tstop_spec *spec, const tstop_hook *hook, tstop_train_result *result,
                           tstop_evaluation *evaluation, tstop_error *err) {
    tstop_train_and_evaluate_options options = tstop_spec_train_and_evaluate_options(spec);
    options.train.hooks = hook;
    options.train.hook_count = hook != NULL;
    tstop_estimator *estimator = test_spec_estimator(spec);
    tstop_input_fn *input_fn = tstop_spec_input_fn;
    tstop_status status =
        tstop_spec_evaluates_while_training(spec)
            ? tstop_train_and_evaluate(estimator, input_fn, input_fn, &options, result, NULL, err)
            : tstop_estimator_train(estimator, input_fn, &options.train, result, err);
    if (status == TSTOP_OK && evaluation)
        status = tstop_estimator_evaluate(estimator, input_fn, &options.evaluate, evaluation, err);
    tstop_estimator_free(estimator);
    tstop_spec_free(spec);
    return status;
}

tstop_train_result test_spec_train(test_spec parts) {
    tstop_train_result result = {0};
    tstop_error err;
    assert_ok(test_spec_run(test_spec_load(parts), NULL, &result, NULL, &err));
    return result;
}
