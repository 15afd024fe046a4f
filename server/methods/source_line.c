#include "base/checked.h"
#include "debug/inspect/source.h"
#include "debug/trace/convert.h"
#include "server/console/tensors.h"
#include "server/methods.h"
#include "server/rpc/json.h"
#include "server/rpc/on_stop.h"
#include "server/sessions/describe.h"

enum { MOST_NODES = 500 };

static json_t *describe_node(const tstop_view *view, size_t position) {
    const Tstop__Node *node = view->graph->message->nodes[position];
    json_t *tensors = json_array();
    for (size_t output = 0; output < node->outputs; output++) {
        const tstop_view_tensor *tensor = tstop_view_output(view, position, output);
        if (!tensor) break;
        tstop_json_push(&tensors, json_pack("{so so so}", "name", tstop_json_text(tensor->name), "shape",
                                            tstop_describe_shape(&tensor->type.shape), "summary",
                                            tstop_describe_summary(&tensor->summary)));
    }
    return json_pack("{so so ss so}", "name", tstop_json_text(node->name), "op", tstop_json_text(node->op),
                     "phase", tstop_phase_name(node->phase), "tensors", tensors);
}

static json_t *describe_nodes(const tstop_view *view, const size_t *nodes, size_t count) {
    size_t bad_room = 0;
    for (size_t i = 0; i < count; i++) bad_room += tstop_source_count_not_finite(view, nodes[i]) > 0;
    size_t good_room = count - bad_room;
    /* Each kind may have half, and what the other leaves. */
    bad_room = tstop_size_min(bad_room, MOST_NODES - tstop_size_min(good_room, MOST_NODES / 2));
    good_room = MOST_NODES - bad_room;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        size_t *room = tstop_source_count_not_finite(view, nodes[i]) > 0 ? &bad_room : &good_room;
        if (*room == 0) continue;
        --*room;
        tstop_json_push(&list, describe_node(view, nodes[i]));
    }
    return list;
}

static tstop_status read_line(const tstop_view *view, const tstop_rpc_call *call, tstop_arena *arena,
                              json_t **out, tstop_error *err) {
    size_t number = (size_t)tstop_rpc_integer(call, "line");
    tstop_source_file file;
    TSTOP_TRY(
        tstop_source_open(view->graph->message, tstop_rpc_string(call, "file"), number, arena, &file, err));
    size_t count = file.lines[0].number == number ? file.lines[0].node_count : 0;
    *out = json_pack("{sI so}", "count", (json_int_t)count, "nodes",
                     describe_nodes(view, file.lines[0].nodes, count));
    return TSTOP_OK;
}

tstop_status tstop_method_source_line(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_rpc_answer_from_stop(server->registry, call, read_line, err);
}
