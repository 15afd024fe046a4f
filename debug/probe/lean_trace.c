#include "debug/probe/lean_trace.h"

#include <string.h>

#include "base/clock.h"
#include "debug/trace/convert.h"
#include "engine/node.h"
#include "engine/observe.h"
#include "engine/recompute.h"

enum { MOST_SECONDS = 60, COPIES = 4 };

typedef struct {
    tstop_recomputer *recomputer;
    double deadline;
    tstop_value *values; /* for each of the view's tensors */
    /* The trace goes back and forth between a tensor and its inputs, and each turn could cost a pass. */
    struct {
        size_t position;
        tstop_tensor tensor;
    } copies[COPIES];
    size_t copies_made;
    tstop_arena arena;
} lean_run;

static void copy_if_there_is_room(lean_run *lean, size_t position, const tstop_tensor *tensor) {
    size_t slot = lean->copies_made++ % COPIES;
    tstop_tensor *copy = &lean->copies[slot].tensor;
    tstop_error no_room;
    tstop_tensor_release(copy);
    lean->copies[slot].position = position;
    if (tstop_tensor_alloc(&tensor->type, copy, &no_room) == TSTOP_OK)
        memcpy(copy->data, tensor->data,
               tstop_shape_count(&tensor->type.shape) * tstop_dtype_size(tensor->type.dtype));
    else
        *copy = (tstop_tensor){0};
}

static tstop_status fetch(lean_run *lean, size_t position, const tstop_tensor **out, tstop_error *err) {
    for (size_t i = 0; i < COPIES; i++) {
        *out = &lean->copies[i].tensor;
        if ((*out)->data && lean->copies[i].position == position) return TSTOP_OK;
    }
    if (tstop_clock_now() > lean->deadline)
        return tstop_fail(err, TSTOP_LIMIT,
                          "its tensors do not fit in memory, and computing them one by one took over %d s",
                          MOST_SECONDS);
    tstop_value value = lean->values[position];
    TSTOP_TRY(tstop_recomputer_get(lean->recomputer, value, out, err));
    if (value.node->input_count > 0) copy_if_there_is_room(lean, position, *out);
    return TSTOP_OK;
}

static tstop_status read_slice(void *state, size_t position, const tstop_slice *slice, size_t first,
                               size_t count, void *out, tstop_error *err) {
    const tstop_tensor *tensor;
    TSTOP_TRY(fetch(state, position, &tensor, err));
    tstop_slice_copy(tensor, slice, first, count, out);
    return TSTOP_OK;
}

static tstop_status summarize_slice(void *state, size_t position, const tstop_slice *slice,
                                    tstop_summary *out, tstop_error *err) {
    const tstop_tensor *tensor;
    TSTOP_TRY(fetch(state, position, &tensor, err));
    *out = tstop_slice_summarize(tensor, slice);
    return TSTOP_OK;
}

static tstop_status list_tensor(lean_run *lean, tstop_value value, Tstop__Summaries *list, tstop_error *err) {
    const tstop_tensor *tensor;
    TSTOP_TRY(tstop_recomputer_get(lean->recomputer, value, &tensor, err));
    tstop_summary summary = tstop_summarize(tensor);
    Tstop__Summary summary_message = tstop_summary_to_wire(&summary);
    Tstop__Tensor message = TSTOP__TENSOR__INIT;
    message.node = (uint32_t)value.node->id;
    message.output = (uint32_t)value.output;
    message.dtype = tensor->type.dtype;
    message.n_shape = (size_t)tensor->type.shape.rank;
    message.shape = tstop_arena_copy(&lean->arena, tensor->type.shape.dims, message.n_shape, sizeof(int64_t));
    message.summary = tstop_arena_copy(&lean->arena, &summary_message, 1, sizeof summary_message);
    message.in_run = true;
    lean->values[list->n_tensors] = value;
    list->tensors[list->n_tensors] = tstop_arena_copy(&lean->arena, &message, 1, sizeof message);
    bool is_whole = list->tensors[list->n_tensors++] && message.shape && message.summary;
    return is_whole ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status make_view(lean_run *lean, const tstop_node *const *nodes, size_t count,
                              const tstop_view *partial, tstop_view *out, tstop_error *err) {
    size_t room = 0;
    for (size_t i = 0; i < count; i++) room += nodes[i]->output_count;
    Tstop__Summaries list = TSTOP__SUMMARIES__INIT;
    list.stop_id = partial->stop->id;
    list.tensors = tstop_arena_new(&lean->arena, Tstop__Tensor *, room);
    lean->values = tstop_arena_new(&lean->arena, tstop_value, room);
    if (!list.tensors || !lean->values) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++)
        for (size_t output = 0; output < nodes[i]->output_count; output++)
            TSTOP_TRY(list_tensor(lean, (tstop_value){nodes[i], (int)output}, &list, err));
    return tstop_view_init(
        out, partial->graph, partial->stop, (const Tstop__Summaries *[]){&list}, 1,
        (tstop_view_source){.state = lean, .read = read_slice, .summarize = summarize_slice}, err);
}

tstop_status tstop_trace_lean(tstop_run *run, const tstop_view *partial, tstop_value damage,
                              const tstop_vitals *vitals, tstop_arena *arena, Tstop__Incident **out,
                              tstop_error *err) {
    size_t count;
    const tstop_node *const *nodes = tstop_run_nodes(run, &count);
    lean_run lean = {.deadline = tstop_clock_now() + (double)MOST_SECONDS};
    TSTOP_TRY(tstop_recomputer_open(run, &lean.recomputer, err));
    tstop_view view = {0};
    tstop_status status = make_view(&lean, nodes, count, partial, &view, err);
    if (status == TSTOP_OK)
        status = tstop_trace(&view, tstop_view_output(&view, damage.node->id, (size_t)damage.output), vitals,
                             arena, out, err);
    tstop_view_release(&view);
    for (size_t i = 0; i < COPIES; i++) tstop_tensor_release(&lean.copies[i].tensor);
    tstop_arena_release(&lean.arena);
    TSTOP_TRY(tstop_recomputer_close(lean.recomputer, err));
    return status;
}
