/* A session's history on its way into a bundle, and out of one. All of these use the disk. */
#ifndef SERVER_SESSIONS_BUNDLING_H
#define SERVER_SESSIONS_BUNDLING_H

#include "debug/dump/bundle.h"
#include "debug/dump/writer.h"
#include "server/sessions/session.h"

/* Fills in all but `is_wanted`, from `arena`: the metrics that lead up to `step`, and the journal. */
TSTOP_MUST_USE tstop_status tstop_session_give_history(tstop_session *session, int64_t step,
                                                       tstop_arena *arena, tstop_bundle_contents *out,
                                                       tstop_error *err);

/* For a session that is being opened, before anyone else can reach it. If its file is a bundle, this checks
 * all of it, and the caller frees `*out`. Otherwise that is NULL. */
TSTOP_MUST_USE tstop_status tstop_session_admit_bundle(tstop_session *session, tstop_dump **out,
                                                       tstop_error *err);
/* Once the session has its id: stores the metrics and the journal of the bundle that it admitted. */
TSTOP_MUST_USE tstop_status tstop_session_take_history(tstop_session *session, const tstop_dump *bundle,
                                                       tstop_error *err);

#endif
