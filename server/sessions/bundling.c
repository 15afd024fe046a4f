#include "server/sessions/bundling.h"

#include <string.h>

#include "base/checked.h"
#include "protocol/journal.h"
#include "server/rpc/json.h"
#include "server/sessions/internal.h"

/* Positions count the steps of all the batches. After a rewind a step has more than one. */
typedef struct {
    int64_t step;
    uint64_t position, end; /* `end` is one past the last position of `step`, or 0 */
    tstop_arena *arena;
    Tstop__ProbeMessage *annex;
    size_t count;
    bool failed;
} window;

static void find_end(void *state, const Tstop__Metrics *batch, uint64_t total_steps) {
    (void)total_steps;
    window *w = state;
    for (size_t i = 0; i < batch->n_steps; i++)
        if (batch->steps[i] <= w->step) w->end = w->position + i + 1;
    w->position += batch->n_steps;
}

static Tstop__Metrics *copy_rows(const Tstop__Metrics *batch, size_t first, size_t count,
                                 tstop_arena *arena) {
    Tstop__Metrics *copy = tstop_arena_new(arena, Tstop__Metrics, 1);
    Tstop__Series *series = tstop_arena_new(arena, Tstop__Series, batch->n_series);
    if (!copy || !series) return NULL;
    tstop__metrics__init(copy);
    copy->n_steps = copy->n_times = count;
    copy->steps = tstop_arena_copy(arena, batch->steps + first, count, sizeof *batch->steps);
    copy->times = tstop_arena_copy(arena, batch->times + first, count, sizeof *batch->times);
    copy->series = tstop_arena_new(arena, Tstop__Series *, batch->n_series);
    if (!copy->steps || !copy->times || !copy->series) return NULL;
    for (size_t i = 0; i < batch->n_series; i++) {
        tstop__series__init(copy->series[copy->n_series++] = &series[i]);
        series[i].name = tstop_arena_strdup(arena, batch->series[i]->name);
        series[i].values = tstop_arena_copy(arena, batch->series[i]->values + first, count, sizeof(double));
        series[i].n_values = count;
        if (!series[i].name || !series[i].values) return NULL;
    }
    return copy;
}

static void copy_window(void *state, const Tstop__Metrics *batch, uint64_t total_steps) {
    (void)total_steps;
    window *w = state;
    uint64_t start = w->position;
    w->position += batch->n_steps;
    uint64_t first = tstop_size_max(start, w->end - tstop_size_min(w->end, TSTOP_BUNDLE_STEPS));
    uint64_t end = tstop_size_min(w->position, w->end);
    if (first >= end) return;
    Tstop__Metrics *copy = copy_rows(batch, first - start, end - first, w->arena);
    w->failed |= !copy;
    w->annex[w->count++] = TSTOP_PROBE_MESSAGE(METRICS, metrics, copy);
}

static tstop_status give_metrics(tstop_session *session, window *w, tstop_error *err) {
    tstop_store *store = session->registry->store;
    TSTOP_TRY(tstop_store_flush(store, err));
    TSTOP_TRY(tstop_store_metrics(store, session->id, 0, find_end, w, err));
    w->position = 0;
    TSTOP_TRY(tstop_store_metrics(store, session->id, 0, copy_window, w, err));
    return w->failed ? tstop_fail_no_memory(err) : TSTOP_OK;
}

static tstop_status give_journal(tstop_session *session, window *w, tstop_error *err) {
    json_t *entries = NULL;
    tstop_status status = tstop_session_journal(session, TSTOP_BUNDLE_JOURNAL_ENTRIES, &entries, err);
    for (size_t i = 0; status == TSTOP_OK && i < json_array_size(entries); i++) {
        Tstop__JournalEntry *entry;
        status = tstop_journal_entry_from_json(json_array_get(entries, i), w->arena, &entry, err);
        if (status == TSTOP_OK) w->annex[w->count++] = TSTOP_PROBE_MESSAGE(JOURNAL, journal, entry);
    }
    json_decref(entries);
    return status;
}

static const char *copy_text(const json_t *object, const char *field, tstop_arena *arena) {
    const char *text = tstop_json_get_text(object, field);
    return tstop_arena_strdup(arena, text ? text : "");
}

tstop_status tstop_session_give_history(tstop_session *session, int64_t step, tstop_arena *arena,
                                        tstop_bundle_contents *out, tstop_error *err) {
    tstop_lock(&session->lock);
    out->name = copy_text(session->shown, "name", arena);
    out->framework = copy_text(session->shown, "framework", arena);
    tstop_unlock(&session->lock);
    window w = {.step = step,
                .arena = arena,
                .annex = tstop_arena_new(arena, Tstop__ProbeMessage,
                                         TSTOP_BUNDLE_STEPS + TSTOP_BUNDLE_JOURNAL_ENTRIES)};
    if (!out->name || !out->framework || !w.annex) return tstop_fail_no_memory(err);
    TSTOP_TRY(give_journal(session, &w, err));
    TSTOP_TRY(give_metrics(session, &w, err));
    out->annex = w.annex;
    out->annex_count = w.count;
    return TSTOP_OK;
}

static tstop_status admit_message(void *state, const Tstop__ProbeMessage *message, tstop_error *err) {
    TSTOP_TRY(tstop_report_check(message, err));
    const Tstop__Metrics *metrics =
        message->body_case == TSTOP__PROBE_MESSAGE__BODY_METRICS ? message->metrics : NULL;
    tstop_session *session = state;
    if (metrics) tstop_progress_add(&session->progress, metrics);
    for (size_t i = 0; metrics && metrics->n_steps > 0 && i < metrics->n_series; i++)
        if (strcmp(metrics->series[i]->name, "loss") == 0)
            tstop_session_show_locked(session, "loss",
                                      tstop_json_number(metrics->series[i]->values[metrics->n_steps - 1]));
    return TSTOP_OK;
}

tstop_status tstop_session_admit_bundle(tstop_session *session, tstop_dump **out, tstop_error *err) {
    *out = NULL;
    tstop_dump_label label;
    bool is_bundle = tstop_dump_peek(session->opened_path, &label, err) == TSTOP_OK && label.is_bundle;
    tstop_dump_label_release(&label);
    if (!is_bundle) return TSTOP_OK;
    TSTOP_TRY(tstop_dump_open(session->opened_path, out, err));
    TSTOP_TRY(tstop_bundle_verify(*out, err));
    return tstop_bundle_read_annex(*out, admit_message, session, err);
}

typedef struct {
    const char *session;
    tstop_changes changes;
} intake;

static tstop_status take_message(void *state, const Tstop__ProbeMessage *message, tstop_error *err) {
    intake *in = state;
    TSTOP_TRY(tstop_report_check(message, err)); /* the file may have changed */
    if (message->body_case == TSTOP__PROBE_MESSAGE__BODY_METRICS)
        tstop_changes_add_metrics(&in->changes, in->session, 0, message->metrics);
    if (message->body_case == TSTOP__PROBE_MESSAGE__BODY_JOURNAL)
        tstop_changes_add_journal_entry(&in->changes, in->session,
                                        tstop_journal_entry_to_json(message->journal, 0));
    return TSTOP_OK;
}

tstop_status tstop_session_take_history(tstop_session *session, const tstop_dump *bundle, tstop_error *err) {
    intake in = {.session = session->id};
    tstop_status status = tstop_bundle_read_annex(bundle, take_message, &in, err);
    tstop_store *store = session->registry->store;
    if (!tstop_store_submit(store, &in.changes)) return tstop_fail_no_memory(err);
    return status == TSTOP_OK ? tstop_store_flush(store, err) : status;
}
