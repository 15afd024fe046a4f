/* One probe's connection, as the endpoint sees it. Only that connection's callbacks use it, one at a time. */
#ifndef SERVER_SESSIONS_CONNECTION_H
#define SERVER_SESSIONS_CONNECTION_H

#include "server/sessions/internal.h"

typedef struct {
    tstop_registry *registry;
    tstop_channel *channel;
    tstop_task hello_timer;
    tstop_session *session; /* NULL before the Hello */
    uint32_t rank;
    tstop_capture_parts parts;
    bool is_over;        /* it was refused, so what it says from now on is ignored */
    tstop_error refusal; /* why */
} tstop_connection;

/* Joins the connection to the session of its job, which may be a new one, and sends the Welcome. */
TSTOP_MUST_USE tstop_status tstop_connection_greet(tstop_connection *connection,
                                                   const Tstop__ProbeMessage *message, tstop_error *err);
/* Takes the connection out of its session. */
void tstop_connection_leave(tstop_connection *connection);

/* Applies a Metrics, Resumed, Goodbye or skipped Incident, and acknowledges it once it is stored. */
TSTOP_MUST_USE tstop_status tstop_connection_report(tstop_connection *connection,
                                                    const Tstop__ProbeMessage *message, tstop_error *err);
/* The same for a Stop, whose message it takes over. */
TSTOP_MUST_USE tstop_status tstop_connection_hold(tstop_connection *connection, Tstop__ProbeMessage *message,
                                                  tstop_error *err);
/* Keeps the job's list of instruments, and hands the message to whoever asked for it. */
TSTOP_MUST_USE tstop_status tstop_connection_take_instruments(tstop_connection *connection,
                                                              Tstop__ProbeMessage *message, tstop_error *err);

#endif
