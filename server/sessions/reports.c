/* What a probe tells of its job, applied to the session and written to the store. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "protocol/journal.h"
#include "server/rpc/json.h"
#include "server/sessions/connection.h"
#include "server/sessions/describe.h"
#include "server/sessions/thinning.h"

enum {
    MAX_INCIDENT_BYTES = 4 << 20,
    MAX_JOURNAL_ENTRY_BYTES = 256 << 10,
    MAX_EVALUATION_BYTES = 64 << 10,
    MAX_WARNING_BYTES = 8 << 10,
    MAX_SHOWN_WARNINGS = 64,
    MAX_EXIT_STATUS = 255
};

typedef struct {
    tstop_channel *channel;
    uint64_t sequence;
} acknowledgement;

static void acknowledge(void *state, bool stored) {
    acknowledgement *owed = state;
    Tstop__Ack ack = TSTOP__ACK__INIT;
    ack.sequence = owed->sequence;
    Tstop__ServerMessage message = TSTOP__SERVER_MESSAGE__INIT;
    message.body_case = TSTOP__SERVER_MESSAGE__BODY_ACK;
    message.ack = &ack;
    if (stored) tstop_channel_send(owed->channel, &message);
    tstop_channel_release(owed->channel);
    free(owed);
}

/* The Ack goes out once everything that was submitted before it is on the disk. */
static void acknowledge_when_stored(const tstop_connection *connection, uint64_t sequence) {
    acknowledgement *owed = sequence ? malloc(sizeof *owed) : NULL;
    if (!owed) return; /* a later Ack covers this one */
    *owed = (acknowledgement){tstop_channel_retain(connection->channel), sequence};
    tstop_changes changes = {0};
    tstop_changes_add_receipt(&changes, acknowledge, owed);
    if (!tstop_store_submit(connection->registry->store, &changes)) acknowledge(owed, false);
}

/* Whether to apply a message: not if it is a repeat, or a newer connection has replaced this one. */
static bool accept_locked(const tstop_connection *connection, uint64_t sequence, tstop_changes *changes) {
    tstop_session *session = connection->session;
    tstop_rank *rank = &session->ranks[connection->rank];
    if (rank->channel != connection->channel || (sequence > 0 && sequence <= rank->sequence)) return false;
    if (sequence > 0) {
        rank->sequence = sequence;
        tstop_changes_put_sequence(changes, session->id, connection->rank, sequence);
    }
    return true;
}

/* Whether the session's state follows this connection. */
static bool leads_locked(const tstop_connection *connection) {
    return connection->rank == 0 && !tstop_session_has_ended_locked(connection->session);
}

static tstop_status check_incident(const Tstop__Incident *incident, tstop_error *err) {
    if (!incident) return TSTOP_OK;
    /* An empty part takes two bytes on the wire, and far more as JSON. */
    const Tstop__Explanation *told = incident->explanation;
    size_t parts = incident->n_chain + incident->n_records +
                   (told ? told->n_leads + told->n_inputs + told->n_trends : 0);
    if (tstop__incident__get_packed_size(incident) + parts * sizeof(Tstop__Link) <= MAX_INCIDENT_BYTES)
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "an incident may take %d MiB", MAX_INCIDENT_BYTES >> 20);
}

static tstop_status check_journal_entry(const Tstop__JournalEntry *entry, tstop_error *err) {
    if (!isfinite(entry->time))
        return tstop_fail(err, TSTOP_CORRUPT, "the time of a journal entry is %g", entry->time);
    if (tstop__journal_entry__get_packed_size(entry) <= MAX_JOURNAL_ENTRY_BYTES) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "a journal entry may take %d KiB", MAX_JOURNAL_ENTRY_BYTES >> 10);
}

