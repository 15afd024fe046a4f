#include "debug/probe/link/outbox.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"

typedef struct tstop_letter {
    TAILQ_ENTRY(tstop_letter) entry;
    bool is_kept, is_answer;
    uint64_t sequence; /* given when it is first sent, so that dropped metrics leave no gap */
    size_t steps;      /* of metrics */
    size_t length;
    uint8_t bytes[];
} letter;

void tstop_outbox_init(tstop_outbox *outbox) {
    *outbox = (tstop_outbox){0};
    TAILQ_INIT(&outbox->waiting);
    TAILQ_INIT(&outbox->sent);
}

static void discard(tstop_outbox *outbox, struct tstop_letters *queue, letter *item) {
    TAILQ_REMOVE(queue, item, entry);
    if (item->is_kept) outbox->kept_bytes -= sizeof *item + item->length;
    outbox->answers -= item->is_answer;
    free(item);
}

void tstop_outbox_release(tstop_outbox *outbox) {
    TAILQ_CONCAT(&outbox->waiting, &outbox->sent, entry);
    for (letter *item = TAILQ_FIRST(&outbox->waiting), *next; item; item = next) {
        next = TAILQ_NEXT(item, entry);
        free(item);
    }
    tstop_outbox_init(outbox);
}

tstop_status tstop_outbox_add(tstop_outbox *outbox, const Tstop__ProbeMessage *message, tstop_error *err) {
    enum { ENVELOPE_ROOM = 1024 + TSTOP_LOG_TAIL_BYTES };
    size_t length = tstop__probe_message__get_packed_size(message);
    if (length > TSTOP_WIRE_MAX_PROBE_MESSAGE - ENVELOPE_ROOM)
        return tstop_fail(err, TSTOP_LIMIT, "a message of %zu bytes is over the protocol's limit of %d",
                          length, TSTOP_WIRE_MAX_PROBE_MESSAGE);
    letter *item = calloc(1, sizeof *item + length);
    if (!item) return tstop_fail_no_memory(err);
    item->length = tstop__probe_message__pack(message, item->bytes);
    bool is_metrics = message->body_case == TSTOP__PROBE_MESSAGE__BODY_METRICS;
    item->steps = is_metrics ? message->metrics->n_steps : 0;
    item->is_kept = is_metrics || message->body_case == TSTOP__PROBE_MESSAGE__BODY_SKIPPED ||
                    message->body_case == TSTOP__PROBE_MESSAGE__BODY_JOURNAL ||
                    message->body_case == TSTOP__PROBE_MESSAGE__BODY_WARNING ||
                    message->body_case == TSTOP__PROBE_MESSAGE__BODY_EVALUATION ||
                    message->body_case == TSTOP__PROBE_MESSAGE__BODY_GOODBYE;
    item->is_answer = message->command_id != 0;
    if (item->is_kept) outbox->kept_bytes += sizeof *item + item->length;
    outbox->answers += item->is_answer;
    TAILQ_INSERT_TAIL(&outbox->waiting, item, entry);
    return TSTOP_OK;
}

bool tstop_outbox_take(tstop_outbox *outbox, char *job_id, tstop_text *out) {
    letter *item = TAILQ_FIRST(&outbox->waiting);
    if (!item) return false;
    if (item->is_kept && !item->sequence) item->sequence = ++outbox->last_sequence;

    /* Two packed messages, end to end, read as one that has the fields of both. */
    Tstop__ProbeMessage envelope = TSTOP__PROBE_MESSAGE__INIT;
    envelope.job_id = job_id;
    envelope.sequence = item->sequence;
    tstop_error err;
    if (tstop_wire_pack(&envelope.base, TSTOP_WIRE_MAX_PROBE_MESSAGE, out, &err) != TSTOP_OK)
        out->failed = true;
    tstop_text_append_bytes(out, item->bytes, item->length);

    if (item->is_kept) {
        TAILQ_REMOVE(&outbox->waiting, item, entry);
        TAILQ_INSERT_TAIL(&outbox->sent, item, entry);
    } else {
        discard(outbox, &outbox->waiting, item);
    }
    return true;
}

void tstop_outbox_acknowledge(tstop_outbox *outbox, uint64_t sequence) {
    for (letter *item = TAILQ_FIRST(&outbox->sent), *next; item && item->sequence <= sequence; item = next) {
        next = TAILQ_NEXT(item, entry);
        discard(outbox, &outbox->sent, item);
    }
}

void tstop_outbox_disconnect(tstop_outbox *outbox) {
    for (letter *item = TAILQ_FIRST(&outbox->waiting), *next; item; item = next) {
        next = TAILQ_NEXT(item, entry);
        if (!item->is_kept) discard(outbox, &outbox->waiting, item);
    }
}

void tstop_outbox_resume(tstop_outbox *outbox, uint64_t sequence) {
    tstop_outbox_acknowledge(outbox, sequence);
    TAILQ_CONCAT(&outbox->sent, &outbox->waiting, entry);
    TAILQ_CONCAT(&outbox->waiting, &outbox->sent, entry);
    if (sequence > outbox->last_sequence) outbox->last_sequence = sequence;
}

size_t tstop_outbox_trim(tstop_outbox *outbox, size_t limit) {
    size_t steps = 0;
    for (letter *item = TAILQ_FIRST(&outbox->waiting), *next; item && outbox->kept_bytes > limit;
         item = next) {
        next = TAILQ_NEXT(item, entry);
        if (!item->steps || item->sequence) continue;
        steps += item->steps;
        discard(outbox, &outbox->waiting, item);
    }
    return steps;
}
