/* A spec that came as a JSON object, as the file that its job will read. */
#ifndef SERVER_SESSIONS_SPEC_TEXT_H
#define SERVER_SESSIONS_SPEC_TEXT_H

#include <jansson.h>

#include "base/text.h"

/* Appends the spec with each member on a line of its own, since an incident points at its formula by line.
 * Relative data paths in it will count from `folder`. */
void tstop_spec_text(const json_t *spec, const char *folder, tstop_text *out);

#endif