/* A reconnection and the Goodbye both repeat the incident of the last Stop. */
static void note_incident(tstop_session *session, const Tstop__Incident *incident, tstop_changes *changes) {
    json_t *described = incident ? tstop_describe_incident(incident) : NULL;
    if (described && !json_equal(described, json_object_get(session->shown, "incident"))) {
        tstop_changes_add_incident(changes, session->id, json_incref(described));
        tstop_changes_add_event(changes, session->id, "incident", json_incref(described));
        tstop_session_show_locked(session, "incident", json_incref(described));
    }
    json_decref(described);
}

static void apply_metrics(const tstop_connection *connection, const Tstop__Metrics *metrics,
                          tstop_changes *changes) {
    tstop_session *session = connection->session;
    tstop_changes_add_metrics(changes, session->id, connection->rank, metrics);
    if (connection->rank != 0 || metrics->n_steps == 0) return;
    tstop_progress_add(&session->progress, metrics);
    size_t last = metrics->n_steps - 1;
    if (!session->ranks[0].capture && metrics->steps[last] < INT64_MAX)
        session->step = metrics->steps[last] + 1;
    for (size_t i = 0; i < metrics->n_series; i++)
        if (strcmp(metrics->series[i]->name, "loss") == 0)
            tstop_session_show_locked(session, "loss", tstop_json_number(metrics->series[i]->values[last]));
    tstop_session_save_locked(session, NULL, changes);
}

static void apply_resumed(const tstop_connection *connection, uint64_t stop_id, tstop_changes *changes) {
    tstop_session *session = connection->session;
    tstop_rank *rank = &session->ranks[connection->rank];
    /* The stop that a Hello announced can end before it is sent. */
    bool is_over = rank->capture ? tstop_capture_stop(rank->capture)->id == stop_id
                                 : session->state == TSTOP_SESSION_STARTING;
    if (!is_over) return;
    tstop_capture_release(rank->capture);
    rank->capture = NULL;
    if (leads_locked(connection)) tstop_session_enter_locked(session, TSTOP_SESSION_RUNNING, changes);
}

static void apply_goodbye(const tstop_connection *connection, const Tstop__Goodbye *goodbye,
                          tstop_changes *changes) {
    tstop_session *session = connection->session;
    note_incident(session, goodbye->incident, changes);
    if (!leads_locked(connection)) return;
    session->step = goodbye->step;
    session->exit_status = goodbye->exit_status;
    if (goodbye->message[0]) tstop_session_show_locked(session, "message", tstop_json_text(goodbye->message));
    /* A hosted job ends with its process, which has the last word on its status and its output. */
    if (!session->hosting.process)
        tstop_session_end_locked(session, changes);
    else if (session->state == TSTOP_SESSION_PAUSED)
        tstop_session_enter_locked(session, TSTOP_SESSION_RUNNING, changes);
    else
        tstop_session_save_locked(session, NULL, changes);
}

static void apply_journal(const tstop_connection *connection, const Tstop__JournalEntry *entry,
                          tstop_changes *changes) {
    json_t *described = tstop_journal_entry_to_json(entry, connection->rank);
    if (entry->number && !entry->inherited)
        tstop_changes_add_event(changes, connection->session->id, "journal", json_incref(described));
    tstop_changes_add_journal_entry(changes, connection->session->id, described);
}

static void apply_evaluation(const tstop_connection *connection, const Tstop__Evaluation *evaluation,
                             tstop_changes *changes) {
    json_t *described = connection->rank == 0 ? tstop_describe_evaluation(evaluation) : NULL;
    if (!described) return;
    tstop_session *session = connection->session;
    tstop_changes_add_event(changes, session->id, "evaluation", json_deep_copy(described));
    tstop_session_show_locked(session, "evaluation", described);
    tstop_session_save_locked(session, NULL, changes);
}

