/* Messages on their way to the server, in order. The caller locks. */
#ifndef DEBUG_PROBE_LINK_OUTBOX_H
#define DEBUG_PROBE_LINK_OUTBOX_H

#include <sys/queue.h>

#include "protocol/wire.h"

typedef struct {
    TAILQ_HEAD(tstop_letters, tstop_letter) waiting, sent; /* `sent` waits for an Ack */
    size_t kept_bytes;                                     /* of numbered messages, in both queues */
    size_t answers;                                        /* that are waiting */
    uint64_t last_sequence;
} tstop_outbox;

void tstop_outbox_init(tstop_outbox *outbox);
void tstop_outbox_release(tstop_outbox *outbox);

/* Packs the message. Metrics, evaluations, skipped steps, the journal and Goodbye are kept until they are
 * acknowledged. Any other message belongs to the present connection. */
TSTOP_MUST_USE tstop_status tstop_outbox_add(tstop_outbox *outbox, const Tstop__ProbeMessage *message,
                                             tstop_error *err);
/* Appends the next message to `out`, from `job_id`. Returns false if none is waiting. */
bool tstop_outbox_take(tstop_outbox *outbox, char *job_id, tstop_text *out);
void tstop_outbox_acknowledge(tstop_outbox *outbox, uint64_t sequence);
/* Drops what belonged to the connection. */
void tstop_outbox_disconnect(tstop_outbox *outbox);
/* On a new connection: sends again what came after `sequence`, and numbers new messages after it too. */
void tstop_outbox_resume(tstop_outbox *outbox, uint64_t sequence);
/* Drops the oldest metrics that were never sent, until at most `limit` bytes are kept or there are none.
 * Returns the number of steps that they held. */
size_t tstop_outbox_trim(tstop_outbox *outbox, size_t limit);

#endif
