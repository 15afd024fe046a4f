/* Copies the values of a selection to a file, in a few MiB of memory however large it is. */
#ifndef SERVER_EXPORT_STREAM_H
#define SERVER_EXPORT_STREAM_H

#include "debug/inspect/selection.h"

/* Writes them in order, as `dtype`, at the file's position. `path` is for messages. It blocks, and reads the
 * view from several threads. */
TSTOP_MUST_USE tstop_status tstop_stream_selection(const tstop_view *view, const tstop_selection *selection,
                                                   tstop_dtype dtype, int fd, const char *path,
                                                   tstop_error *err);

#endif
