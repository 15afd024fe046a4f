#include "model.h"

#include <string.h>

#include <trainstop/runner.h>

#include "base/arena.h"
#include "engine/node.h"
#include "engine/random.h"

enum { MAX_FEEDS = 32 };

static struct {
    tstop_graph *g;
    tstop_runner *runner;
    size_t runner_nodes; /* the size of the graph that the runner was made for */
    tstop_arena arena;
    tstop_feed feeds[MAX_FEEDS];
    size_t feed_count;
    bool batch_is_open;
} model;

int model_teardown(void **state) {
    (void)state;
    tstop_runner_free(model.runner);
    tstop_graph_free(model.g);
    tstop_arena_release(&model.arena);
    memset(&model, 0, sizeof model);
    return 0;
}

tstop_graph *model_new(void) {
    tstop_error err;
    model_teardown(NULL);
    assert_ok(tstop_graph_new(NULL, &model.g, &err));
    return model.g;
}

bool set_batch_open(bool is_open) {
    bool was_open = model.batch_is_open;
    model.batch_is_open = is_open;
    return was_open;
}

tstop_value gradient_of(tstop_graph *g, tstop_value y, tstop_value x) {
    tstop_value dx;
    tstop_gradients(g, y, &x, 1, &dx);
    return dx;
}

void leave_batch_open(void) {
    set_batch_open(true);
}

static tstop_tensor new_tensor(tstop_type type) {
    tstop_tensor tensor = {
        type, tstop_arena_alloc(&model.arena, tstop_shape_count(&type.shape), tstop_dtype_size(type.dtype))};
    assert_non_null(tensor.data);
    return tensor;
}

static const tstop_feed *new_feed(tstop_dtype dtype, tstop_shape shape) {
    test_require(model.feed_count < MAX_FEEDS, "too many feeds");
    tstop_feed *added = &model.feeds[model.feed_count++];
    const char *name = tstop_arena_format(&model.arena, "x%zu", model.feed_count);
    added->tensor = new_tensor((tstop_type){dtype, shape});
    if (model.batch_is_open && shape.rank > 1) shape.dims[0] = TSTOP_ANY;
    added->placeholder = tstop_placeholder(model.g, name, dtype, shape);
    return added;
}

tstop_value feed(tstop_dtype dtype, tstop_shape shape, const double *values, size_t count) {
    const tstop_feed *added = new_feed(dtype, shape);
    assert_int_equal(count, tstop_shape_count(&shape));
    for (size_t i = 0; i < count; i++) tstop_tensor_set(&added->tensor, i, values[i]);
    return added->placeholder;
}

tstop_value feed_vector(tstop_dtype dtype, const double *values, size_t count) {
    return feed(dtype, TSTOP_SHAPE((int64_t)count), values, count);
}

tstop_value feed_random(tstop_dtype dtype, tstop_shape shape, double low, double high) {
    const tstop_feed *added = new_feed(dtype, shape);
    uint64_t key = tstop_random_key(model.feed_count, 0, "feed");
    for (size_t i = 0; i < tstop_shape_count(&shape); i++)
        tstop_tensor_set(&added->tensor, i, low + (high - low) * tstop_random_uniform(key, i));
    return added->placeholder;
}

const tstop_tensor *fed(tstop_value placeholder) {
    size_t i = 0;
    while (i < model.feed_count && model.feeds[i].placeholder.node != placeholder.node) i++;
    test_require(i < model.feed_count, "%s is not fed", tstop_value_name(placeholder));
    return &model.feeds[i].tensor;
}

tstop_status try_compute(tstop_value value, const tstop_tensor **out, tstop_error *err) {
    TSTOP_TRY(tstop_graph_status(model.g, err));
    if (model.runner_nodes != tstop_graph_node_count(model.g)) {
        tstop_runner_free(model.runner);
        model.runner = NULL;
        TSTOP_TRY(tstop_runner_new(model.g, &(tstop_runner_options){.threads = 2}, &model.runner, err));
        model.runner_nodes = tstop_graph_node_count(model.g);
    }
    tstop_tensor result, *copy = tstop_arena_new(&model.arena, tstop_tensor, 1);
    assert_non_null(copy);
    TSTOP_TRY(tstop_runner_run(model.runner, &(tstop_run_args){&value, 1, model.feeds, model.feed_count},
                               &result, err));
    *copy = new_tensor(result.type);
    size_t count = tstop_shape_count(&result.type.shape);
    if (count) memcpy(copy->data, result.data, count * tstop_dtype_size(result.type.dtype));
    *out = copy;
    return TSTOP_OK;
}

const tstop_tensor *compute(tstop_value value) {
    tstop_error err;
    const tstop_tensor *result = NULL;
    assert_ok(try_compute(value, &result, &err));
    return result;
}

void check_values(tstop_value value, const double *expected, size_t count, const char *file, int line) {
    const tstop_tensor *result = compute(value);
    test_require(tstop_shape_count(&result->type.shape) == count, "%s:%d: the shape is %s", file, line,
                 tstop_shape_format(&result->type.shape).text);
    for (size_t i = 0; i < count; i++)
        test_assert_close(tstop_tensor_get(result, i), expected[i],
                          result->type.dtype == TSTOP_F32 ? 1e-6 : 1e-14, file, line);
}
