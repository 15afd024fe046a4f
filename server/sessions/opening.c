#include "server/sessions/opening.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "debug/dump/bundle.h"
#include "debug/dump/checkpoint.h"
#include "engine/checkpoint/folder.h"
#include "server/rpc/json.h"
#include "server/sessions/bundling.h"
#include "server/sessions/describe.h"
#include "server/sessions/internal.h"

enum { JOB_ID_LENGTH = 16 };

static tstop_status show_dump(tstop_session *session, const char *path, tstop_error *err) {
    tstop_dump_label label;
    tstop_status status = tstop_dump_peek(path, &label, err);
    if (status == TSTOP_OK) {
        const Tstop__Hello *hello = label.hello->hello;
        const Tstop__Stop *stop = label.stop->stop;
        if (*hello->name) tstop_session_show_locked(session, "name", tstop_json_text(hello->name));
        tstop_session_show_locked(session, "framework", tstop_json_text(hello->framework));
        if (stop->incident)
            tstop_session_show_locked(session, "incident", tstop_describe_incident(stop->incident));
        session->step = stop->run->step;
    }
    tstop_dump_label_release(&label);
    return status;
}

/* One dump that can be read is enough. The others say what is wrong with them when they are asked for. */
static tstop_status show_dumps(tstop_session *session, tstop_error *err) {
    tstop_series shelf;
    tstop_status status = tstop_shelf_read(session->opened_path, &shelf, err);
    if (status == TSTOP_OK) {
        status = tstop_fail(
            err, TSTOP_NOT_FOUND,
            "%s holds no files like stop-000001.tsdump, and no bundle or checkpoint. Name the folder "
            "that --dump was given, or a model_dir",
            session->opened_path);
        for (size_t i = 0; i < shelf.count; i++) {
            tstop_status shown = show_dump(session, shelf.files[i].path, err);
            if (status != TSTOP_OK) status = shown;
        }
    }
    tstop_series_release(&shelf);
    return status;
}

static tstop_status enrol(tstop_session *session, tstop_error *err) {
    tstop_registry *registry = session->registry;
    tstop_lock(&registry->lock);
    tstop_status status = registry->closing
                              ? tstop_fail(err, TSTOP_UNAVAILABLE, "the server is shutting down")
                              : tstop_registry_name(registry, session, err);
    if (status == TSTOP_OK) status = tstop_registry_add(registry, session, err);
    if (status == TSTOP_OK) { /* nobody else can reach it yet */
        tstop_changes changes = {0};
        json_t *incident = json_object_get(session->shown, "incident");
        if (!json_is_null(incident))
            tstop_changes_add_incident(&changes, session->id, json_deep_copy(incident));
        tstop_session_save_locked(session, "session.created", &changes);
    }
    tstop_unlock(&registry->lock);
    return status == TSTOP_OK ? tstop_store_flush(registry->store, err) : status;
}

static tstop_status resolve(const char *path, char real[static PATH_MAX], tstop_error *err) {
    if (realpath(path, real)) return TSTOP_OK;
    tstop_error_set_errno(err, errno, "cannot open %s", path);
    return tstop_file_suggest(path, err);
}

/* A folder with no dumps is a model_dir if it has checkpoints. Any of those may be a link. */
static tstop_status is_model_dir(const tstop_allowed *allowed, const char *path, bool *out,
                                 tstop_error *err) {
    tstop_series list;
    tstop_series shelf = {0};
    *out = tstop_checkpoint_list_read(path, &list, err) == TSTOP_OK && list.count > 0 &&
           tstop_shelf_read(path, &shelf, err) == TSTOP_OK && shelf.count == 0;
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; *out && status == TSTOP_OK && i < list.count; i++)
        status = tstop_allowed_check_place(allowed, list.files[i].path, err);
    tstop_series_release(&shelf);
    tstop_series_release(&list);
    return status;
}

/* A folder of bundles gives way to its latest, which may be a link. */
static tstop_status follow_bundles(const tstop_allowed *allowed, char real[static PATH_MAX],
                                   tstop_error *err) {
    tstop_series list;
    tstop_status status = TSTOP_OK;
    if (tstop_series_read(&tstop_bundle_naming, real, &list, err) == TSTOP_OK && list.count > 0) {
        const char *latest = list.files[list.count - 1].path;
        status = tstop_allowed_check_place(allowed, latest, err);
        if (status == TSTOP_OK) status = resolve(latest, real, err);
    }
    tstop_series_release(&list);
    return status;
}

/* A checkpoint's values are verified here, once. A model_dir gives way to its latest checkpoint. */
static tstop_status find_source(const tstop_allowed *allowed, const char *path, char real[static PATH_MAX],
                                tstop_error *err) {
    TSTOP_TRY(tstop_allowed_check_place(allowed, path, err));
    TSTOP_TRY(resolve(path, real, err));
    bool has_checkpoints;
    TSTOP_TRY(is_model_dir(allowed, real, &has_checkpoints, err));
    if (!has_checkpoints) TSTOP_TRY(follow_bundles(allowed, real, err));
    struct stat info;
    bool is_file = stat(real, &info) == 0 && S_ISREG(info.st_mode);
    if (!has_checkpoints && !(is_file && tstop_dump_is_checkpoint(real))) return TSTOP_OK;
    tstop_checkpoint *checkpoint;
    TSTOP_TRY(tstop_checkpoint_open(real, &checkpoint, err));
    tstop_status status = resolve(checkpoint->path, real, err);
    tstop_checkpoint_free(checkpoint);
    return status;
}

tstop_status tstop_open_dumps(tstop_registry *registry, const char *path, tstop_session **out,
                              tstop_error *err) {
    *out = NULL;
    char real[PATH_MAX], job_id[JOB_ID_LENGTH + 1];
    TSTOP_TRY(find_source(&registry->allowed, path, real, err));
    TSTOP_TRY(tstop_random_id(job_id, sizeof job_id, err));
    tstop_session *session;
    TSTOP_TRY(tstop_session_new(registry, job_id, strrchr(real, '/') + 1, &session, err));
    session->state = TSTOP_SESSION_FINISHED;
    session->opened_path = strdup(real);
    json_t *shown_path = json_string(real); /* The session's record is JSON. */
    tstop_status status = session->opened_path ? TSTOP_OK : tstop_fail_no_memory(err);
    if (!shown_path)
        status = tstop_fail(err, TSTOP_INVALID, "%s leads to a name that is not UTF-8. Rename that", path);
    json_decref(shown_path);
    if (status == TSTOP_OK) status = show_dumps(session, err);
    tstop_dump *bundle = NULL;
    if (status == TSTOP_OK) status = tstop_session_admit_bundle(session, &bundle, err);
    if (status == TSTOP_OK) status = enrol(session, err);
    if (status == TSTOP_OK && bundle) status = tstop_session_take_history(session, bundle, err);
    tstop_dump_free(bundle);
    if (status == TSTOP_OK)
        *out = session;
    else
        tstop_session_release(session);
    return status;
}
