#include "server/tensors/look.h"

#include <inttypes.h>
#include <string.h>

#include "server/sessions/registry.h"

tstop_status tstop_look_axes(const tstop_look *look, const char *name, int64_t absent,
                             int64_t out[TSTOP_MAX_RANK], tstop_error *err) {
    const tstop_view_tensor *tensor = look->window.of.tensor;
    const json_t *list = tstop_rpc_param(look->call, name);
    for (size_t axis = 0; axis < TSTOP_MAX_RANK; axis++) {
        const json_t *item = json_array_get(list, axis);
        out[axis] = !item                   ? absent
                    : json_is_integer(item) ? json_integer_value(item)
                                            : (int64_t)json_real_value(item);
    }
    if (!list || json_array_size(list) == (size_t)tensor->type.shape.rank) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "\"%s\" needs a number for each axis of %s, whose shape is %s. It has %zu", name,
                      tensor->name, tstop_shape_format(&tensor->type.shape).text, json_array_size(list));
}

size_t tstop_look_choice(const tstop_look *look, const char *name, const char *const *words, size_t count) {
    const char *word = tstop_rpc_string(look->call, name);
    for (size_t i = 0; word && i < count; i++)
        if (strcmp(word, words[i]) == 0) return i;
    return 0;
}

static tstop_status read_slice(tstop_look *look, tstop_error *err) {
    int64_t start[TSTOP_MAX_RANK], count[TSTOP_MAX_RANK];
    TSTOP_TRY(tstop_look_axes(look, "start", 0, start, err));
    TSTOP_TRY(tstop_look_axes(look, "count", INT64_MAX, count, err));
    const tstop_view_tensor *tensor = look->window.of.tensor;
    const tstop_shape *shape = &tensor->type.shape;
    look->window.slice.rank = shape->rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t room = shape->dims[axis] - start[axis];
        if (start[axis] > 0 && room <= 0)
            return tstop_fail(err, TSTOP_RANGE,
                              "the start %" PRId64 " is past axis %d of %s, whose shape is %s", start[axis],
                              axis, tensor->name, tstop_shape_format(shape).text);
        look->window.slice.axes[axis] =
            (tstop_range){start[axis], 1, count[axis] < room ? count[axis] : room};
    }
    return TSTOP_OK;
}

static tstop_status find_counterpart(tstop_window *window, const tstop_view *other, tstop_error *err) {
    const tstop_view_tensor *tensor = window->of.tensor;
    window->less.view = other;
    TSTOP_TRY(tstop_context(err, tstop_view_find(other, tensor->name, &window->less.tensor, err),
                            "at stop %" PRIu64, other->stop->id));
    const tstop_shape *shape = &window->less.tensor->type.shape;
    if (tstop_shape_equal(&tensor->type.shape, shape)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "%s has the shape %s at stop %" PRIu64 " and %s at stop %" PRIu64
                      ", so one cannot be subtracted from the other. Choose another stop",
                      tensor->name, tstop_shape_format(&tensor->type.shape).text, window->of.view->stop->id,
                      tstop_shape_format(shape).text, other->stop->id);
}

/* The caller releases both captures, even after a failure. */
static tstop_status open_look(tstop_look *look, tstop_session *session, tstop_capture **capture,
                              tstop_capture **other, tstop_error *err) {
    TSTOP_TRY(tstop_session_find_stop(session, tstop_rpc_integer(look->call, "stop"), capture, err));
    look->view = tstop_capture_view(*capture);
    const char *name = tstop_rpc_string(look->call, "tensor");
    if (!name) return TSTOP_OK;
    look->window.of.view = look->view;
    TSTOP_TRY(tstop_view_find(look->view, name, &look->window.of.tensor, err));
    TSTOP_TRY(read_slice(look, err));
    if (!tstop_rpc_param(look->call, "against")) return TSTOP_OK;
    TSTOP_TRY(tstop_session_find_stop(session, tstop_rpc_integer(look->call, "against"), other, err));
    return find_counterpart(&look->window, tstop_capture_view(*other), err);
}

tstop_status tstop_look_answer(tstop_server *server, tstop_rpc_call *call, tstop_looker *looker,
                               tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(server->registry, tstop_rpc_string(call, "id"), &session, err));
    tstop_look look = {.call = call};
    tstop_capture *capture = NULL, *other = NULL;
    json_t *result = NULL;
    tstop_status status = open_look(&look, session, &capture, &other, err);
    if (status == TSTOP_OK) status = looker(&look, &result, err);
    if (status == TSTOP_OK) {
        tstop_json_put(&result, "stop", json_integer((json_int_t)look.view->stop->id));
        tstop_rpc_answer(call, result);
    }
    tstop_arena_release(&look.arena);
    tstop_capture_release(other);
    tstop_capture_release(capture);
    tstop_session_release(session);
    return status;
}
