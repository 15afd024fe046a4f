#include "debug/trace/view.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "debug/trace/convert.h"

typedef struct tstop_view_key {
    size_t node, output, tensor;
} view_key;

static int compare_keys(const void *left, const void *right) {
    const view_key *a = left, *b = right;
    if (a->node != b->node) return a->node < b->node ? -1 : 1;
    return (a->output > b->output) - (a->output < b->output);
}

static tstop_status read_type(const Tstop__Tensor *message, tstop_type *type, tstop_error *err) {
    if (message->n_shape > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "it has %zu dimensions, and the limit is %d", message->n_shape,
                          TSTOP_MAX_RANK);
    if (message->dtype >= TSTOP_DTYPE_LIMIT)
        return tstop_fail(err, TSTOP_CORRUPT, "%u is not a dtype", message->dtype);
    *type = (tstop_type){.dtype = (tstop_dtype)message->dtype, .shape.rank = (int)message->n_shape};
    for (size_t i = 0; i < message->n_shape; i++) type->shape.dims[i] = message->shape[i];
    size_t bytes;
    return tstop_type_bytes(type, &bytes, err);
}

static tstop_status add_tensor(tstop_view *view, const Tstop__Tensor *message, tstop_error *err) {
    const Tstop__Graph *graph = view->graph->message;
    if (message->node >= graph->n_nodes || message->output >= graph->nodes[message->node]->outputs)
        return tstop_fail(err, TSTOP_CORRUPT, "the stop lists output %u of node %u, which the graph lacks",
                          message->output, message->node);
    const Tstop__Node *node = graph->nodes[message->node];
    size_t position = view->tensor_count++;
    tstop_view_tensor *tensor = &view->tensors[position];
    *tensor = (tstop_view_tensor){
        .name = tstop_arena_format(&view->arena, "%s:%u", node->name, message->output),
        .node = node,
        .node_position = message->node,
        .output = message->output,
        .summary = tstop_summary_from_wire(message->summary),
        .start = message->start,
        .duration = message->duration,
        .in_run = message->in_run,
        .matched = message->matched,
        .injected = message->injected,
        .unwatched = message->unwatched,
    };
    if (!tensor->name) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_context(err, read_type(message, &tensor->type, err), "%s", tensor->name));
    if (tstop_names_get(&view->by_name, tensor->name, NULL))
        return tstop_fail(err, TSTOP_CORRUPT, "the stop lists %s twice", tensor->name);
    view->by_node[position] = (view_key){message->node, message->output, position};
    return tstop_names_put(&view->by_name, tensor->name, position, err);
}

static bool are_nodes(const tstop_view *view, const uint32_t *nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (nodes[i] >= view->graph->message->n_nodes) return false;
    return true;
}

static tstop_status check_stepper(const tstop_view *view, const Tstop__Stepper *stepper, tstop_error *err) {
    if (are_nodes(view, stepper->nodes, stepper->n_nodes) &&
        are_nodes(view, stepper->steps, stepper->n_steps) && are_nodes(view, stepper->ran, stepper->n_ran) &&
        stepper->position <= stepper->n_steps)
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "the stepper names a node that the graph lacks");
}

static tstop_status fill(tstop_view *view, const Tstop__Summaries *const *parts, size_t part_count,
                         tstop_error *err) {
    if (!view->stop->run) return tstop_fail(err, TSTOP_CORRUPT, "the stop does not say which run it is at");
    if (view->stop->graph_id != view->graph->message->id)
        return tstop_fail(err, TSTOP_CORRUPT, "the stop names graph %" PRIu64 ", not graph %" PRIu64,
                          view->stop->graph_id, view->graph->message->id);
    if (view->stop->stepper) TSTOP_TRY(check_stepper(view, view->stop->stepper, err));
    size_t count = 0;
    for (size_t i = 0; i < part_count; i++) count += parts[i]->n_tensors;
    if (count > TSTOP_WIRE_MAX_TENSORS)
        return tstop_fail(err, TSTOP_LIMIT, "the stop lists %zu tensors, and the limit is %d", count,
                          TSTOP_WIRE_MAX_TENSORS);
    view->tensors = tstop_arena_new(&view->arena, tstop_view_tensor, count);
    view->by_node = tstop_arena_new(&view->arena, view_key, count);
    if (!view->tensors || !view->by_node) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < part_count; i++) {
        if (parts[i]->stop_id != view->stop->id)
            return tstop_fail(err, TSTOP_CORRUPT, "stop %" PRIu64 " came with summaries of stop %" PRIu64,
                              view->stop->id, parts[i]->stop_id);
        for (size_t k = 0; k < parts[i]->n_tensors; k++)
            TSTOP_TRY(add_tensor(view, parts[i]->tensors[k], err));
    }
    qsort(view->by_node, count, sizeof *view->by_node, compare_keys);
    return TSTOP_OK;
}

