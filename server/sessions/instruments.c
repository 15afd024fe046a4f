#include "server/sessions/instruments.h"

#include <string.h>

#include "debug/trace/filter.h"
#include "server/rpc/json.h"
#include "server/sessions/connection.h"
#include "server/sessions/describe.h"

enum { MAX_LIST_BYTES = 1 << 20, MAX_OWN_INSTRUMENTS = 128 };

static json_t *describe_instrument(const Tstop__Instrument *instrument) {
    static const char *const kinds[] = {
        [TSTOP__INSTRUMENT__KIND__FILTER] = "filter",
        [TSTOP__INSTRUMENT__KIND__BREAK_NODE] = "node",
        [TSTOP__INSTRUMENT__KIND__BREAK_STEP] = "step",
        [TSTOP__INSTRUMENT__KIND__BREAK_CONDITION] = "condition",
        [TSTOP__INSTRUMENT__KIND__WATCH] = "watch",
    };
    bool has_step = instrument->kind == TSTOP__INSTRUMENT__KIND__BREAK_STEP;
    return json_pack("{so ss so so so sI sI so}", "id",
                     instrument->id ? json_integer((json_int_t)instrument->id) : json_null(), "kind",
                     kinds[instrument->kind], "name", tstop_json_text_or_null(instrument->name), "step",
                     has_step ? json_integer(instrument->step) : json_null(), "expression",
                     tstop_json_text_or_null(instrument->expression ? instrument->expression->text : ""),
                     "runs", (json_int_t)instrument->runs, "hits", (json_int_t)instrument->hits, "failure",
                     tstop_json_text_or_null(instrument->failure));
}

json_t *tstop_describe_instruments(Tstop__Instrument *const *instruments, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) tstop_json_push(&list, describe_instrument(instruments[i]));
    return list;
}

json_t *tstop_describe_untested(const Tstop__Untested *untested) {
    return json_pack("{so sI so}", "filter", tstop_json_text(untested->filter), "count",
                     (json_int_t)untested->count, "failure", tstop_json_text(untested->failure));
}

static const char *filter_name(const json_t *instrument) {
    const char *kind = tstop_json_get_text(instrument, "kind");
    return kind && strcmp(kind, "filter") == 0 ? tstop_json_get_text(instrument, "name") : NULL;
}

/* Takes over `list`. If that is NULL, for want of memory, the session keeps the one that it had. */
static void keep_locked(tstop_session *session, json_t *list) {
    if (!list) return;
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = filter_name(json_array_get(list, i));
        if (name) tstop_json_push(&names, json_string(name));
    }
    if (!session->probe) session->probe = json_object();
    (void)json_object_set_new(session->probe, "filters", names);
    (void)json_object_set_new(session->probe, "instruments", list);
}

void tstop_session_restore_instruments(tstop_session *session, const json_t *list) {
    if (json_is_array(list)) keep_locked(session, json_deep_copy(list));
}

static json_t *describe_fixed_filter(const char *name) {
    Tstop__Instrument filter = TSTOP__INSTRUMENT__INIT;
    filter.name = (char *)name; /* protobuf-c has no const */
    return describe_instrument(&filter);
}

json_t *tstop_session_instruments_locked(const tstop_session *session) {
    const json_t *kept = json_object_get(session->probe, "instruments");
    if (kept) return json_deep_copy(kept);
    const json_t *names = json_object_get(session->probe, "filters");
    json_t *list = json_array();
    /* The summaries of any stop can answer this one. */
    if (json_array_size(names) == 0) tstop_json_push(&list, describe_fixed_filter(TSTOP_NON_FINITE_FILTER));
    for (size_t i = 0; i < json_array_size(names); i++)
        tstop_json_push(&list, describe_fixed_filter(json_string_value(json_array_get(names, i))));
    return list;
}

tstop_status tstop_connection_take_instruments(tstop_connection *connection, Tstop__ProbeMessage *message,
                                               tstop_error *err) {
    const Tstop__Instruments *all = message->instruments;
    size_t bytes = tstop__instruments__get_packed_size(all) + all->n_instruments * sizeof(Tstop__Instrument);
    if (bytes > MAX_LIST_BYTES) {
        tstop_wire_free(message);
        return tstop_fail(err, TSTOP_LIMIT, "a job's instruments may take %d MiB", MAX_LIST_BYTES >> 20);
    }
    tstop_session *session = connection->session;
    tstop_lock(&session->lock);
    if (session->ranks[0].channel == connection->channel && !tstop_session_has_ended_locked(session)) {
        keep_locked(session, tstop_describe_instruments(all->instruments, all->n_instruments));
        tstop_changes changes = {0};
        tstop_session_save_locked(session, NULL, &changes);
    }
    tstop_unlock(&session->lock);
    tstop_channel_deliver(connection->channel, message);
    return TSTOP_OK;
}

static json_int_t id_of(const json_t *instrument) {
    return json_integer_value(json_object_get(instrument, "id"));
}

