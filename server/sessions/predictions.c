#include "server/sessions/predictions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/rpc/json.h"
#include "server/sessions/internal.h"

enum { PAGE_BYTES = 8 << 20 };

static tstop_status check_session(tstop_session *session, tstop_error *err) {
    if (!session->hosted || !tstop_session_predicts(session))
        return tstop_fail(
            err, TSTOP_UNSUPPORTED,
            "session %s was not made by session.create with the mode \"predict\", so the server has "
            "no predictions of it",
            session->id);
    tstop_session_state state = tstop_session_get_state(session);
    if (state == TSTOP_SESSION_FINISHED || state == TSTOP_SESSION_FAILED || state == TSTOP_SESSION_LOST)
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_STATE, "session %s has not finished. Call session.wait first", session->id);
}

static tstop_status read_rows(FILE *file, const char *path, size_t limit, json_t *rows, tstop_error *err) {
    char *line = NULL;
    size_t capacity = 0, bytes = 0;
    tstop_status status = TSTOP_OK;
    while (status == TSTOP_OK && json_array_size(rows) < limit && bytes < PAGE_BYTES) {
        ssize_t length = getline(&line, &capacity, file);
        if (length < 0) {
            if (!feof(file)) status = tstop_fail_errno(err, errno, "cannot read %s", path);
            break;
        }
        bytes += (size_t)length;
        json_error_t problem;
        json_t *row = json_loadb(line, (size_t)length, 0, &problem);
        if (!row)
            status = tstop_fail(err, TSTOP_CORRUPT, "%s is damaged: %s. Predict again", path, problem.text);
        else if (json_array_append_new(rows, row) != 0)
            status = tstop_fail_no_memory(err);
    }
    free(line);
    return status;
}

static tstop_status read_page(FILE *file, const char *path, int64_t cursor, size_t limit, json_t **out,
                              tstop_error *err) {
    if (cursor > 0 && (fseeko(file, cursor - 1, SEEK_SET) != 0 || getc(file) != '\n'))
        return tstop_fail(err, TSTOP_RANGE,
                          "%" PRId64 " is no cursor of these predictions. Give the last page's", cursor);
    json_t *rows = json_array();
    tstop_status status = rows ? read_rows(file, path, limit, rows, err) : tstop_fail_no_memory(err);
    if (status == TSTOP_OK) {
        off_t next = ftello(file);
        *out = json_pack("{sO so}", "rows", rows, "cursor",
                         feof(file) || getc(file) == EOF ? json_null() : json_integer(next));
        if (!*out) status = tstop_fail_no_memory(err);
    }
    json_decref(rows);
    return status;
}

static tstop_status read_file(const tstop_session *session, const char *path, int64_t cursor, size_t limit,
                              json_t **out, tstop_error *err) {
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT)
        return tstop_fail(err, TSTOP_NOT_FOUND,
                          "session %s ended before it had predicted every row. Its message says why",
                          session->id);
    if (!file) return tstop_fail_errno(err, errno, "cannot open %s", path);
    tstop_status status = read_page(file, path, cursor, limit, out, err);
    (void)fclose(file); /* nothing was written */
    return status;
}

tstop_status tstop_session_predictions(tstop_session *session, int64_t cursor, size_t limit, json_t **out,
                                       tstop_error *err) {
    TSTOP_TRY(check_session(session, err));
    tstop_text path = {0};
    tstop_session_folder(session, &path);
    tstop_text_append(&path, TSTOP_PREDICTIONS_FILE);
    tstop_status status = tstop_text_status(&path, err);
    if (status == TSTOP_OK) status = read_file(session, path.bytes, cursor, limit, out, err);
    tstop_text_release(&path);
    return status;
}
