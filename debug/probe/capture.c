#include "debug/probe/capture.h"

#include "base/checked.h"
#include "debug/probe/describe.h"
#include "debug/trace/convert.h"
#include "engine/node.h"
#include "engine/observe.h"
#include "engine/stepping.h"

enum { TENSORS_PER_PART = 4096 };

typedef struct {
    tstop_run_capture *capture;
    const tstop_run *run;
    const tstop_watchlist *watched;
    bool *is_listed; /* for each node */
    Tstop__Tensor *tensors, **pointers;
    Tstop__Summary *summaries;
    size_t count;
} listing;

static bool is_always_readable(const tstop_node *node) {
    return node->kind == TSTOP_NODE_PLACEHOLDER || tstop_node_is_stateful(node);
}

static void list_node(listing *list, const tstop_node *node, bool in_run, bool is_timed) {
    if (list->is_listed[node->id]) return;
    list->is_listed[node->id] = true;
    tstop_timing timing = is_timed ? tstop_run_timing(list->run, node) : (tstop_timing){0};
    for (size_t output = 0; output < node->output_count; output++) {
        tstop_value named = {node, (int)output};
        const tstop_tensor *found = tstop_run_tensor(list->run, named);
        bool is_watched = tstop_watchlist_has(list->watched, named);
        if (!found || (!is_watched && !is_always_readable(node))) continue;
        size_t position = list->count++;
        tstop_tensor *value = &list->capture->values[position];
        *value = *found;
        tstop_summary summary = tstop_run_summary(list->run, named);
        list->summaries[position] = tstop_summary_to_wire(&summary);

        Tstop__Tensor *tensor = list->pointers[position] = &list->tensors[position];
        tstop__tensor__init(tensor);
        tensor->node = (uint32_t)node->id;
        tensor->output = (uint32_t)output;
        tensor->dtype = value->type.dtype;
        tensor->n_shape = (size_t)value->type.shape.rank;
        tensor->shape = value->type.shape.dims;
        tensor->summary = &list->summaries[position];
        tensor->unwatched = !is_watched;
        tensor->start = timing.start;
        tensor->duration = timing.duration;
        tensor->injected = tstop_run_is_injected(list->run, named);
        tensor->in_run = in_run || tensor->injected;
    }
}

static tstop_status list_tensors(listing *list, bool is_observed, tstop_error *err) {
    const tstop_graph *g = tstop_runner_graph(tstop_run_runner(list->run));
    tstop_arena *arena = &list->capture->arena;
    size_t node_count = tstop_graph_node_count(g), room = 0;
    for (size_t i = 0; i < node_count; i++) room += tstop_graph_node(g, i)->output_count;
    list->is_listed = tstop_arena_new(arena, bool, node_count);
    list->tensors = tstop_arena_new(arena, Tstop__Tensor, room);
    list->pointers = tstop_arena_new(arena, Tstop__Tensor *, room);
    list->summaries = tstop_arena_new(arena, Tstop__Summary, room);
    list->capture->values = tstop_arena_new(arena, tstop_tensor, room);
    if (!list->is_listed || !list->tensors || !list->pointers || !list->summaries || !list->capture->values)
        return tstop_fail_no_memory(err);

    if (list->capture->stop.computed) {
        size_t count;
        const tstop_node *const *nodes = tstop_run_nodes(list->run, &count);
        for (size_t i = 0; i < count; i++) {
            /* The stepper lists what it has computed. What the run was given can still be read. */
            bool is_computed = nodes[i]->kind == TSTOP_NODE_COMPUTED || nodes[i]->kind == TSTOP_NODE_UPDATE;
            list_node(list, nodes[i], is_computed || !list->capture->stop.stepper, is_observed);
        }
    }
    for (size_t i = 0; i < node_count; i++) {
        const tstop_node *node = tstop_graph_node(g, i);
        if (is_always_readable(node)) list_node(list, node, false, false);
    }
    return TSTOP_OK;
}

static tstop_status cut_into_parts(const listing *list, tstop_run_capture *capture, tstop_error *err) {
    size_t count = (list->count + TENSORS_PER_PART - 1) / TENSORS_PER_PART;
    Tstop__Summaries *parts = tstop_arena_new(&capture->arena, Tstop__Summaries, count);
    capture->parts = tstop_arena_new(&capture->arena, Tstop__Summaries *, count);
    if (!parts || !capture->parts) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        tstop__summaries__init(&parts[i]);
        parts[i].stop_id = capture->stop.id;
        parts[i].tensors = list->pointers + i * TENSORS_PER_PART;
        parts[i].n_tensors = tstop_size_min(TENSORS_PER_PART, list->count - i * TENSORS_PER_PART);
        capture->parts[capture->part_count++] = &parts[i];
    }
    return TSTOP_OK;
}

static tstop_status read_slice(void *state, size_t tensor, const tstop_slice *slice, size_t first,
                               size_t count, void *out, tstop_error *err) {
    (void)err;
    tstop_slice_copy(&((tstop_run_capture *)state)->values[tensor], slice, first, count, out);
    return TSTOP_OK;
}

static tstop_status summarize_slice(void *state, size_t tensor, const tstop_slice *slice, tstop_summary *out,
                                    tstop_error *err) {
    (void)err;
    *out = tstop_slice_summarize(&((tstop_run_capture *)state)->values[tensor], slice);
    return TSTOP_OK;
}

static tstop_status describe_loss(tstop_run_capture *capture, const tstop_run *run, tstop_error *err) {
    const tstop_tensor *loss = capture->stop.computed ? tstop_run_tensor(run, tstop_run_loss(run)) : NULL;
    if (!loss) return TSTOP_OK;
    capture->stop.loss = tstop_arena_new(&capture->arena, Tstop__Score, 1);
    if (!capture->stop.loss) return tstop_fail_no_memory(err);
    tstop__score__init(capture->stop.loss);
    capture->stop.loss->value = tstop_tensor_get(loss, 0);
    return TSTOP_OK;
}

tstop_status tstop_run_capture_init(tstop_run_capture *capture, const tstop_run *run,
                                    const tstop_graph_index *graph, const Tstop__Stop *stop,
                                    const tstop_watchlist *watched, bool is_observed, tstop_error *err) {
    *capture = (tstop_run_capture){.stop = *stop};
    capture->stop.graph_id = graph->message->id;
    capture->stop.run = &capture->run;
    listing list = {.capture = capture, .run = run, .watched = watched};
    TSTOP_TRY(tstop_describe_engine_run(run, &capture->arena, &capture->run, err));
    TSTOP_TRY(describe_loss(capture, run, err));
    TSTOP_TRY(list_tensors(&list, is_observed, err));
    TSTOP_TRY(cut_into_parts(&list, capture, err));
    return tstop_view_init(
        &capture->view, graph, &capture->stop, (const Tstop__Summaries *const *)capture->parts,
        capture->part_count,
        (tstop_view_source){.state = capture, .read = read_slice, .summarize = summarize_slice}, err);
}

void tstop_run_capture_mark(tstop_run_capture *capture, tstop_value match) {
    const tstop_view_tensor *listed = tstop_view_output(&capture->view, match.node->id, (size_t)match.output);
    if (!listed) return;
    size_t position = (size_t)(listed - capture->view.tensors);
    capture->view.tensors[position].matched = true;
    capture->parts[position / TENSORS_PER_PART]->tensors[position % TENSORS_PER_PART]->matched = true;
}

void tstop_run_capture_release(tstop_run_capture *capture) {
    tstop_view_release(&capture->view);
    tstop_arena_release(&capture->arena);
}
