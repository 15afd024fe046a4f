/* Plain runs with fetches and feeds, and no estimator, wrapped in the debugger. It fits y = 2x - 1.
 *
 *     build/examples/wrapped_run
 *
 * With TRAINSTOP_URL and TRAINSTOP_TOKEN set, it holds before its first run until you type `run`. */
#include <stdio.h>
#include <stdlib.h>

#include <trainstop/debug.h>
#include <trainstop/ops.h>
#include <trainstop/optimizer.h>

enum { POINTS = 4, STEPS = 300 };

typedef struct {
    tstop_value x, y, slope, offset, train_op;
} line_model;

static tstop_value named_variable(tstop_graph *g, const char *name) {
    return tstop_variable_at(g, TSTOP_HERE, tstop_number(g, 0), &(tstop_variable_options){.name = name});
}

static line_model build(tstop_graph *g) {
    line_model m;
    m.x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY));
    m.y = tstop_placeholder(g, "y", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY));
    m.slope = named_variable(g, "slope");
    m.offset = named_variable(g, "offset");
    tstop_value error = tstop_sub(g, tstop_add(g, tstop_mul(g, m.x, m.slope), m.offset), m.y);
    tstop_value loss = tstop_mean(g, tstop_mul(g, error, error));
    m.train_op = tstop_sgd(g, loss, .learning_rate = tstop_number(g, 0.1));
    return m;
}

static tstop_status fit(tstop_runner *runner, const line_model *m, tstop_error *err) {
    tstop_debug_options debug = {.paused = getenv("TRAINSTOP_URL") != NULL};
    TSTOP_TRY(tstop_debug_wrap(runner, &debug, err)); /* this is all that the debugger needs */

    float xs[POINTS] = {0, 1, 2, 3}, ys[POINTS] = {-1, 1, 3, 5};
    tstop_type type = {TSTOP_F32, TSTOP_SHAPE(POINTS)};
    tstop_feed feeds[] = {{m->x, {type, xs}}, {m->y, {type, ys}}};
    tstop_run_args step = {.fetches = &m->train_op, .fetch_count = 1, .feeds = feeds, .feed_count = 2};
    for (int i = 0; i < STEPS; i++) TSTOP_TRY(tstop_runner_run(runner, &step, NULL, err));

    tstop_tensor line[2];
    tstop_run_args read = {.fetches = (tstop_value[]){m->slope, m->offset}, .fetch_count = 2};
    TSTOP_TRY(tstop_runner_run(runner, &read, line, err));
    (void)printf("y = %.3f x %+.3f\n", tstop_tensor_get(&line[0], 0), tstop_tensor_get(&line[1], 0));
    return TSTOP_OK;
}

int main(void) {
    tstop_error err;
    tstop_graph *g;
    tstop_runner *runner = NULL;
    tstop_status status = tstop_graph_new(NULL, &g, &err);
    if (status == TSTOP_OK) {
        line_model model = build(g);
        status = tstop_runner_new(g, NULL, &runner, &err);
        if (status == TSTOP_OK) status = fit(runner, &model, &err);
    }
    if (runner) tstop_runner_end(runner, status == TSTOP_OK ? NULL : &err);
    tstop_runner_free(runner);
    tstop_graph_free(g);
    if (status == TSTOP_OK) return 0;
    (void)fprintf(stderr, "%s\n", err.message);
    return 1;
}
