#include "debug/inspect/source.h"
#include "server/console/tensors.h"
#include "server/methods.h"
#include "server/rpc/json.h"
#include "server/rpc/on_stop.h"
#include "server/sessions/describe.h"

static size_t result_of(const Tstop__Graph *graph, const tstop_source_line *line) {
    for (size_t i = line->node_count; i-- > 0;)
        if (graph->nodes[line->nodes[i]]->phase == TSTOP__PHASE__PHASE_FORWARD) return line->nodes[i];
    return line->nodes[line->node_count - 1];
}

static void put_what_it_made(json_t **object, const tstop_view *view, const tstop_source_line *line) {
    const Tstop__Graph *graph = view->graph->message;
    json_t *names = json_array();
    size_t not_finite = 0, bad_gradients = 0;
    for (size_t i = 0; i < line->node_count; i++) {
        tstop_json_push(&names, tstop_json_text(graph->nodes[line->nodes[i]]->name));
        size_t count = tstop_source_count_not_finite(view, line->nodes[i]);
        not_finite += count;
        if (graph->nodes[line->nodes[i]]->phase == TSTOP__PHASE__PHASE_BACKWARD) bad_gradients += count;
    }
    tstop_json_put(object, "nodes", names);
    tstop_json_put(object, "not_finite", json_integer((json_int_t)not_finite));
    tstop_json_put(object, "bad_gradients", json_integer((json_int_t)bad_gradients));
    size_t result = result_of(graph, line);
    tstop_json_put(object, "result", tstop_json_text(graph->nodes[result]->name));
    const tstop_view_tensor *tensor = tstop_view_output(view, result, 0);
    if (!tensor) return;
    tstop_json_put(object, "shape", tstop_describe_shape(&tensor->type.shape));
    tstop_json_put(object, "summary", tstop_describe_summary(&tensor->summary));
}

static tstop_status read_file(const tstop_view *view, const tstop_rpc_call *call, tstop_arena *arena,
                              json_t **out, tstop_error *err) {
    tstop_source_file file;
    TSTOP_TRY(tstop_source_open(view->graph->message, tstop_rpc_string(call, "file"), 0, arena, &file, err));
    bool is_text_only = tstop_rpc_boolean(call, "text_only");
    json_t *lines = json_array();
    for (const tstop_source_line *line = file.lines; line < file.lines + file.line_count; line++) {
        json_t *object =
            json_pack("{sI so}", "line", (json_int_t)line->number, "text", tstop_json_text(line->text));
        if (line->node_count > 0 && !is_text_only) put_what_it_made(&object, view, line);
        tstop_json_push(&lines, object);
    }
    *out = json_pack("{so so so}", "file", tstop_json_text(file.path), "problem",
                     tstop_json_text(file.problem), "lines", lines);
    return TSTOP_OK;
}

tstop_status tstop_method_source_file(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_rpc_answer_from_stop(server->registry, call, read_file, err);
}
