/* The stops of a session, held or kept. */
#include <inttypes.h>

#include "debug/dump/dump.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"
#include "server/sessions/internal.h"

/* Release the shelf even after a failure. */
static tstop_status read_shelf(tstop_session *session, tstop_series *shelf, tstop_error *err) {
    *shelf = (tstop_series){0};
    tstop_keeping_settle(session);
    tstop_arena arena = {0};
    const char *path = session->opened_path ? session->opened_path : tstop_keeping_folder(session, &arena);
    tstop_status status = path ? TSTOP_OK : tstop_fail_no_memory(err);
    /* The allowed folders, and where the path leads, may have changed since it was opened. */
    if (session->opened_path) status = tstop_allowed_check_place(&session->registry->allowed, path, err);
    if (status == TSTOP_OK) status = tstop_shelf_read(path, shelf, err);
    tstop_arena_release(&arena);
    return status;
}

static tstop_status fail_not_kept(tstop_session *session, const tstop_series *shelf, int64_t which,
                                  tstop_error *err) {
    tstop_lock(&session->lock);
    uint64_t last = session->keeping.last_stop;
    tstop_session_state state = session->state;
    tstop_unlock(&session->lock);
    if (which > 0)
        tstop_error_set(err, TSTOP_NOT_FOUND, "session %s has no stop %" PRId64, session->id, which);
    else if (which < 0)
        tstop_error_set(err, TSTOP_NOT_FOUND, "session %s has kept no stop as far back as %" PRId64,
                        session->id, which);
    else
        tstop_error_set(err, TSTOP_STATE, "session %s is %s, and has kept no stop to look at", session->id,
                        tstop_session_state_name(state));

    bool was_made = last > 0 && (which > 0 ? (uint64_t)which <= last : 0 - (uint64_t)which < last);
    if (session->opened_path && shelf->count == 0)
        tstop_error_append(err, ". The dumps at %s have gone", session->opened_path);
    else if (was_made && !session->registry->dumps.quota)
        tstop_error_append(err, ". This server keeps none, since its --dump-quota is 0");
    else if (was_made)
        tstop_error_append(
            err, ". Old stops make way under the server's --dump-quota, and the stepper's are not kept");
    if (which != 0)
        tstop_error_append(err, ". Type stops for those that there are");
    else if (state == TSTOP_SESSION_RUNNING)
        tstop_error_append(err, ". Type pause first");
    else if (state == TSTOP_SESSION_LOST)
        tstop_error_append(err,
                           ". The job is out of reach. If it still runs, it will connect again by itself");
    else if (!session->opened_path && state != TSTOP_SESSION_STARTING)
        tstop_error_append(err, ". Start it again, paused, to look inside it");
    return tstop_error_status(err);
}

/* `held` is the id of the stop that the job is held at, or 0. */
static const tstop_series_file *choose(const tstop_series *shelf, uint64_t held, int64_t which) {
    if (shelf->count == 0) return NULL;
    if (which > 0) {
        size_t position = tstop_series_count_before(shelf, (uint64_t)which);
        bool is_there = position < shelf->count && shelf->files[position].number == (uint64_t)which;
        return is_there ? &shelf->files[position] : NULL;
    }
    size_t current = held ? tstop_series_count_before(shelf, held) : shelf->count - 1;
    uint64_t back = 0 - (uint64_t)which;
    return back <= current ? &shelf->files[current - back] : NULL;
}

static tstop_status check_id(const tstop_series_file *shelved, const Tstop__Stop *stop, tstop_error *err) {
    if (stop->id == shelved->number) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT,
                      "dump %s holds stop %" PRIu64 ". Give it its old name, or open it alone", shelved->path,
                      stop->id);
}

