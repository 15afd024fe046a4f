/* A value that arrives in Write messages. A zeroed one holds none. */
#ifndef DEBUG_PROBE_UPLOAD_H
#define DEBUG_PROBE_UPLOAD_H

#include <trainstop/graph.h>

#include "protocol/wire.h"

typedef struct {
    uint64_t id;
    tstop_value target; /* no value if there is none */
    tstop_tensor tensor;
    size_t bytes, received;
} tstop_upload;

/* The tensor that a Write names, or no value. */
tstop_value tstop_upload_target(const tstop_graph *g, const Tstop__Write *write);
/* `target` and `type` count only for the first part, which drops any other value. */
TSTOP_MUST_USE tstop_status tstop_upload_write(tstop_upload *upload, const Tstop__Write *write,
                                               tstop_value target, const tstop_type *type, tstop_error *err);
/* Fails unless all of the value `id` has arrived. */
TSTOP_MUST_USE tstop_status tstop_upload_check(const tstop_upload *upload, uint64_t id, tstop_error *err);
void tstop_upload_release(tstop_upload *upload);

#endif
