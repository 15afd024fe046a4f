#include "server/notify/notifier.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"
#include "server/libcurl.h"
#include "server/notify/message.h"
#include "server/notify/post.h"
#include "server/rpc/json.h"
#include "server/sessions/registry.h"
#include "server/store/store.h"

#define PLACE_FILE "notified.json"

enum { PLACE_VERSION = 1, TRIES = 7, EVENTS_AT_ONCE = 100 };
static const double default_timeout = 10, longest_timeout = 600, first_delay = 0.25, longest_delay = 120;

struct tstop_notifier {
    tstop_webhook_options options;
    const tstop_server *server;
    tstop_arena arena;
    const char *place_path;
    pthread_t thread;
    bool is_started;
    int64_t cursor; /* of the last event that has been dealt with; the thread's own */
    atomic_bool is_stopping;
    tstop_monitor lock; /* guards `has_news`, and is signalled for it and for stopping */
    bool has_news;
};

static bool starts_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

static tstop_status check_url(const char *flag, const char *url, tstop_error *err) {
    bool is_plain = true;
    for (const char *c = url; *c; c++) is_plain &= *c > ' ' && *c <= '~';
    if (is_plain && (starts_with(url, "http://") || starts_with(url, "https://"))) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "%s must start with http:// or https://, and be ASCII with no spaces", flag);
}

static tstop_status settle_options(tstop_notifier *notifier, tstop_error *err) {
    tstop_webhook_options *options = &notifier->options;
    if (!options->link_url) options->link_url = notifier->server->url;
    TSTOP_TRY(check_url("the webhook's URL", options->url, err));
    TSTOP_TRY(check_url("--link-url", options->link_url, err));
    if (strpbrk(options->link_url, "#?|"))
        return tstop_fail(err, TSTOP_INVALID,
                          "--link-url must end before any # or ?, so that no token is sent with it");
    size_t length = strlen(options->link_url);
    options->link_url = tstop_arena_strndup(&notifier->arena, options->link_url,
                                            length - (options->link_url[length - 1] == '/'));
    notifier->place_path = tstop_arena_format(&notifier->arena, "%s/" PLACE_FILE, notifier->server->data_dir);
    if (!options->link_url || !notifier->place_path) return tstop_fail_no_memory(err);
    if (options->form == TSTOP_WEBHOOK_BY_URL)
        options->form =
            starts_with(options->url, "https://hooks.slack.com/") ? TSTOP_WEBHOOK_SLACK : TSTOP_WEBHOOK_JSON;
    options->timeout = options->timeout > 0 ? fmin(options->timeout, longest_timeout) : default_timeout;
    return tstop_curl_load(err);
}

/* A later webhook is then not told of all that happened in between. */
static void forget_place(const tstop_server *server) {
    tstop_text path = {0};
    tstop_text_format(&path, "%s/" PLACE_FILE, server->data_dir);
    if (!path.failed) (void)unlink(path.bytes); /* mostly there is none */
    tstop_text_release(&path);
}

tstop_status tstop_notifier_new(const tstop_webhook_options *options, const tstop_server *server,
                                tstop_notifier **out, tstop_error *err) {
    *out = NULL;
    if (!options->url || !*options->url) {
        forget_place(server);
        return TSTOP_OK;
    }
    tstop_notifier *notifier = calloc(1, sizeof *notifier);
    tstop_status status = notifier ? tstop_monitor_init(&notifier->lock, err) : tstop_fail_no_memory(err);
    if (status != TSTOP_OK) {
        free(notifier);
        return status;
    }
    notifier->options = *options;
    notifier->server = server;
    notifier->has_news = true;
    status = settle_options(notifier, err);
    if (status == TSTOP_OK)
        *out = notifier;
    else
        tstop_notifier_free(notifier);
    return status;
}

static void keep_place(const tstop_notifier *notifier) {
    char text[64]; /* has room for any cursor */
    (void)snprintf(text, sizeof text, "{\"version\": %d, \"cursor\": %" PRId64 "}\n", PLACE_VERSION,
                   notifier->cursor);
    tstop_error err;
    if (tstop_file_replace(notifier->place_path, text, strlen(text), 0600, &err) != TSTOP_OK)
        tstop_warn("%s. After a restart the webhook may hear of an event twice", err.message);
}

static void find_place(tstop_notifier *notifier) {
    notifier->cursor = tstop_store_cursor(tstop_registry_store(notifier->server->registry));
    json_t *place = json_load_file(notifier->place_path, 0, NULL);
    json_int_t version, cursor;
    if (place && json_unpack(place, "{sI sI}", "version", &version, "cursor", &cursor) == 0 &&
        version == PLACE_VERSION && cursor >= 0 && cursor <= notifier->cursor)
        notifier->cursor = cursor;
    else
        keep_place(notifier);
    json_decref(place);
}

