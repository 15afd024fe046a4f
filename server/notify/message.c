#include "server/notify/message.h"

#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"
#include "server/rpc/json.h"

enum { NOTICE_VERSION = 1, MAX_SLACK_NAME_BYTES = 200, MAX_SLACK_CAUSE_BYTES = 2500 };

typedef struct {
    const char *event_type, *state; /* a state that the event's data must have, or NULL */
    const char *type, *headline;
    const char *cause_field; /* of the event's data */
} notice_kind;

static const notice_kind kinds[] = {
    {"incident", NULL, "incident", "met a bad step", "summary"},
    {"warning", NULL, "warning", "has a warning", "summary"},
    {"session.state", "failed", "failed", "has failed", "message"},
};

static const char *text_of(const json_t *object, const char *key) {
    const char *text = tstop_json_get_text(object, key);
    return text ? text : "";
}

static const notice_kind *kind_of(const json_t *event) {
    const char *state = text_of(json_object_get(event, "data"), "state");
    for (const notice_kind *kind = kinds; kind < kinds + TSTOP_COUNT(kinds); kind++)
        if (strcmp(kind->event_type, text_of(event, "type")) == 0 &&
            (!kind->state || strcmp(kind->state, state) == 0))
            return kind;
    return NULL;
}

bool tstop_notice_is_due(const json_t *event) {
    return kind_of(event) != NULL;
}

json_t *tstop_notice_new(const json_t *event, const json_t *session, const char *url) {
    const notice_kind *kind = kind_of(event);
    json_t *data = json_object_get(event, "data");
    return json_pack(
        "{si sO ss sO so ss sO? so sO? sO? s{sO sO sO sO? sO?}}", "version", NOTICE_VERSION, "id",
        json_object_get(event, "cursor"), "type", kind->type, "time", json_object_get(event, "time"), "title",
        json_sprintf("%s %s", text_of(session, "name"), kind->headline), "cause",
        text_of(data, kind->cause_field), "explanation",
        json_object_get(json_object_get(data, "explanation"), "text"), "link",
        json_sprintf("%s/#session=%s", url, text_of(session, "id")), "step", json_object_get(data, "step"),
        "deadline", json_object_get(json_object_get(session, "stop"), "deadline"), "session", "id",
        json_object_get(session, "id"), "name", json_object_get(session, "name"), "state",
        json_object_get(session, "state"), "host", json_object_get(session, "host"), "labels",
        json_object_get(session, "labels"));
}

/* Slack takes <...> for a link or a mention, such as <!channel>, whatever else is switched off. */
static void append_escaped(tstop_text *out, const char *text, size_t limit) {
    size_t i = 0;
    for (; text[i] && (i < limit || tstop_utf8_continues(text[i])); i++) {
        const char *entity = text[i] == '&'   ? "&amp;"
                             : text[i] == '<' ? "&lt;"
                             : text[i] == '>' ? "&gt;"
                                              : NULL;
        tstop_text_append_bytes(out, entity ? entity : text + i, entity ? strlen(entity) : 1);
    }
    if (text[i]) tstop_text_append(out, "...");
}

/* What a job said goes in blocks of plain text, so that its asterisks and underscores stay as they are. */
json_t *tstop_notice_for_slack(const json_t *notice) {
    tstop_text title = {0}, body = {0}, link = {0};
    append_escaped(&title, text_of(notice, "title"), MAX_SLACK_NAME_BYTES);
    tstop_text_format(&body, "%s\n", tstop_text_string(&title));
    const char *explanation = tstop_json_get_text(notice, "explanation");
    append_escaped(&body, explanation ? explanation : text_of(notice, "cause"), MAX_SLACK_CAUSE_BYTES);
    tstop_text_append(&link, "<");
    append_escaped(&link, text_of(notice, "link"), SIZE_MAX);
    tstop_text_append(&link, "|Open in trainstop>");
    json_t *message =
        title.failed || body.failed || link.failed
            ? NULL
            : json_pack("{ss sb s[{ss s{ss ss sb}} {ss s{ss ss}}]}", "text", title.bytes, "mrkdwn", false,
                        "blocks", "type", "section", "text", "type", "plain_text", "text", body.bytes,
                        "emoji", false, "type", "section", "text", "type", "mrkdwn", "text", link.bytes);
    tstop_text_release(&title);
    tstop_text_release(&body);
    tstop_text_release(&link);
    return message;
}
