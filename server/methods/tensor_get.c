#include "server/console/tensors.h"
#include "server/tensors/look.h"

static tstop_status describe(tstop_look *look, json_t **result, tstop_error *err) {
    (void)err;
    const tstop_view_tensor *tensor = look->window.of.tensor;
    const Tstop__Node *node = tensor->node;
    *result = json_pack("{so so so so}", "tensor", tstop_describe_tensor(tensor), "node",
                        tstop_json_text(node->name), "file", tstop_json_text_or_null(node->file), "line",
                        node->file[0] && node->line > 0 ? json_integer(node->line) : json_null());
    return TSTOP_OK;
}

tstop_status tstop_method_tensor_get(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_look_answer(server, call, describe, err);
}