/* Returns false if the server is stopping. */
static bool rest(tstop_notifier *notifier, double seconds) {
    double deadline = tstop_clock_now() + seconds;
    tstop_lock(&notifier->lock);
    while (!notifier->is_stopping && tstop_wait(&notifier->lock, deadline)) continue;
    tstop_unlock(&notifier->lock);
    return !notifier->is_stopping;
}

static tstop_status post_patiently(tstop_notifier *notifier, const char *body, tstop_error *err) {
    tstop_post post = {notifier->options.url, body, notifier->options.timeout, &notifier->is_stopping};
    double delay = first_delay;
    for (int tries = 1;; tries++) {
        double asked = 0;
        tstop_status status = tstop_post_json(&post, &asked, err);
        if (status != TSTOP_UNAVAILABLE || tries == TRIES) return status;
        if (!rest(notifier, fmin(fmax(delay, asked), longest_delay))) return status;
        delay *= 3;
    }
}

static tstop_status write_notice(const tstop_notifier *notifier, const json_t *event, tstop_text *out,
                                 tstop_error *err) {
    tstop_session *session;
    TSTOP_TRY(tstop_registry_find(notifier->server->registry, tstop_json_get_text(event, "session"), &session,
                                  err));
    json_t *described = tstop_session_json(session);
    tstop_session_release(session);
    json_t *notice = described ? tstop_notice_new(event, described, notifier->options.link_url) : NULL;
    json_t *sent = notice && notifier->options.form == TSTOP_WEBHOOK_SLACK ? tstop_notice_for_slack(notice)
                                                                           : json_incref(notice);
    if (sent) tstop_json_write(out, sent);
    out->failed |= !sent;
    json_decref(sent);
    json_decref(notice);
    json_decref(described);
    return tstop_text_status(out, err);
}

static void deal_with(tstop_notifier *notifier, const json_t *event) {
    bool is_due = tstop_notice_is_due(event);
    tstop_error err;
    tstop_text body = {0};
    tstop_status status = is_due ? write_notice(notifier, event, &body, &err) : TSTOP_OK;
    if (is_due && status == TSTOP_OK) status = post_patiently(notifier, body.bytes, &err);
    tstop_text_release(&body);
    if (status != TSTOP_OK && notifier->is_stopping) return;
    if (status != TSTOP_OK)
        tstop_warn("the webhook was not told of session %s: %s. Check its URL and its form",
                   tstop_json_get_text(event, "session"), err.message);
    notifier->cursor = json_integer_value(json_object_get(event, "cursor"));
    if (is_due) keep_place(notifier);
}

/* Returns false if the server is stopping. */
static bool await_news(tstop_notifier *notifier) {
    tstop_lock(&notifier->lock);
    while (!notifier->has_news && !notifier->is_stopping) tstop_wait(&notifier->lock, INFINITY);
    notifier->has_news = false;
    tstop_unlock(&notifier->lock);
    return !notifier->is_stopping;
}

static void *follow_events(void *state) {
    tstop_notifier *notifier = state;
    tstop_store *store = tstop_registry_store(notifier->server->registry);
    while (await_news(notifier)) {
        tstop_error err;
        json_t *events;
        if (tstop_store_events(store, notifier->cursor, EVENTS_AT_ONCE, &events, &err) != TSTOP_OK) {
            tstop_warn("%s", err.message); /* the next event tries again */
            continue;
        }
        for (size_t i = 0; i < json_array_size(events) && !notifier->is_stopping; i++)
            deal_with(notifier, json_array_get(events, i));
        if (json_array_size(events) == EVENTS_AT_ONCE) tstop_notifier_wake(notifier);
        json_decref(events);
    }
    return NULL;
}

tstop_status tstop_notifier_start(tstop_notifier *notifier, tstop_error *err) {
    if (!notifier) return TSTOP_OK;
    find_place(notifier);
    TSTOP_TRY(tstop_thread_start(&notifier->thread, "tstop-webhook", follow_events, notifier, err));
    notifier->is_started = true;
    return TSTOP_OK;
}

void tstop_notifier_wake(void *state) {
    tstop_notifier *notifier = state;
    if (!notifier) return;
    tstop_lock(&notifier->lock);
    notifier->has_news = true;
    tstop_notify(&notifier->lock);
    tstop_unlock(&notifier->lock);
}

void tstop_notifier_stop(tstop_notifier *notifier) {
    if (!notifier || !notifier->is_started) return;
    notifier->is_stopping = true;
    tstop_notifier_wake(notifier);
    tstop_thread_join(notifier->thread);
    notifier->is_started = false;
}

void tstop_notifier_free(tstop_notifier *notifier) {
    if (!notifier) return;
    tstop_monitor_destroy(&notifier->lock);
    tstop_arena_release(&notifier->arena);
    free(notifier);
}
