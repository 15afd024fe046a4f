/* What a hosted job predicted. It lies in the session's folder, so a caller never names a file to write. */
#ifndef SERVER_SESSIONS_PREDICTIONS_H
#define SERVER_SESSIONS_PREDICTIONS_H

#include "server/sessions/registry.h"

#define TSTOP_PREDICTIONS_FILE "/predictions.jsonl"

/* Yields {"rows", "cursor"}. A cursor is a byte of the file. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_session_predictions(tstop_session *session, int64_t cursor, size_t limit,
                                                      json_t **out, tstop_error *err);

#endif
