#include "client/locate.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/nearest.h"
#include "base/text.h"
#include "client/session.h"
#include "server/folder.h"

enum { MOST_LISTED = 30 };

bool cli_is_url(const char *word) {
    const char *colon = strrchr(word, ':');
    bool ends_in_port = colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
    return ends_in_port || strstr(word, "://") || strstr(word, "#token=");
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static tstop_status read_link(const char *link, tstop_arena *arena, cli_whereabouts *out, tstop_error *err) {
    char *url = tstop_arena_format(arena, "%s%s", strstr(link, "://") ? "" : "http://", link);
    if (!url) return tstop_fail_no_memory(err);
    char *rest = url;
    out->url = strsep(&rest, "#");
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *key = strsep(&value, "=");
        if (strcmp(key, "token") == 0) out->token = value;
        if (strcmp(key, "session") == 0) out->session = value;
    }
    return TSTOP_OK;
}

static tstop_status read_folder(const char *data_dir, tstop_arena *arena, cli_whereabouts *out,
                                tstop_error *err) {
    const char *folder;
    TSTOP_TRY(tstop_folder_choose(data_dir, arena, &folder, err));
    if (!tstop_folder_is_served(folder))
        return tstop_fail(err, TSTOP_UNAVAILABLE,
                          "no server is running on %s. Give a server's link or its --data-dir, or start one "
                          "with `trainstop serve`",
                          folder);
    tstop_identity *identity = tstop_arena_new(arena, tstop_identity, 1);
    if (!identity) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_identity_read(folder, identity, err));
    if (!tstop_identity_is_here(identity))
        return tstop_fail(err, TSTOP_UNAVAILABLE,
                          "the server of %s runs on %s. Attach there, or give a link through an SSH tunnel",
                          folder, identity->host);
    *out = (cli_whereabouts){.url = identity->url, .token = identity->token};
    return TSTOP_OK;
}

/* The folder's token goes to the folder's server and to no other. */
static const char *token_in_folder(const char *url, const char *data_dir, tstop_arena *arena) {
    cli_whereabouts local;
    tstop_error ignored;
    if (read_folder(data_dir, arena, &local, &ignored) != TSTOP_OK) return NULL;
    size_t length = strlen(local.url);
    return strncmp(url, local.url, length) == 0 && (!url[length] || url[length] == '/') ? local.token : NULL;
}

tstop_status cli_locate_server(const char *link, const char *data_dir, tstop_arena *arena,
                               cli_whereabouts *out, tstop_error *err) {
    *out = (cli_whereabouts){0};
    if (!link && !data_dir) link = variable("TRAINSTOP_URL");
    if (!link) return read_folder(data_dir, arena, out, err);
    TSTOP_TRY(read_link(link, arena, out, err));
    if (!out->token) out->token = variable("TRAINSTOP_TOKEN");
    if (!out->token) out->token = token_in_folder(out->url, data_dir, arena);
    if (out->token) return TSTOP_OK;
    return tstop_fail(err, TSTOP_DENIED,
                      "the server's token is missing. Give, in quotes, the whole link that `trainstop link` "
                      "prints, or set TRAINSTOP_TOKEN");
}

typedef enum { MATCH_NONE, MATCH_START, MATCH_NAME, MATCH_ID } match;

static match match_of(const json_t *session, const char *wanted) {
    if (!wanted || cli_field_is(session, "name", wanted)) return MATCH_NAME;
    if (cli_field_is(session, "id", wanted)) return MATCH_ID;
    size_t length = strlen(wanted);
    bool starts = strncmp(cli_field(session, "id"), wanted, length) == 0 ||
                  strncmp(cli_field(session, "name"), wanted, length) == 0;
    return starts ? MATCH_START : MATCH_NONE;
}

static int urgency(const json_t *session) {
    if (cli_session_is_at_incident(session)) return 3;
    if (cli_field_is(session, "state", "paused")) return 2;
    return cli_session_is_moving(session);
}

static void log_sessions(const json_t *sessions, const char *wanted, match kind) {
    tstop_text list = {0};
    size_t index, count = 0;
    const json_t *session;
    json_array_foreach(sessions, index, session) {
        if (match_of(session, wanted) != kind || ++count > MOST_LISTED) continue;
        tstop_text_format(&list, "\n  %s  %-8s  step %-8" JSON_INTEGER_FORMAT "  %s",
                          cli_field(session, "id"), cli_field(session, "state"),
                          json_integer_value(json_object_get(session, "step")), cli_field(session, "name"));
    }
    if (count > MOST_LISTED) tstop_text_format(&list, "\n  and %zu more", count - MOST_LISTED);
    tstop_inform("sessions:%s", tstop_text_string(&list));
    tstop_text_release(&list);
}

static tstop_status fail_unknown(const json_t *sessions, const char *wanted, tstop_error *err) {
    log_sessions(sessions, wanted, MATCH_NONE);
    tstop_nearest nearest = {.typed = wanted};
    for (size_t i = 0; i < json_array_size(sessions); i++)
        tstop_nearest_offer(&nearest, cli_field(json_array_get(sessions, i), "name"));
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no session \"%s\"", wanted);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status choose(const json_t *sessions, const char *wanted, json_t **out, tstop_error *err) {
    if (json_array_size(sessions) == 0)
        return tstop_fail(
            err, TSTOP_NOT_FOUND,
            "the server has no sessions. Start a job with its TRAINSTOP_URL and TRAINSTOP_TOKEN");
    json_t *best = NULL, *session;
    match best_match = MATCH_NONE;
    size_t index, equals = 0;
    json_array_foreach(sessions, index, session) {
        match kind = match_of(session, wanted);
        int lead = (int)kind - (int)best_match;
        /* The start of a word must be unique, however pressing a session is. */
        if (lead == 0 && kind == MATCH_NAME) lead = urgency(session) - urgency(best);
        if (lead == 0) equals++;
        if (lead <= 0) continue;
        best = session;
        best_match = kind;
        equals = 0;
    }
    if (!best) return fail_unknown(sessions, wanted, err);
    if (equals > 0) {
        log_sessions(sessions, wanted, best_match);
        return tstop_fail(err, TSTOP_INVALID, "several sessions could be meant. Give one's id, or its start");
    }
    *out = json_incref(best);
    return TSTOP_OK;
}

tstop_status cli_locate_session(cli_client *client, const char *wanted, json_t **session, tstop_error *err) {
    *session = NULL;
    json_t *listed;
    TSTOP_TRY(cli_call(client, "session.list", json_object(), &listed, err));
    tstop_status status = choose(json_object_get(listed, "sessions"), wanted, session, err);
    json_decref(listed);
    return status;
}
