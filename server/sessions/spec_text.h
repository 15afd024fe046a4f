/* A spec that came as a JSON object, as the file that its job will read. */
#ifndef SERVER_SESSIONS_SPEC_TEXT_H
#define SERVER_SESSIONS_SPEC_TEXT_H

#include <jansson.h>

#include "base/text.h"

/* Appends the spec with each member on a line of its own, since an incident points at its formula by line. */
void tstop_spec_text(json_t *spec, tstop_text *out);

/* A refused spec's file, at `path`, is one that its sender never sees. This makes an error about the file
 * name the member instead, such as `the spec, at "loss"`. `text` is what the file holds. */
void tstop_spec_text_relocate(const char *text, const char *path, tstop_error *err);

#endif
