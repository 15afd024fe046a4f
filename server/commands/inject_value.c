#include <stdatomic.h>

#include "base/checked.h"
#include "debug/inspect/replacement.h"
#include "engine/strided.h"
#include "protocol/wire.h"
#include "server/console/control.h"
#include "server/console/evaluate.h"
#include "server/console/stepper.h"

enum { PART_BYTES = TSTOP_WIRE_MAX_SERVER_MESSAGE - 1024 }; /* the rest is for the message around it */

typedef struct {
    uint64_t id;
    const char *name;
    tstop_stepper_target target;
    tstop_type type;
} injection;

/* Broadcasts as it goes, so that a scalar for a huge tensor takes no memory here. */
static tstop_status send_parts(tstop_console *console, const injection *job, const tstop_tensor *value,
                               tstop_error *err) {
    Tstop__Input tensor = TSTOP__INPUT__INIT;
    tensor.node = (uint32_t)job->target.node;
    tensor.output = (uint32_t)job->target.output;
    Tstop__Write write = TSTOP__WRITE__INIT;
    write.stop_id = console->view->stop->id;
    write.value_id = job->id;
    write.tensor = &tensor;
    write.data.data = tstop_arena_new(&console->arena, uint8_t, PART_BYTES);
    if (!write.data.data) return tstop_fail_no_memory(err);
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_WRITE;
    request.write = &write;

    tstop_strided walk = tstop_strided_broadcast(&value->type.shape, &job->type.shape);
    size_t size = tstop_dtype_size(job->type.dtype), total = tstop_shape_count(&job->type.shape), sent = 0;
    do {
        size_t count = tstop_size_min(total - sent, PART_BYTES / size);
        if (count > 0) tstop_strided_copy(&walk, value, sent, count, write.data.data);
        write.offset = sent * size;
        write.data.len = count * size;
        TSTOP_TRY(tstop_session_ask(console->session, request, TSTOP__PROBE_MESSAGE__BODY_DONE, NULL, err));
        sent += count;
    } while (sent < total);
    return TSTOP_OK;
}

static tstop_status send_value(tstop_console *console, tstop_evaluation *evaluation, const void *state,
                               tstop_error *err) {
    const injection *job = state;
    tstop_tensor value;
    TSTOP_TRY(tstop_replacement_make(&evaluation->eval, &evaluation->value, job->name, &job->type, &value));
    return tstop_context(err, send_parts(console, job, &value, err), "nothing was injected into %s",
                         job->name);
}

tstop_status tstop_cmd_inject_value(tstop_console *console, const tstop_inject_value_args *args,
                                    tstop_error *err) {
    static _Atomic uint64_t last_id; /* tells apart two people who inject at once */
    injection job = {.id = ++last_id, .name = args->tensor_name};
    TSTOP_TRY(tstop_stepper_find(console, job.name, &job.target, err));
    if (console->view->graph->message->nodes[job.target.node]->outputs == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "%s has no value to replace. To change what is committed, inject into an update",
                          job.name);
    TSTOP_TRY(tstop_view_type(console->view, job.target.node, job.target.output, &job.type, err));
    TSTOP_TRY(tstop_console_evaluate(console, args->tensor_value_str, send_value, &job, err));

    Tstop__Injection message = TSTOP__INJECTION__INIT;
    message.value_id = job.id;
    message.expression = (char *)args->tensor_value_str;
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.mode = TSTOP__RESUME__MODE__INJECT;
    resume.injection = &message;
    return tstop_console_send_resume(console, &resume, err);
}
