/* What a client gets for a command. */
#ifndef SERVER_CONSOLE_REPLY_H
#define SERVER_CONSOLE_REPLY_H

#include <jansson.h>

#include "debug/inspect/page.h"

/* Makes {"text", "data", "rich"} from a page of whole lines. It borrows `data`, and fails if that is NULL. */
TSTOP_MUST_USE tstop_status tstop_reply_make(const tstop_page *page, json_t *data, json_t **out,
                                             tstop_error *err);
/* A message may quote the job or the user, so it is cleaned as a page's text is. */
void tstop_reply_clean_error(tstop_error *err);

#endif
