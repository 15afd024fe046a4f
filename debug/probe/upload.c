#include "debug/probe/upload.h"

#include <string.h>

#include "engine/node.h"

static tstop_status fail_overtaken(tstop_error *err) {
    return tstop_fail(err, TSTOP_STATE,
                      "the value did not arrive whole: another injection may have come between. Try again");
}

tstop_value tstop_upload_target(const tstop_graph *g, const Tstop__Write *write) {
    const Tstop__Input *named = write->tensor;
    const tstop_node *node =
        named && named->node < tstop_graph_node_count(g) ? tstop_graph_node(g, named->node) : NULL;
    return node && named->output < node->output_count ? (tstop_value){node, (int)named->output}
                                                      : (tstop_value){0};
}

static tstop_status begin(tstop_upload *upload, uint64_t id, tstop_value target, const tstop_type *type,
                          tstop_error *err) {
    tstop_upload_release(upload);
    tstop_upload begun = {.id = id, .target = target};
    TSTOP_TRY(tstop_type_bytes(type, &begun.bytes, err));
    TSTOP_TRY(tstop_tensor_alloc(type, &begun.tensor, err));
    *upload = begun;
    return TSTOP_OK;
}

tstop_status tstop_upload_write(tstop_upload *upload, const Tstop__Write *write, tstop_value target,
                                const tstop_type *type, tstop_error *err) {
    if (write->offset == 0) TSTOP_TRY(begin(upload, write->value_id, target, type, err));
    if (write->value_id != upload->id || write->offset != upload->received) return fail_overtaken(err);
    if (write->data.len > upload->bytes - upload->received)
        return tstop_fail(err, TSTOP_RANGE, "%s takes only %zu bytes", tstop_value_name(upload->target),
                          upload->bytes);
    unsigned char *part = (unsigned char *)upload->tensor.data + upload->received;
    if (write->data.len) memcpy(part, write->data.data, write->data.len);
    if (upload->tensor.type.dtype == TSTOP_BOOL) /* Kernels may assume 0 or 1. */
        for (size_t i = 0; i < write->data.len; i++) part[i] = part[i] != 0;
    upload->received += write->data.len;
    return TSTOP_OK;
}

tstop_status tstop_upload_check(const tstop_upload *upload, uint64_t id, tstop_error *err) {
    bool has_arrived = upload->target.node && upload->id == id && upload->received == upload->bytes;
    return has_arrived ? TSTOP_OK : fail_overtaken(err);
}

void tstop_upload_release(tstop_upload *upload) {
    tstop_tensor_release(&upload->tensor);
    *upload = (tstop_upload){0};
}
