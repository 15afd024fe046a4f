#include <trainstop/error.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

const char *tstop_status_name(tstop_status status) {
    static const char *const names[] = {
        [TSTOP_OK] = "ok",
        [TSTOP_INVALID] = "invalid",
        [TSTOP_NOT_FOUND] = "not_found",
        [TSTOP_RANGE] = "range",
        [TSTOP_STATE] = "state",
        [TSTOP_UNSUPPORTED] = "unsupported",
        [TSTOP_LIMIT] = "limit",
        [TSTOP_NO_MEMORY] = "no_memory",
        [TSTOP_IO] = "io",
        [TSTOP_CORRUPT] = "corrupt",
        [TSTOP_VERSION] = "version",
        [TSTOP_TIMEOUT] = "timeout",
        [TSTOP_DENIED] = "denied",
        [TSTOP_UNAVAILABLE] = "unavailable",
        [TSTOP_INCIDENT] = "incident",
        [TSTOP_CANCELLED] = "cancelled",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

static void mark_as_cut(tstop_error *err) {
    size_t end = sizeof err->message - sizeof "...";
    while (end > 0 && tstop_utf8_continues(err->message[end])) end--;
    memcpy(err->message + end, "...", sizeof "...");
}

TSTOP_PRINTF(3, 0)
static void write_at(tstop_error *err, size_t offset, const char *format, va_list arguments) {
    /* The arguments may point into the message. */
    char text[TSTOP_MESSAGE_SIZE];
    size_t room = sizeof text - offset;
    int length = vsnprintf(text, room, format, arguments);
    if (length < 0) text[0] = '\0';
    memcpy(err->message + offset, text, strlen(text) + 1);
    if (length > 0 && (size_t)length >= room) mark_as_cut(err);
}

void tstop_error_vset(tstop_error *err, tstop_status status, const char *format, va_list arguments) {
    err->status = status;
    err->row = err->rows = err->offer_count = 0;
    write_at(err, 0, format, arguments);
}

void tstop_error_set(tstop_error *err, tstop_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tstop_error_vset(err, status, format, arguments);
    va_end(arguments);
}

void tstop_error_set_errno(tstop_error *err, int number, const char *format, ...) {
    tstop_status status = number == ENOENT ? TSTOP_NOT_FOUND : number == ENOMEM ? TSTOP_NO_MEMORY : TSTOP_IO;
    va_list arguments;
    va_start(arguments, format);
    tstop_error_vset(err, status, format, arguments);
    va_end(arguments);
    char cause[128];
    tstop_error_append(err, ": %s", strerror_r(number, cause, sizeof cause));
}

void tstop_error_prefix(tstop_error *err, const char *format, ...) {
    tstop_error inner = *err;
    va_list arguments;
    va_start(arguments, format);
    write_at(err, 0, format, arguments);
    va_end(arguments);
    tstop_error_append(err, ": %s", inner.message);
}

void tstop_error_append(tstop_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_at(err, strlen(err->message), format, arguments);
    va_end(arguments);
}

void tstop_error_offer(tstop_error *err, const char *command, const char *does) {
    tstop_error_append(err, "\n  %-17s  %s", command, does);
    if (err->offer_count < TSTOP_MOST_OFFERS) err->offers[err->offer_count++] = command;
}
