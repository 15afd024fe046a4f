/* One HTTP POST of JSON. libcurl must be loaded. */
#ifndef SERVER_NOTIFY_POST_H
#define SERVER_NOTIFY_POST_H

#include <stdatomic.h>

#include <trainstop/error.h>

typedef struct {
    const char *url, *body;
    double timeout;
    const atomic_bool *is_cancelled;
} tstop_post;

/* Fails with TSTOP_UNAVAILABLE where another try may help, and then sets `*retry_after` to the seconds that
 * the receiver asked for, or 0. A message never holds the URL, which is a secret. */
TSTOP_MUST_USE tstop_status tstop_post_json(const tstop_post *post, double *retry_after, tstop_error *err);

#endif