static tstop_status open_kept(tstop_session *session, uint64_t held, int64_t which, tstop_capture **out,
                              tstop_error *err) {
    tstop_series shelf;
    tstop_status status = read_shelf(session, &shelf, err);
    if (status == TSTOP_OK) {
        const tstop_series_file *chosen = choose(&shelf, held, which);
        status = chosen ? tstop_recent_dumps_open(session->registry->recent_dumps, chosen->path, out, err)
                        : fail_not_kept(session, &shelf, which, err);
        if (chosen && status == TSTOP_OK) status = check_id(chosen, tstop_capture_stop(*out), err);
    }
    tstop_series_release(&shelf);
    return status;
}

tstop_status tstop_session_find_stop(tstop_session *session, int64_t which, tstop_capture **out,
                                     tstop_error *err) {
    uint64_t held = tstop_session_capture(session, out, err) == TSTOP_OK ? tstop_capture_stop(*out)->id : 0;
    if (held && (which == 0 || (uint64_t)which == held)) return TSTOP_OK;
    tstop_capture_release(*out);
    *out = NULL;
    tstop_status status = open_kept(session, held, which, out, err);
    if (status == TSTOP_OK) return TSTOP_OK;
    tstop_capture_release(*out);
    *out = NULL;
    return status;
}

static json_t *describe(const Tstop__Stop *stop, const char *values, uint64_t bytes, bool is_held) {
    tstop_text run = {0};
    tstop_run_describe(stop->run, &run);
    json_t *object =
        json_pack("{sI ss sb sb sb ss sI}", "id", (json_int_t)stop->id, "reason",
                  tstop_stop_reason_name(stop->reason), "computed", stop->computed, "incident",
                  stop->incident != NULL, "held", is_held, "values", values, "bytes", (json_int_t)bytes);
    tstop_json_put(&object, "run", tstop_describe_run(stop->run));
    tstop_json_put(&object, "description", run.failed ? NULL : tstop_json_text(tstop_text_string(&run)));
    tstop_text_release(&run);
    return object;
}

/* What the job and the copy are at. The ids are 0 for none. */
typedef struct {
    uint64_t held, copying;
} moment;

static void list_kept(const tstop_series_file *shelved, moment now, json_t **list) {
    tstop_dump_label label;
    tstop_error err;
    tstop_status status = tstop_dump_peek(shelved->path, &label, &err);
    if (status == TSTOP_OK) status = check_id(shelved, label.stop->stop, &err);
    if (status == TSTOP_OK) {
        const char *values = label.is_complete                ? "complete"
                             : shelved->number == now.copying ? "copying"
                                                              : "partial";
        tstop_json_push(list, describe(label.stop->stop, values, label.bytes, shelved->number == now.held));
    } else if (status != TSTOP_NOT_FOUND) { /* else it has just made way */
        tstop_json_push(list, json_pack("{sI ss so}", "id", (json_int_t)shelved->number, "values",
                                        "unreadable", "problem", tstop_json_text(err.message)));
    }
    tstop_dump_label_release(&label);
}

tstop_status tstop_session_list_stops(tstop_session *session, json_t **out, tstop_error *err) {
    tstop_lock(&session->lock);
    const tstop_capture *copying = session->keeping.next ? session->keeping.next : session->keeping.copying;
    tstop_capture *held = session->ranks[0].capture ? tstop_capture_retain(session->ranks[0].capture) : NULL;
    moment now = {held ? tstop_capture_stop(held)->id : 0, copying ? tstop_capture_stop(copying)->id : 0};
    tstop_unlock(&session->lock);

    tstop_series shelf;
    tstop_status status = read_shelf(session, &shelf, err);
    *out = status == TSTOP_OK ? json_array() : NULL;
    for (size_t i = 0; *out && i < shelf.count; i++) list_kept(&shelf.files[i], now, out);
    if (held && tstop_series_count_before(&shelf, now.held) == shelf.count)
        tstop_json_push(
            out, describe(tstop_capture_stop(held), now.held == now.copying ? "copying" : "none", 0, true));
    tstop_series_release(&shelf);
    tstop_capture_release(held);
    return status == TSTOP_OK && !*out ? tstop_fail_no_memory(err) : status;
}