/* The session shows the latest of each rule. */
static void apply_warning(const tstop_connection *connection, const Tstop__Warning *warning,
                          tstop_changes *changes) {
    json_t *described = tstop_describe_warning(warning, connection->rank);
    if (!described) return;
    tstop_session *session = connection->session;
    const json_t *earlier = json_object_get(session->shown, "warnings");
    json_t *shown = json_array();
    for (size_t i = json_array_size(earlier) >= MAX_SHOWN_WARNINGS; i < json_array_size(earlier); i++) {
        json_t *other = json_array_get(earlier, i);
        if (!json_equal(json_object_get(other, "rule"), json_object_get(described, "rule")))
            tstop_json_push(&shown, json_deep_copy(other));
    }
    tstop_json_push(&shown, json_deep_copy(described));
    tstop_changes_add_event(changes, session->id, "warning", described);
    tstop_session_show_locked(session, "warnings", shown);
    tstop_session_save_locked(session, NULL, changes);
}

static void apply(const tstop_connection *connection, const Tstop__ProbeMessage *message,
                  tstop_changes *changes) {
    switch (message->body_case) {
    case TSTOP__PROBE_MESSAGE__BODY_METRICS: apply_metrics(connection, message->metrics, changes); break;
    case TSTOP__PROBE_MESSAGE__BODY_RESUMED:
        apply_resumed(connection, message->resumed->stop_id, changes);
        break;
    case TSTOP__PROBE_MESSAGE__BODY_GOODBYE: apply_goodbye(connection, message->goodbye, changes); break;
    case TSTOP__PROBE_MESSAGE__BODY_JOURNAL: apply_journal(connection, message->journal, changes); break;
    case TSTOP__PROBE_MESSAGE__BODY_EVALUATION:
        apply_evaluation(connection, message->evaluation, changes);
        break;
    case TSTOP__PROBE_MESSAGE__BODY_WARNING: apply_warning(connection, message->warning, changes); break;
    case TSTOP__PROBE_MESSAGE__BODY_SKIPPED:
        note_incident(connection->session, message->skipped, changes);
        break;
    default: break; /* A later release's message is acknowledged, and otherwise ignored. */
    }
}

tstop_status tstop_report_check(const Tstop__ProbeMessage *message, tstop_error *err) {
    switch (message->body_case) {
    case TSTOP__PROBE_MESSAGE__BODY_METRICS:
        if (message->metrics->n_series > TSTOP_MAX_SERIES)
            return tstop_fail(err, TSTOP_LIMIT, "the metrics have %zu series, and the limit is %d",
                              message->metrics->n_series, TSTOP_MAX_SERIES);
        for (size_t i = 0; i < message->metrics->n_times; i++)
            if (!isfinite(message->metrics->times[i]))
                return tstop_fail(err, TSTOP_CORRUPT, "the time of a step is %g", message->metrics->times[i]);
        return TSTOP_OK;
    case TSTOP__PROBE_MESSAGE__BODY_GOODBYE:
        if (message->goodbye->exit_status < 0 || message->goodbye->exit_status > MAX_EXIT_STATUS)
            return tstop_fail(err, TSTOP_CORRUPT, "%d is not an exit status", message->goodbye->exit_status);
        return check_incident(message->goodbye->incident, err);
    case TSTOP__PROBE_MESSAGE__BODY_JOURNAL: return check_journal_entry(message->journal, err);
    case TSTOP__PROBE_MESSAGE__BODY_EVALUATION:
        if (tstop__evaluation__get_packed_size(message->evaluation) <= MAX_EVALUATION_BYTES) return TSTOP_OK;
        return tstop_fail(err, TSTOP_LIMIT, "an evaluation may take %d KiB", MAX_EVALUATION_BYTES >> 10);
    case TSTOP__PROBE_MESSAGE__BODY_WARNING:
        if (tstop__warning__get_packed_size(message->warning) <= MAX_WARNING_BYTES) return TSTOP_OK;
        return tstop_fail(err, TSTOP_LIMIT, "a warning may take %d KiB", MAX_WARNING_BYTES >> 10);
    case TSTOP__PROBE_MESSAGE__BODY_SKIPPED: return check_incident(message->skipped, err);
    default: return TSTOP_OK;
    }
}

