/* A job's filters, breakpoints and watches. The job owns them. The session keeps the last list that it
 * heard, which serves once the job has gone. session.h has the locking rules. */
#ifndef SERVER_SESSIONS_INSTRUMENTS_H
#define SERVER_SESSIONS_INSTRUMENTS_H

#include "server/sessions/session.h"
#include "server/store/store.h"

/* Each of these three blocks, and yields the whole list afterwards, as an array of the API's Instrument. The
 * caller releases it. What was added is last. For a job that has ended they change the session's own list. */
TSTOP_MUST_USE tstop_status tstop_session_list_instruments(tstop_session *session, json_t **out,
                                                           tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_session_add_instrument(tstop_session *session,
                                                         Tstop__Instrument *instrument, json_t **out,
                                                         tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_session_remove_instruments(tstop_session *session,
                                                             Tstop__RemoveInstruments *removal, json_t **out,
                                                             tstop_error *err);

/* Blocks while the held job applies a filter. The caller frees `*answer`, whose body is Matches. */
TSTOP_MUST_USE tstop_status tstop_session_test_filter(tstop_session *session, uint64_t stop_id,
                                                      const char *filter, Tstop__ProbeMessage **answer,
                                                      tstop_error *err);
/* Shows `visit` all of rank 0's metrics, oldest first. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_session_walk_metrics(tstop_session *session, tstop_metrics_visitor *visit,
                                                       void *state, tstop_error *err);

/* Each is a new reference, or NULL when memory runs out. */
json_t *tstop_describe_instruments(Tstop__Instrument *const *instruments, size_t count);
json_t *tstop_describe_untested(const Tstop__Untested *untested);

#endif
