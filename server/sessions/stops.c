/* The stops of a session, held or kept. */
#include <inttypes.h>

#include "server/sessions/internal.h"

tstop_status tstop_session_find_stop(tstop_session *session, int64_t which, tstop_capture **out,
                                     tstop_error *err) {
    if (tstop_session_capture(session, out, err) == TSTOP_OK &&
        (which == 0 || (uint64_t)which == tstop_capture_stop(*out)->id))
        return TSTOP_OK;
    tstop_capture_release(*out);
    *out = NULL;
    return tstop_fail(err, TSTOP_NOT_FOUND, "session %s has not kept stop %" PRId64, session->id, which);
}
