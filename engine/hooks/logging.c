#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include <trainstop/hooks.h>
#include <trainstop/runner.h>
#include <trainstop/summary.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "engine/node.h"

enum { DEFAULT_STEPS = 100, MAX_LISTED = 10 };

static void end(void *state, tstop_runner *runner, const tstop_error *failure) {
    if (!runner) return; /* it never began here, and may be at work on another runner */
    (void)failure;
    tstop_logging *logging = state;
    free(logging->own.values);
    logging->own.values = NULL;
}

static tstop_status find_value(const tstop_logging *logging, const tstop_graph *g, size_t i, tstop_value *out,
                               tstop_error *err) {
    if (logging->values)
        *out = logging->values[i];
    else
        TSTOP_TRY(tstop_graph_find(g, logging->names[i], out, err));
    if (tstop_graph_has(g, *out) && out->node->output_count > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "entry %zu is not a tensor of this graph", i);
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    tstop_logging *logging = state;
    if (logging->count == 0 || (!logging->names && !logging->values))
        return tstop_fail(err, TSTOP_INVALID, "logging was given no tensors. Name one");
    if (logging->every_steps < 0 || !(logging->every_seconds >= 0) ||
        (logging->every_steps && logging->every_seconds > 0))
        return tstop_fail(err, TSTOP_INVALID,
                          "logging takes either every_steps or every_seconds, as a positive number");
    logging->own = (__typeof__(logging->own)){.values = calloc(logging->count, sizeof(tstop_value))};
    tstop_status status = logging->own.values ? TSTOP_OK : tstop_fail_no_memory(err);
    for (size_t i = 0; i < logging->count && status == TSTOP_OK; i++)
        status = find_value(logging, tstop_runner_graph(runner), i, &logging->own.values[i], err);
    if (status != TSTOP_OK) end(logging, runner, err);
    return tstop_context(err, status, "logging");
}

static bool take_turn(tstop_logging *logging, const tstop_run *run) {
    bool is_training = tstop_run_is_training(run);
    logging->own.follows_training |= is_training;
    if (logging->own.follows_training && !is_training) return false;
    int64_t position = is_training ? tstop_run_step(run) : logging->own.batches++;
    if (logging->every_seconds == 0)
        return position % (logging->every_steps ? logging->every_steps : DEFAULT_STEPS) == 0;
    double now = tstop_clock_now();
    if (now < logging->own.next_time) return false;
    logging->own.next_time = now + logging->every_seconds;
    return true;
}

static tstop_status request(void *state, tstop_run *run, tstop_error *err) {
    tstop_logging *logging = state;
    logging->own.is_due = take_turn(logging, run);
    for (size_t i = 0; logging->own.is_due && i < logging->count; i++)
        TSTOP_TRY(tstop_run_also_fetch(run, logging->own.values[i], err));
    return TSTOP_OK;
}

static void append_element(tstop_text *line, const tstop_tensor *tensor, size_t position) {
    double x = tstop_tensor_get(tensor, position);
    if (isnan(x))
        tstop_text_append(line, "nan"); /* printf would show its sign */
    else if (tensor->type.dtype == TSTOP_I64)
        tstop_text_format(line, "%" PRId64, ((const int64_t *)tensor->data)[position]);
    else
        tstop_text_format(line, "%.*g", tstop_dtype_is_float(tensor->type.dtype) ? 6 : 10, x);
}

static void append_tensor(tstop_text *line, const tstop_tensor *tensor) {
    const tstop_shape *shape = &tensor->type.shape;
    size_t count = tstop_shape_count(shape);
    if (shape->rank == 0) {
        append_element(line, tensor, 0);
        return;
    }
    if (shape->rank > 1 || count > MAX_LISTED) tstop_text_format(line, "%s ", tstop_shape_format(shape).text);
    if (count <= MAX_LISTED) {
        tstop_text_append(line, "[");
        for (size_t i = 0; i < count; i++) {
            if (i > 0) tstop_text_append(line, " ");
            append_element(line, tensor, i);
        }
        tstop_text_append(line, "]");
        return;
    }
    const tstop_summary summary = tstop_summarize(tensor);
    tstop_text_format(line, "min %.6g mean %.6g max %.6g", summary.min, summary.mean, summary.max);
    if (!tstop_summary_is_finite(&summary))
        tstop_text_format(line, " and %" PRIu64 " not finite",
                          summary.nan + summary.positive_inf + summary.negative_inf);
}

/* Before the commit, so that variables show the values from which the rest was computed. */
static tstop_status log_if_due(void *state, tstop_run *run, tstop_error *err) {
    const tstop_logging *logging = state;
    if (!logging->own.is_due) return TSTOP_OK;
    tstop_text line = {0};
    if (tstop_run_is_training(run))
        tstop_text_format(&line, "step %" PRId64 ":", tstop_run_step(run));
    else
        tstop_text_format(&line, "batch %" PRId64 ":", logging->own.batches - 1);
    for (size_t i = 0; i < logging->count; i++) {
        tstop_value value = logging->own.values[i];
        const tstop_tensor *tensor = tstop_run_tensor(run, value);
        tstop_text_format(&line, "%s %s = ", i ? "," : "",
                          logging->names ? logging->names[i] : tstop_value_name(value));
        if (tensor) append_tensor(&line, tensor);
    }
    tstop_status status = tstop_text_status(&line, err);
    if (status == TSTOP_OK) tstop_inform("%s", line.bytes);
    tstop_text_release(&line);
    return status;
}

tstop_hook tstop_logging_hook(tstop_logging *logging) {
    return (tstop_hook){logging, .begin = begin, .before_run = request, .before_commit = log_if_due,
                        .end = end};
}
