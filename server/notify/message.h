/* What a webhook is told of an event. */
#ifndef SERVER_NOTIFY_MESSAGE_H
#define SERVER_NOTIFY_MESSAGE_H

#include <stdbool.h>

#include <jansson.h>

/* Whether a person should hear of the API's Event. */
bool tstop_notice_is_due(const json_t *event);
/* Each returns a new reference, or NULL when memory runs out. `session` is the API's Session, and `url` the
 * page's. */
json_t *tstop_notice_new(const json_t *event, const json_t *session, const char *url);
json_t *tstop_notice_for_slack(const json_t *notice);

#endif
