#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "debug/probe/link/hello.h"
#include "debug/probe/link/state.h"

/* Seconds from the start of tstop_link_close. */
static const double goodbye_limit = 1.8, close_limit = 1.95;
static const double first_dial_limit = 1;

static tstop_status start(tstop_link *link, const tstop_link_options *options, tstop_error *err) {
    const char *token;
    TSTOP_TRY(tstop_context(err, tstop_address_parse(options->url, &link->arena, &link->address, err),
                            "TRAINSTOP_URL should look like http://127.0.0.1:7007"));
    TSTOP_TRY(tstop_token_parse(options->token, &link->arena, &token, err));
    TSTOP_TRY(tstop_hello_make(options->name, options->rack, &link->arena, &link->hello, &link->job_id, err));
    link->hello.stop_id = options->first_stop;
    if (options->mode) link->hello.mode = (char *)options->mode; /* protobuf-c only reads it */
    link->rack = options->rack;
    link->book = options->book;
    link->policies = options->policies;
    link->state = TSTOP_LINK_AWAY;
    return tstop_socket_open(&link->address, token, tstop_conversation_handlers(link), &link->socket, err);
}

tstop_status tstop_link_open(const tstop_link_options *options, tstop_link **out, tstop_error *err) {
    *out = NULL;
    tstop_link *link = calloc(1, sizeof *link);
    if (!link) return tstop_fail_no_memory(err);
    tstop_status status = tstop_monitor_init(&link->monitor, err);
    if (status != TSTOP_OK) {
        free(link);
        return status;
    }
    tstop_outbox_init(&link->outbox);
    status = start(link, options, err);
    if (status == TSTOP_OK)
        *out = link;
    else
        tstop_conversation_free(link);
    return status;
}

static void unlock_and_wake(tstop_link *link) {
    tstop_unlock(&link->monitor);
    tstop_socket_wake(link->socket);
}

static tstop_request take_request(tstop_link *link) {
    tstop_request first = link->inbox[0];
    memmove(link->inbox, link->inbox + 1, --link->inbox_count * sizeof *link->inbox);
    return first;
}

/* A server that has known the job may be restarting. Any other gets one more try. */
static bool is_hopeless(const tstop_link *link, uint64_t failed_before) {
    return link->failed_dials > failed_before && (!link->has_attached || link->state == TSTOP_LINK_REFUSED);
}

void tstop_link_close(tstop_link *link, Tstop__Goodbye *goodbye) {
    if (!link) return;
    double began = tstop_clock_now() - link->waited;
    tstop_lock(&link->monitor);
    tstop_metrics_settle(&link->metrics, &link->outbox, true);
    tstop_conversation_send_instruments(link);
    link->rack = NULL;
    link->is_closing = true;
    for (size_t left = link->inbox_count; left > 0; left--)
        tstop_conversation_route(link, take_request(link));
    link->book = NULL;
    link->policies = NULL;
    tstop_conversation_send(link, TSTOP_PROBE_MESSAGE(GOODBYE, goodbye, goodbye));
    link->hello.stop_id = 0;
    uint64_t failed_before = link->failed_dials;
    tstop_socket_hurry(link->socket);
    while (link->outbox.kept_bytes && !is_hopeless(link, failed_before) &&
           tstop_wait(&link->monitor, began + goodbye_limit)) {
    }
    if (link->outbox.kept_bytes && !link->has_warned_away && !link->has_warned_refused)
        tstop_warn("%s did not answer in time, so it may not know how this job ended",
                   link->address.authority);
    if (link->has_attached && link->metrics.dropped)
        tstop_warn("the metrics of %" PRIu64 " steps were dropped while the server was slow or away",
                   link->metrics.dropped);
    tstop_unlock(&link->monitor);
    tstop_socket_close(link->socket, began + close_limit);
}

void tstop_link_shorten_close(tstop_link *link, double seconds) {
    if (link) link->waited = seconds;
}

tstop_link_state tstop_link_get_state(tstop_link *link) {
    if (!link) return TSTOP_LINK_NONE;
    double deadline = tstop_clock_now() + first_dial_limit;
    tstop_lock(&link->monitor);
    while (!link->has_attached && !link->failed_dials && tstop_wait(&link->monitor, deadline)) {
    }
    tstop_link_state state = link->state;
    tstop_unlock(&link->monitor);
    return state;
}

tstop_wish tstop_link_wish(const tstop_link *link) {
    return link ? link->wish : TSTOP_WISH_NONE;
}

void tstop_link_record(tstop_link *link, int64_t step, double loss) {
    if (link) tstop_metrics_record(&link->metrics, step, loss);
}

