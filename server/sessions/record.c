/* A session as the store keeps it. Its incidents and sequence numbers have tables of their own. */
#include <stdio.h>
#include <string.h>

#include "server/rpc/json.h"
#include "server/sessions/internal.h"

json_t *tstop_session_record_locked(const tstop_session *session) {
    json_t *record = json_pack("{ss ss ss sb sI sI si si ss}", "id", session->id, "job_id", session->job_id,
                               "state", tstop_session_state_name(session->state), "hosted", session->hosted,
                               "step", (json_int_t)session->step, "ranks", (json_int_t)session->rank_count,
                               "exit_status", session->exit_status, "pid", (int)session->hosting.identity.pid,
                               "birth", session->hosting.identity.birth);
    json_t *shown = json_copy(session->shown);
    (void)json_object_del(shown, "incident"); /* fails only if the copy did */
    tstop_json_put(&record, "shown", shown);
    tstop_json_put(&record, "probe_pid",
                   json_integer(json_integer_value(json_object_get(session->probe, "pid"))));
    const json_t *capabilities = json_object_get(session->probe, "capabilities");
    if (capabilities) tstop_json_put(&record, "capabilities", json_deep_copy(capabilities));
    tstop_json_put(&record, "instruments", tstop_session_instruments_locked(session));
    tstop_json_put(&record, "last_stop", json_integer((json_int_t)session->keeping.last_stop));
    tstop_json_put(&record, "rate", tstop_rate_json(tstop_progress_rate(&session->progress)));
    tstop_json_put(&record, "outline", tstop_progress_outline(&session->progress));
    if (session->log) tstop_json_put(&record, "log", json_copy(session->log));
    if (session->opened_path) tstop_json_put(&record, "opened_path", json_string(session->opened_path));
    return record;
}

static bool restore_state(tstop_session *session, const char *name) {
    for (session->state = TSTOP_SESSION_STARTING; session->state < TSTOP_SESSION_LOST; session->state++)
        if (strcmp(name, tstop_session_state_name(session->state)) == 0) return true;
    return strcmp(name, tstop_session_state_name(session->state)) == 0;
}

static bool restore_sequences(tstop_session *session, const json_t *sequences) {
    for (size_t i = 0; i < json_array_size(sequences); i++) {
        json_int_t rank, sequence;
        if (json_unpack(json_array_get(sequences, i), "[II]", &rank, &sequence) != 0) return false;
        if ((size_t)rank >= session->rank_count) return false;
        session->ranks[rank].sequence = (uint64_t)sequence;
    }
    return true;
}

static bool copy_string(char *out, size_t size, const char *text) {
    return (size_t)snprintf(out, size, "%s", text) < size;
}

static bool restore_dumps(tstop_session *session, const json_t *record) {
    session->keeping.last_stop = (uint64_t)json_integer_value(json_object_get(record, "last_stop"));
    const char *path = tstop_json_get_text(record, "opened_path");
    if (path) session->opened_path = strdup(path);
    return !path || session->opened_path;
}

static bool restore_fields(tstop_session *session, json_t *row) {
    const char *id, *state, *birth;
    int hosted, ranks, pid;
    json_int_t step, probe_pid;
    json_t *shown, *incident, *sequences;
    if (json_unpack(row, "{s{ss ss sb sI si si si ss so sI} so so}", "record", "id", &id, "state", &state,
                    "hosted", &hosted, "step", &step, "ranks", &ranks, "exit_status", &session->exit_status,
                    "pid", &pid, "birth", &birth, "shown", &shown, "probe_pid", &probe_pid, "incident",
                    &incident, "sequences", &sequences) != 0)
        return false;
    tstop_process_identity *identity = &session->hosting.identity;
    session->hosted = hosted;
    session->step = step;
    identity->pid = pid;
    const json_t *record = json_object_get(row, "record");
    const json_t *capabilities = json_object_get(record, "capabilities");
    session->probe = json_pack("{so s[] sI}", "capabilities",
                               json_is_array(capabilities) ? json_deep_copy(capabilities) : json_array(),
                               "filters", "pid", probe_pid);
    tstop_session_restore_instruments(session, json_object_get(record, "instruments"));
    tstop_progress_restore(&session->progress, json_object_get(record, "rate"),
                           json_object_get(record, "outline"));
    const char *lines = tstop_json_get_text(record, "log");
    if (lines) session->log = json_string(lines);
    tstop_error err;
    return copy_string(session->id, sizeof session->id, id) &&
           copy_string(identity->birth, sizeof identity->birth, birth) && restore_state(session, state) &&
           json_object_update(session->shown, shown) == 0 &&
           json_object_set(session->shown, "incident", incident) == 0 && ranks > 0 &&
           ranks <= TSTOP_MAX_RANKS && tstop_session_grow_locked(session, (size_t)ranks, &err) == TSTOP_OK &&
           restore_sequences(session, sequences) && restore_dumps(session, record);
}

tstop_status tstop_session_restore(tstop_registry *registry, json_t *row, tstop_session **out,
                                   tstop_error *err) {
    const char *job_id = tstop_json_get_text(json_object_get(row, "record"), "job_id");
    TSTOP_TRY(tstop_session_new(registry, job_id ? job_id : "", "", out, err));
    if (job_id && restore_fields(*out, row)) return TSTOP_OK;
    tstop_session_release(*out);
    *out = NULL;
    return tstop_fail(err, TSTOP_CORRUPT,
                      "%s/" TSTOP_STORE_FILE
                      " holds a damaged session. Move it away, or give another --data-dir",
                      registry->data_dir);
}
