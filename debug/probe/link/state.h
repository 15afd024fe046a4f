/* What the link's two threads share: link.c is the job's side, and conversation.c the socket's. */
#ifndef DEBUG_PROBE_LINK_STATE_H
#define DEBUG_PROBE_LINK_STATE_H

#include "base/thread.h"
#include "debug/probe/link/link.h"
#include "debug/probe/link/metrics.h"
#include "debug/probe/link/socket.h"

enum { TSTOP_MAX_REQUESTS = 64 };

struct tstop_link {
    /* Fixed once it is open. */
    tstop_arena arena;
    tstop_address address;
    char *job_id;
    tstop_socket *socket;

    _Atomic tstop_wish wish;
    _Atomic bool has_waiting; /* the inbox may hold a request for the running job */
    double waited;            /* the job's thread's own: see tstop_link_shorten_close */

    tstop_monitor monitor; /* guards all that follows, except recording in `metrics` */
    tstop_link_state state;
    uint64_t connection; /* counts them, so that an answer never goes to a later one */
    uint64_t failed_dials;
    uint64_t sent_lines; /* how many had been logged when this connection last carried the log */
    uint64_t sent_graph; /* the id of the latest that this connection has carried, or 0 */
    bool owes_hello, has_attached, has_warned_away, has_warned_refused, is_closing;
    Tstop__Hello hello;
    tstop_rack *rack;            /* NULL once the job has ended, which the socket's thread may outlive */
    tstop_book *book;            /* likewise */
    tstop_policy_book *policies; /* likewise */
    tstop_outbox outbox;
    tstop_stop_messages held; /* its `stop` is NULL while the job runs */
    double deadline;
    tstop_request inbox[TSTOP_MAX_REQUESTS];
    size_t inbox_count;
    tstop_metrics metrics;
};

tstop_socket_handlers tstop_conversation_handlers(tstop_link *link);
void tstop_conversation_free(tstop_link *link);

/* Call the rest with the lock held. */

/* Queues a message, or warns that it cannot. */
void tstop_conversation_send(tstop_link *link, Tstop__ProbeMessage message);
/* Queues the held stop, with all that must come before it. */
void tstop_conversation_send_stop(tstop_link *link);
/* As tstop_link_answer and tstop_link_conclude. */
void tstop_conversation_answer(tstop_link *link, tstop_request request, Tstop__ProbeMessage answer);
void tstop_conversation_conclude(tstop_link *link, tstop_request request, const tstop_error *failure);
/* Answers a request, or leaves it in the inbox for the held job. */
void tstop_conversation_route(tstop_link *link, tstop_request request);

/* Answers the request and returns true, if it is about instruments. */
bool tstop_conversation_serve_instruments(tstop_link *link, tstop_request request);
/* The same for rules, and for policies. */
bool tstop_conversation_serve_policies(tstop_link *link, tstop_request request);
bool tstop_conversation_serve_rules(tstop_link *link, tstop_request request);
/* Queues the list of instruments, unless the Hello tells all. */
void tstop_conversation_send_instruments(tstop_link *link);

#endif
