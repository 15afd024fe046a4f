/* A JournalEntry as JSON: the form in the job's file, in the server's store and in the API. Each field goes
 * by its name in probe.proto. Bytes are in base64, and numbers that are not finite are strings. */
#ifndef PROTOCOL_JOURNAL_H
#define PROTOCOL_JOURNAL_H

#include <jansson.h>

#include "base/arena.h"
#include "protocol/wire.h"

enum { TSTOP_JOURNAL_VERSION = 1 };

/* A new reference, or NULL if memory runs out. */
json_t *tstop_journal_entry_to_json(const Tstop__JournalEntry *entry, uint32_t rank);
/* `*out` lives in `arena`. Fails with TSTOP_CORRUPT, or TSTOP_VERSION if a later release wrote it. */
TSTOP_MUST_USE tstop_status tstop_journal_entry_from_json(const json_t *object, tstop_arena *arena,
                                                          Tstop__JournalEntry **out, tstop_error *err);
/* Appends it as a line of the file. */
void tstop_journal_write_line(const json_t *object, tstop_text *out);
/* Appends what the entry did, as "set learning_rate 0.001 -> 0.0001" or "skip steps 10-20". */
void tstop_journal_entry_describe(const Tstop__JournalEntry *entry, tstop_text *out);

#endif