tstop_status tstop_connection_report(tstop_connection *connection, const Tstop__ProbeMessage *message,
                                     tstop_error *err) {
    TSTOP_TRY(tstop_report_check(message, err));
    if (message->body_case == TSTOP__PROBE_MESSAGE__BODY_METRICS &&
        tstop_store_is_behind(connection->registry->store))
        return tstop_fail(err, TSTOP_UNAVAILABLE, "the server's disk is full or slow. Try again later");
    tstop_registry *registry = connection->registry;
    tstop_session *session = connection->session;
    tstop_changes changes = {0};
    tstop_lock(&session->lock);
    bool accepted = accept_locked(connection, message->sequence, &changes);
    if (accepted) apply(connection, message, &changes);
    tstop_store_submit(registry->store, &changes);
    acknowledge_when_stored(connection, message->sequence);
    double rate = tstop_progress_rate(&session->progress);
    tstop_unlock(&session->lock);

    if (accepted && connection->rank == 0 && message->body_case == TSTOP__PROBE_MESSAGE__BODY_METRICS)
        tstop_broadcast_metrics(registry->broadcast, session->id, message->metrics, rate);
    /* The job is waiting for this Ack, to exit. If the disk refuses, the store has said so. */
    if (message->body_case == TSTOP__PROBE_MESSAGE__BODY_GOODBYE &&
        tstop_store_flush(registry->store, err) != TSTOP_OK)
        tstop_channel_close(connection->channel);
    return TSTOP_OK;
}

static void hold_locked(const tstop_connection *connection, tstop_capture *capture, tstop_changes *changes) {
    tstop_session *session = connection->session;
    const Tstop__Stop *stop = tstop_capture_stop(capture);
    note_incident(session, stop->incident, changes);
    if (tstop_session_has_ended_locked(session)) return;
    if (connection->rank == 0) tstop_keeping_offer_locked(session, capture);
    if (stop->parting) { /* Nobody could resume it, so it does not show as paused. */
        tstop_session_save_locked(session, NULL, changes);
        return;
    }
    tstop_rank *rank = &session->ranks[connection->rank];
    tstop_capture_release(rank->capture);
    rank->capture = tstop_capture_retain(capture);
    if (connection->rank != 0) return;
    /* After a rewind the last loss is that of a step which was given up. */
    if (stop->run->step < session->step) tstop_session_show_locked(session, "loss", json_null());
    session->step = stop->run->step;
    if (stop->loss) tstop_session_show_locked(session, "loss", tstop_json_number(stop->loss->value));
    session->deadline = stop->timeout > 0 ? tstop_clock_wall() + stop->timeout : INFINITY;
    tstop_session_enter_locked(session, TSTOP_SESSION_PAUSED, changes);
    tstop_session_urge_end_locked(session);
}

tstop_status tstop_connection_hold(tstop_connection *connection, Tstop__ProbeMessage *message,
                                   tstop_error *err) {
    uint64_t sequence = message->sequence;
    tstop_capture *capture;
    connection->parts.can_scan = tstop_session_can(connection->session, "scan");
    TSTOP_TRY(tstop_capture_finish(&connection->parts, message, connection->channel, &capture, err));
    tstop_status status = check_incident(tstop_capture_stop(capture)->incident, err);
    if (status == TSTOP_OK) {
        tstop_changes changes = {0};
        tstop_lock(&connection->session->lock);
        if (accept_locked(connection, sequence, &changes)) hold_locked(connection, capture, &changes);
        tstop_store_submit(connection->registry->store, &changes);
        acknowledge_when_stored(connection, sequence);
        tstop_unlock(&connection->session->lock);
    }
    tstop_capture_release(capture);
    return status;
}
