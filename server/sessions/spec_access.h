/* Holds a hosted job to the allowed folders. A job follows links and expands globs, so these do too, ahead of
 * it. No job can make a link, so what they find stays true unless someone on the machine changes it. */
#ifndef SERVER_SESSIONS_SPEC_ACCESS_H
#define SERVER_SESSIONS_SPEC_ACCESS_H

#include <trainstop/spec.h>

#include "server/sessions/allowed.h"

/* Fails with TSTOP_DENIED if any of its modes could read or write elsewhere. */
TSTOP_MUST_USE tstop_status tstop_spec_check_access(const tstop_spec *spec, const tstop_allowed *allowed,
                                                    tstop_error *err);
/* The same for a path as tstop_checkpoint_open takes it. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_check_access(const char *path, const tstop_allowed *allowed,
                                                          tstop_error *err);

#endif
