/* What the methods behind the charts share. */
#ifndef SERVER_SESSIONS_CHARTING_H
#define SERVER_SESSIONS_CHARTING_H

#include "server/rpc/call.h"
#include "server/sessions/registry.h"
#include "server/store/chart.h"

typedef tstop_status tstop_chart_reader(tstop_store *store, const tstop_chart_query *query, json_t **out,
                                        tstop_error *err);

/* Makes a query of the call's `id`, and of its `from`, `to`, `columns` and `series` where it has them, and
 * answers with what `read` yields once all that the job has sent is stored. */
TSTOP_MUST_USE tstop_status tstop_charting_answer(tstop_registry *registry, tstop_rpc_call *call,
                                                  tstop_chart_reader *read, tstop_error *err);

#endif