void tstop_link_stage(tstop_link *link, size_t series, double value) {
    if (link && series < link->metrics.further_count) link->metrics.further[series].staged = value;
}

bool tstop_link_set_series(tstop_link *link, const char *const *names, size_t count) {
    if (!link || (count == 0 && link->metrics.further_count == 0)) return true;
    tstop_lock(&link->monitor);
    tstop_metrics_flush(&link->metrics, &link->outbox, true);
    bool fits = tstop_metrics_set_series(&link->metrics, names, count);
    unlock_and_wake(link);
    return fits;
}

void tstop_link_set_layers(tstop_link *link, const char *const *names, size_t count) {
    if (!link) return;
    tstop_lock(&link->monitor);
    tstop_layer_ring_name(&link->metrics.layers, names, count);
    tstop_unlock(&link->monitor);
}

void tstop_link_record_layers(tstop_link *link, int64_t step, const float *norms, bool is_notable) {
    if (link) tstop_layer_ring_record(&link->metrics.layers, step, norms, is_notable);
}

void tstop_link_report_instruments(tstop_link *link) {
    if (!link) return;
    tstop_lock(&link->monitor);
    tstop_conversation_send_instruments(link);
    unlock_and_wake(link);
}

void tstop_link_report(tstop_link *link, Tstop__ProbeMessage message) {
    if (!link) return;
    tstop_lock(&link->monitor);
    tstop_conversation_send(link, message);
    unlock_and_wake(link);
}

void tstop_link_hold(tstop_link *link, tstop_stop_messages messages, double deadline) {
    if (!link) return;
    tstop_lock(&link->monitor);
    if (link->wish == TSTOP_WISH_PAUSE) link->wish = TSTOP_WISH_NONE;
    link->held = messages;
    link->deadline = deadline;
    link->hello.stop_id = messages.stop->id;
    tstop_metrics_settle(&link->metrics, &link->outbox, false);
    tstop_conversation_send_stop(link);
    unlock_and_wake(link);
}

void tstop_link_extend(tstop_link *link, double deadline) {
    if (!link) return;
    tstop_lock(&link->monitor);
    link->deadline = deadline;
    tstop_unlock(&link->monitor);
}

void tstop_link_release(tstop_link *link, const tstop_request *resume) {
    if (!link) return;
    tstop_lock(&link->monitor);
    if (resume) tstop_conversation_conclude(link, *resume, NULL);
    Tstop__Resumed resumed = TSTOP__RESUMED__INIT;
    resumed.stop_id = link->held.stop->id;
    if (link->state == TSTOP_LINK_ATTACHED)
        tstop_conversation_send(link, TSTOP_PROBE_MESSAGE(RESUMED, resumed, &resumed));
    link->held = (tstop_stop_messages){0};
    link->hello.stop_id = 0;
    for (size_t left = link->inbox_count; left > 0; left--)
        tstop_conversation_route(link, take_request(link));
    unlock_and_wake(link);
}

bool tstop_link_take_waiting(tstop_link *link, tstop_request *out) {
    if (!link || !link->has_waiting) return false;
    tstop_lock(&link->monitor);
    bool has_one = link->has_waiting = link->inbox_count > 0;
    if (has_one) *out = take_request(link);
    tstop_unlock(&link->monitor);
    return has_one;
}

static void sleep_until(double deadline) {
    for (double left; (left = fmin(deadline - tstop_clock_now(), 3600)) > 0;) {
        struct timespec time = {(time_t)left, (long)(fmod(left, 1) * 1e9)};
        (void)nanosleep(&time, NULL); /* If a signal cuts it short, the loop goes round. */
    }
}

bool tstop_link_next(tstop_link *link, double deadline, tstop_request *out) {
    if (!link) {
        sleep_until(deadline);
        return false;
    }
    tstop_lock(&link->monitor);
    while (!link->inbox_count && link->wish != TSTOP_WISH_END && tstop_wait(&link->monitor, deadline)) {
    }
    /* A stream of reads must not hold the job past its deadline. */
    bool has_next = link->inbox_count && link->wish != TSTOP_WISH_END && tstop_clock_now() < deadline;
    if (has_next) *out = take_request(link);
    tstop_unlock(&link->monitor);
    return has_next;
}

void tstop_link_answer(tstop_link *link, tstop_request request, Tstop__ProbeMessage answer) {
    tstop_lock(&link->monitor);
    tstop_conversation_answer(link, request, answer);
    unlock_and_wake(link);
}

void tstop_link_conclude(tstop_link *link, tstop_request request, const tstop_error *failure) {
    tstop_lock(&link->monitor);
    tstop_conversation_conclude(link, request, failure);
    unlock_and_wake(link);
}
