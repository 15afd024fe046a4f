/* The job's side of the conversation with the server (docs/protocol.md). The job's thread calls these
 * functions. Those that a step calls never wait for the network. A server that is slow,
 * away or wrong costs dropped metrics and one warning.
 *
 * A NULL link stands for a job with no server, which gets no requests. */
#ifndef DEBUG_PROBE_LINK_LINK_H
#define DEBUG_PROBE_LINK_LINK_H

#include "debug/probe/instruments/rack.h"
#include "debug/probe/policy/book.h"
#include "debug/probe/rules/book.h"
#include "protocol/wire.h"

typedef struct tstop_link tstop_link;

typedef struct {
    const char *url, *token, *name;
    const char *mode;            /* as in the Hello; it is never freed */
    uint64_t first_stop;         /* the id of the stop that the job will start at, or 0 */
    tstop_rack *rack;            /* borrowed until the close */
    tstop_book *book;            /* likewise */
    tstop_policy_book *policies; /* likewise */
} tstop_link_options;

/* Starts dialling. Fails only for bad options, or for want of memory or a thread. */
TSTOP_MUST_USE tstop_status tstop_link_open(const tstop_link_options *options, tstop_link **out,
                                            tstop_error *err);
/* Sends `goodbye`, gives the server at most 2 seconds to take it, and frees the link. */
void tstop_link_close(tstop_link *link, Tstop__Goodbye *goodbye);
/* Counts a wait that an ending job has had already against those 2 seconds. */
void tstop_link_shorten_close(tstop_link *link, double seconds);

typedef enum { TSTOP_LINK_NONE, TSTOP_LINK_AWAY, TSTOP_LINK_REFUSED, TSTOP_LINK_ATTACHED } tstop_link_state;
/* For a job that is about to stop. It waits up to a second for the outcome of the first dial. */
tstop_link_state tstop_link_get_state(tstop_link *link);

/* --- While the job runs. The first three take no lock and make no system call. */

typedef enum { TSTOP_WISH_NONE, TSTOP_WISH_PAUSE, TSTOP_WISH_END } tstop_wish;
/* What the server asked of the running job. The next stop grants a pause. */
tstop_wish tstop_link_wish(const tstop_link *link);
void tstop_link_record(tstop_link *link, int64_t step, double loss);
/* Gives one of the further series its value in the next step that is recorded. It is otherwise NaN. */
void tstop_link_stage(tstop_link *link, size_t series, double value);
/* Names the further series of the metrics. If a name is NULL or memory runs out, it returns false and there
 * are none. */
bool tstop_link_set_series(tstop_link *link, const char *const *names, size_t count);
/* Names the layers whose gradient norms go with the metrics, and records a step's, as layers.h tells. */
void tstop_link_set_layers(tstop_link *link, const char *const *names, size_t count);
void tstop_link_record_layers(tstop_link *link, int64_t step, const float *norms, bool is_notable);
/* Tells the server that the job changed its instruments by itself. */
void tstop_link_report_instruments(tstop_link *link);
/* Sends a message that is no answer, such as a skipped step or an entry of the journal. */
void tstop_link_report(tstop_link *link, Tstop__ProbeMessage message);

/* --- While it is held. */

typedef struct {
    Tstop__Graph *graph;
    Tstop__Summaries **parts;
    size_t part_count;
    const Tstop__Stop *stop;
} tstop_stop_messages;

/* Tells the server of the stop, and again after each reconnection. It borrows the messages until the release.
 * `deadline` is a tstop_clock_now time, or INFINITY. */
void tstop_link_hold(tstop_link *link, tstop_stop_messages messages, double deadline);
void tstop_link_extend(tstop_link *link, double deadline);

typedef struct {
    Tstop__ServerMessage *message; /* it has passed tstop_wire_check */
    uint64_t connection;
} tstop_request;

/* Sleeps until a request comes, which the caller must answer. Returns false at the deadline, or if the server
 * has asked the job to end. */
bool tstop_link_next(tstop_link *link, double deadline, tstop_request *out);
/* For a running job: a request that waits for its next run, which the caller must answer. It takes no lock
 * while there is none. */
bool tstop_link_take_waiting(tstop_link *link, tstop_request *out);
/* Each frees the request. tstop_link_conclude answers Done if `failure` is NULL. */
void tstop_link_answer(tstop_link *link, tstop_request request, Tstop__ProbeMessage answer);
void tstop_link_conclude(tstop_link *link, tstop_request request, const tstop_error *failure);
/* Ends the stop. `resume` is the request that ended it, which this answers, or NULL. */
void tstop_link_release(tstop_link *link, const tstop_request *resume);

#endif
