/* Makes captures from what a probe sends ahead of a Stop. session.h has what their readers need. */
#ifndef SERVER_SESSIONS_CAPTURE_H
#define SERVER_SESSIONS_CAPTURE_H

#include "server/sessions/channel.h"
#include "server/sessions/session.h"

enum { TSTOP_KEPT_GRAPHS = 16 };

/* The graphs and summaries of one connection. A zeroed one is empty and ready. Not for several threads. */
typedef struct {
    struct tstop_shared_graph *graphs[TSTOP_KEPT_GRAPHS]; /* the latest first */
    Tstop__ProbeMessage **summaries;                      /* of the coming stop */
    size_t summary_count, summary_capacity, summary_bytes;
    bool can_scan; /* the probe has that capability */
} tstop_capture_parts;

/* Each of these three takes over `message`, even when it fails. */
TSTOP_MUST_USE tstop_status tstop_capture_add_graph(tstop_capture_parts *parts, Tstop__ProbeMessage *message,
                                                    tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_capture_add_summaries(tstop_capture_parts *parts,
                                                        Tstop__ProbeMessage *message, tstop_error *err);
/* `message` is the Stop. The capture reads its values through `channel`. */
TSTOP_MUST_USE tstop_status tstop_capture_finish(tstop_capture_parts *parts, Tstop__ProbeMessage *message,
                                                 tstop_channel *channel, tstop_capture **out,
                                                 tstop_error *err);
void tstop_capture_parts_release(tstop_capture_parts *parts);
/* A capture of a stop that was kept in the dump at `path`. */
TSTOP_MUST_USE tstop_status tstop_capture_open(const char *path, tstop_capture **out, tstop_error *err);

/* When a command last read values from the job, as a tstop_clock_now time. */
double tstop_capture_last_read(const tstop_capture *capture);
/* The view of a job's capture, but its reads do not count as a command's. It borrows from the capture. */
tstop_view tstop_capture_background_view(const tstop_capture *capture);

static inline const Tstop__Stop *tstop_capture_stop(const tstop_capture *capture) {
    return tstop_capture_view(capture)->stop;
}

#endif
