#include <inttypes.h>
#include <string.h>

#include "debug/probe/stepper/state.h"

static tstop_status fail_closed(tstop_error *err) {
    return tstop_fail(err, TSTOP_STATE, "the job is not in the stepper. Type invoke_stepper first");
}

static tstop_status fail_overtaken(tstop_error *err) {
    return tstop_fail(err, TSTOP_STATE,
                      "the value did not arrive whole: another injection may have come between. Try again");
}

void tstop_upload_release(tstop_upload *upload) {
    tstop_tensor_release(&upload->tensor);
    *upload = (tstop_upload){0};
}

static tstop_status begin_upload(tstop_stepper *stepper, const Tstop__Write *write, tstop_error *err) {
    const tstop_graph *g = tstop_runner_graph(tstop_run_runner(stepper->run));
    const Tstop__Input *named = write->tensor;
    const tstop_node *node =
        named && named->node < tstop_graph_node_count(g) ? tstop_graph_node(g, named->node) : NULL;
    tstop_upload upload = {.id = write->value_id};
    if (node && named->output < node->output_count) upload.target = (tstop_value){node, (int)named->output};
    const tstop_type *type = upload.target.node ? tstop_stepping_type(stepper->run, upload.target) : NULL;
    if (!type)
        return tstop_fail(err, TSTOP_NOT_FOUND, "this run does not use that tensor. lsn lists its nodes");
    tstop_upload_release(&stepper->upload);
    TSTOP_TRY(tstop_type_bytes(type, &upload.bytes, err));
    TSTOP_TRY(tstop_tensor_alloc(type, &upload.tensor, err));
    stepper->upload = upload;
    return TSTOP_OK;
}

tstop_status tstop_stepper_write(tstop_stepper *stepper, const Tstop__Write *write, tstop_error *err) {
    if (!stepper) return fail_closed(err);
    if (write->offset == 0) TSTOP_TRY(begin_upload(stepper, write, err));
    tstop_upload *upload = &stepper->upload;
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

static tstop_status check_order(const tstop_stepper *stepper, const Tstop__Resume *resume, tstop_error *err) {
    size_t count;
    tstop_stepping_steps(stepper->run, &count);
    if (resume->mode == TSTOP__RESUME__MODE__STEP &&
        (resume->position < -1 || resume->position > (int64_t)count))
        return tstop_fail(err, TSTOP_RANGE, "there is no position %" PRId64 ": the run computes %zu nodes",
                          resume->position, count);
    if (resume->mode != TSTOP__RESUME__MODE__INJECT) return TSTOP_OK;
    const tstop_upload *upload = &stepper->upload;
    bool has_arrived = resume->injection && upload->target.node &&
                       upload->id == resume->injection->value_id && upload->received == upload->bytes;
    return has_arrived ? TSTOP_OK : fail_overtaken(err);
}

tstop_status tstop_stepper_take_order(tstop_stepper *stepper, const Tstop__Resume *resume, tstop_error *err) {
    if (!stepper) {
        bool needs_stepper =
            resume->mode == TSTOP__RESUME__MODE__INJECT || resume->mode == TSTOP__RESUME__MODE__FINISH;
        return needs_stepper ? fail_closed(err) : TSTOP_OK;
    }
    TSTOP_TRY(check_order(stepper, resume, err));
    tstop_stepper_order *order = &stepper->order;
    tstop_arena_release(&order->arena);
    order->position = resume->position;
    order->who = tstop_arena_strdup(&order->arena, resume->client);
    order->expression =
        tstop_arena_strdup(&order->arena, resume->injection ? resume->injection->expression : "");
    return order->who && order->expression ? TSTOP_OK : tstop_fail_no_memory(err);
}