static tstop_status add_own(json_t **list, Tstop__Instrument added, tstop_error *err) {
    if (added.kind != TSTOP__INSTRUMENT__KIND__FILTER)
        return tstop_fail(err, TSTOP_STATE, "the job has ended");
    added.id = 1;
    for (size_t i = json_array_size(*list); i-- > 0;) {
        const json_t *other = json_array_get(*list, i);
        if ((uint64_t)id_of(other) >= added.id) added.id = (uint64_t)id_of(other) + 1;
        if (!filter_name(other) || strcmp(filter_name(other), added.name) != 0) continue;
        if (id_of(other) == 0)
            return tstop_fail(err, TSTOP_INVALID,
                              "the program has a filter %s of its own. Choose another name", added.name);
        (void)json_array_remove(*list, i); /* it is there */
    }
    if (json_array_size(*list) >= MAX_OWN_INSTRUMENTS)
        return tstop_fail(err, TSTOP_LIMIT, "a session holds at most %d filters. Remove one first",
                          MAX_OWN_INSTRUMENTS);
    tstop_json_push(list, describe_instrument(&added));
    return TSTOP_OK;
}

static void remove_own(json_t *list, const Tstop__RemoveInstruments *removal) {
    for (size_t k = 0; k < removal->n_ids; k++)
        for (size_t i = json_array_size(list); i-- > 0;)
            if ((uint64_t)id_of(json_array_get(list, i)) == removal->ids[k]) (void)json_array_remove(list, i);
}

/* Serves a request that cannot go to the job. The caller releases `*list`, after a failure too. */
static tstop_status serve_locked(tstop_session *session, const Tstop__ServerMessage *request, json_t **list,
                                 tstop_error *err) {
    *list = tstop_session_instruments_locked(session);
    if (!*list || request->body_case == TSTOP__SERVER_MESSAGE__BODY_LIST_INSTRUMENTS) return TSTOP_OK;
    if (!tstop_session_has_ended_locked(session)) {
        if (!session->ranks[0].channel)
            return tstop_fail(err, TSTOP_UNAVAILABLE, "the job of session %s is not connected", session->id);
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "this job's probe takes no filters, breakpoints or watches from the console");
    }
    if (request->body_case == TSTOP__SERVER_MESSAGE__BODY_ADD_INSTRUMENT)
        TSTOP_TRY(add_own(list, *request->add_instrument, err));
    else
        remove_own(*list, request->remove_instruments);
    keep_locked(session, json_deep_copy(*list));
    tstop_changes changes = {0};
    tstop_session_save_locked(session, NULL, &changes);
    return TSTOP_OK;
}

static tstop_status ask(tstop_session *session, Tstop__ServerMessage request, json_t **out,
                        tstop_error *err) {
    *out = NULL;
    bool is_able = tstop_session_can(session, "instruments");
    tstop_lock(&session->lock);
    bool goes_to_job = is_able && session->ranks[0].channel && !tstop_session_has_ended_locked(session);
    tstop_status status = goes_to_job ? TSTOP_OK : serve_locked(session, &request, out, err);
    tstop_unlock(&session->lock);
    if (goes_to_job) {
        Tstop__ProbeMessage *answer = NULL;
        status = tstop_session_ask(session, request, TSTOP__PROBE_MESSAGE__BODY_INSTRUMENTS, &answer, err);
        if (status == TSTOP_OK)
            *out = tstop_describe_instruments(answer->instruments->instruments,
                                              answer->instruments->n_instruments);
        tstop_wire_free(answer);
    }
    if (status == TSTOP_OK) return *out ? TSTOP_OK : tstop_fail_no_memory(err);
    json_decref(*out);
    *out = NULL;
    return status;
}

#define REQUEST(CASE, field, body)                                                               \
    ((Tstop__ServerMessage){.base = PROTOBUF_C_MESSAGE_INIT(&tstop__server_message__descriptor), \
                            .body_case = TSTOP__SERVER_MESSAGE__BODY_##CASE,                     \
                            .field = (body)})

tstop_status tstop_session_list_instruments(tstop_session *session, json_t **out, tstop_error *err) {
    Tstop__ListInstruments body = TSTOP__LIST_INSTRUMENTS__INIT;
    return ask(session, REQUEST(LIST_INSTRUMENTS, list_instruments, &body), out, err);
}

tstop_status tstop_session_add_instrument(tstop_session *session, Tstop__Instrument *instrument, json_t **out,
                                          tstop_error *err) {
    return ask(session, REQUEST(ADD_INSTRUMENT, add_instrument, instrument), out, err);
}

tstop_status tstop_session_remove_instruments(tstop_session *session, Tstop__RemoveInstruments *removal,
                                              json_t **out, tstop_error *err) {
    return ask(session, REQUEST(REMOVE_INSTRUMENTS, remove_instruments, removal), out, err);
}

tstop_status tstop_session_test_filter(tstop_session *session, uint64_t stop_id, const char *filter,
                                       Tstop__ProbeMessage **answer, tstop_error *err) {
    Tstop__TestFilter body = TSTOP__TEST_FILTER__INIT;
    body.stop_id = stop_id;
    body.filter = (char *)filter; /* protobuf-c has no const */
    return tstop_session_ask(session, REQUEST(TEST_FILTER, test_filter, &body),
                             TSTOP__PROBE_MESSAGE__BODY_MATCHES, answer, err);
}

tstop_status tstop_session_walk_metrics(tstop_session *session, tstop_metrics_visitor *visit, void *state,
                                        tstop_error *err) {
    tstop_store *store = session->registry->store;
    TSTOP_TRY(tstop_store_flush(store, err));
    return tstop_store_metrics(store, session->id, 0, visit, state, err);
}