tstop_status tstop_view_init(tstop_view *view, const tstop_graph_index *graph, const Tstop__Stop *stop,
                             const Tstop__Summaries *const *parts, size_t part_count,
                             tstop_view_source source, tstop_error *err) {
    *view = (tstop_view){.graph = graph, .stop = stop, .source = source};
    tstop_status status = fill(view, parts, part_count, err);
    if (status != TSTOP_OK) tstop_view_release(view);
    return status;
}

size_t tstop_view_tensor_bytes(const tstop_view_tensor *tensor) {
    return tstop_shape_count(&tensor->type.shape) * tstop_dtype_size(tensor->type.dtype);
}

void tstop_view_release(tstop_view *view) {
    tstop_names_release(&view->by_name);
    tstop_arena_release(&view->arena);
    *view = (tstop_view){0};
}

const tstop_view_tensor *tstop_view_output(const tstop_view *view, size_t node, size_t output) {
    view_key wanted = {.node = node, .output = output};
    const view_key *key = bsearch(&wanted, view->by_node, view->tensor_count, sizeof wanted, compare_keys);
    return key ? &view->tensors[key->tensor] : NULL;
}

tstop_status tstop_view_type(const tstop_view *view, size_t node, size_t output, tstop_type *out,
                             tstop_error *err) {
    const tstop_view_tensor *tensor = tstop_view_output(view, node, output);
    if (tensor) {
        *out = tensor->type;
        return TSTOP_OK;
    }
    const Tstop__Stepper *stepper = view->stop->stepper;
    for (size_t i = 0; stepper && i < stepper->n_ahead; i++)
        if (stepper->ahead[i]->node == node && stepper->ahead[i]->output == output)
            return read_type(stepper->ahead[i], out, err);
    return tstop_fail(err, TSTOP_NOT_FOUND, "run #%" PRId64 " has no tensor %s:%zu", view->stop->run->number,
                      view->graph->message->nodes[node]->name, output);
}

static tstop_status explain_absence(const tstop_view *view, const char *name, size_t node, tstop_error *err) {
    int64_t run = view->stop->run->number;
    if (view->graph->message->nodes[node]->outputs == 0)
        return tstop_fail(err, TSTOP_NOT_FOUND, "%s has no outputs to read. See node_info %s", name, name);
    if (view->stop->stepper)
        return tstop_fail(err, TSTOP_NOT_FOUND, "%s has no value yet. Type cont %s to compute it", name,
                          name);
    if (view->stop->narrowed)
        return tstop_fail(err, TSTOP_NOT_FOUND,
                          "%s was not watched in run #%" PRId64
                          ": lt lists what the patterns of run left in. A plain run watches all",
                          name, run);
    if (!view->stop->computed)
        return tstop_fail(
            err, TSTOP_NOT_FOUND,
            "%s has no value yet, since run #%" PRId64 " has not started. Type run to compute it", name, run);
    return tstop_fail(err, TSTOP_NOT_FOUND,
                      "%s is in the graph, but run #%" PRId64 " did not compute it. lt lists what it did",
                      name, run);
}

tstop_status tstop_view_find(const tstop_view *view, const char *name, const tstop_view_tensor **out,
                             tstop_error *err) {
    size_t position;
    if (tstop_names_get(&view->by_name, name, &position)) {
        *out = &view->tensors[position];
        return TSTOP_OK;
    }
    *out = NULL;
    if (tstop_graph_index_find(view->graph, name, &position, err) == TSTOP_OK) {
        if (tstop_names_get(&view->graph->by_name, name, NULL)) *out = tstop_view_output(view, position, 0);
        return *out ? TSTOP_OK : explain_absence(view, name, position, err);
    }

    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < view->tensor_count; i++) tstop_nearest_offer(&nearest, view->tensors[i].name);
    if (!nearest.best) return tstop_error_status(err); /* The graph's message may have a node to offer. */
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no tensor \"%s\"", name);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_view_read(const tstop_view *view, const tstop_view_tensor *tensor,
                             const tstop_slice *slice, size_t first, size_t count, void *out,
                             tstop_error *err) {
    TSTOP_TRY(tstop_slice_check(slice, &tensor->type.shape, err));
    size_t total = tstop_slice_count(slice);
    if (first > total || count > total - first)
        return tstop_fail(err, TSTOP_RANGE, "cannot read %zu elements from %zu on: the slice of %s has %zu",
                          count, first, tensor->name, total);
    if (count == 0) return TSTOP_OK;
    return view->source.read(view->source.state, (size_t)(tensor - view->tensors), slice, first, count, out,
                             err);
}

tstop_status tstop_view_summarize(const tstop_view *view, const tstop_view_tensor *tensor,
                                  const tstop_slice *slice, tstop_summary *out, tstop_error *err) {
    TSTOP_TRY(tstop_slice_check(slice, &tensor->type.shape, err));
    /* A slice repeats no element, so one with as many as the tensor has them all. */
    if (tstop_slice_count(slice) == tstop_shape_count(&tensor->type.shape)) {
        *out = tensor->summary;
        return TSTOP_OK;
    }
    return view->source.summarize(view->source.state, (size_t)(tensor - view->tensors), slice, out, err);
}
