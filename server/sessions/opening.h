/* Makes a session of dumps or a checkpoint that a job wrote. They are read where they lie, and never changed.
 */
#ifndef SERVER_SESSIONS_OPENING_H
#define SERVER_SESSIONS_OPENING_H

#include "server/sessions/registry.h"

/* `path` is one dump, a folder of them, a checkpoint or a model_dir. Returns once the session is stored, as
 * finished. It blocks, and the caller releases `*out`. A path that is refused leaves no session. */
TSTOP_MUST_USE tstop_status tstop_open_dumps(tstop_registry *registry, const char *path, tstop_session **out,
                                             tstop_error *err);

#endif
