#include "server/console/upload.h"

#include <stdatomic.h>

#include "base/checked.h"
#include "debug/inspect/replacement.h"
#include "engine/strided.h"
#include "protocol/wire.h"
#include "server/console/evaluate.h"

enum { PART_BYTES = TSTOP_WIRE_MAX_SERVER_MESSAGE - 1024 }; /* the rest is for the message around it */

typedef struct {
    uint64_t id;
    tstop_upload_place place;
} upload;

/* Broadcasts as it goes, so that a scalar for a huge tensor takes no memory here. */
static tstop_status send_parts(tstop_console *console, const upload *job, const tstop_tensor *value,
                               tstop_error *err) {
    Tstop__Input tensor = TSTOP__INPUT__INIT;
    tensor.node = (uint32_t)job->place.node;
    tensor.output = (uint32_t)job->place.output;
    Tstop__Write write = TSTOP__WRITE__INIT;
    write.stop_id = console->view->stop->id;
    write.value_id = job->id;
    write.tensor = &tensor;
    write.is_assignment = job->place.is_assignment;
    write.data.data = tstop_arena_new(&console->arena, uint8_t, PART_BYTES);
    if (!write.data.data) return tstop_fail_no_memory(err);
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_WRITE;
    request.write = &write;

    tstop_strided walk = tstop_strided_broadcast(&value->type.shape, &job->place.type.shape);
    size_t size = tstop_dtype_size(job->place.type.dtype), total = tstop_shape_count(&job->place.type.shape),
           sent = 0;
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
    const upload *job = state;
    tstop_tensor value;
    TSTOP_TRY(tstop_replacement_make(&evaluation->eval, &evaluation->value, job->place.name, &job->place.type,
                                     &value));
    return tstop_context(err, send_parts(console, job, &value, err), "nothing was %s %s",
                         job->place.is_assignment ? "assigned to" : "injected into", job->place.name);
}

tstop_status tstop_console_upload(tstop_console *console, const tstop_upload_place *place,
                                  const char *expression, uint64_t *value_id, tstop_error *err) {
    static _Atomic uint64_t last_id; /* tells apart two people who send one at once */
    const upload job = {.id = ++last_id, .place = *place};
    *value_id = job.id;
    return tstop_console_evaluate(console, expression, send_value, &job, err);
}
