/* For methods that only read one stop of a session. */
#ifndef SERVER_RPC_ON_STOP_H
#define SERVER_RPC_ON_STOP_H

#include "debug/trace/view.h"
#include "server/rpc/call.h"
#include "server/sessions/registry.h"

/* Sets `*out` to the call's result, or to NULL if memory ran out. `arena` lasts until it returns. */
typedef tstop_status tstop_stop_reader(const tstop_view *view, const tstop_rpc_call *call, tstop_arena *arena,
                                       json_t **out, tstop_error *err);

/* Finds the stop that the call's `id` and `stop` name, and answers with what `reader` makes of it. It blocks.
 */
TSTOP_MUST_USE tstop_status tstop_rpc_answer_from_stop(tstop_registry *registry, tstop_rpc_call *call,
                                                       tstop_stop_reader *reader, tstop_error *err);

#endif
