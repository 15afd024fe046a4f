#include "base/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/crc32c.h"
#include "base/text.h"

static struct {
    pthread_mutex_t mutex; /* guards the rest. Locking a default mutex cannot fail */
    uint64_t count;
    size_t length;
    char lines[TSTOP_LOG_TAIL_BYTES]; /* each with its newline */
} tail = {.mutex = PTHREAD_MUTEX_INITIALIZER};

/* `length` leaves out the newline. */
static void keep_line(const char *line, size_t length) {
    if (length >= TSTOP_LOG_TAIL_BYTES) {
        length = TSTOP_LOG_TAIL_BYTES - 1;
        while (((unsigned char)line[length] & 0xC0U) == 0x80U) length--; /* to the start of a character */
    }
    (void)pthread_mutex_lock(&tail.mutex);
    size_t dropped = 0;
    while (tail.length - dropped + length >= TSTOP_LOG_TAIL_BYTES)
        while (tail.lines[dropped++] != '\n') {
        }
    tail.length -= dropped;
    memmove(tail.lines, tail.lines + dropped, tail.length);
    memcpy(tail.lines + tail.length, line, length);
    tail.length += length;
    tail.lines[tail.length++] = '\n';
    tail.count++;
    (void)pthread_mutex_unlock(&tail.mutex);
}

void tstop_warn_once(const char *subject, const char *format, ...) {
    enum { REMEMBERED = 256 };
    static atomic_uintptr_t logged[REMEMBERED];
    uintptr_t key = (uintptr_t)format + tstop_crc32c(0, subject, strlen(subject));
    for (size_t i = 0;; i++) {
        uintptr_t found = 0;
        if (atomic_compare_exchange_strong(&logged[i], &found, key)) break;
        if (found == key || i + 1 == REMEMBERED) return;
    }
    tstop_error line;
    va_list arguments;
    va_start(arguments, format);
    tstop_error_vset(&line, TSTOP_INVALID, format, arguments);
    va_end(arguments);
    tstop_warn("%s: %s", subject, line.message);
}

bool tstop_log_tail(uint64_t *seen, char out[static TSTOP_LOG_TAIL_BYTES + 1]) {
    (void)pthread_mutex_lock(&tail.mutex);
    bool is_new = tail.count > *seen;
    if (is_new) {
        memcpy(out, tail.lines, tail.length);
        out[tail.length] = '\0';
        *seen = tail.count;
    }
    (void)pthread_mutex_unlock(&tail.mutex);
    return is_new;
}

/* Keeps a status line from being drawn between the clearing of one and a line of the log. */
static pthread_mutex_t screen_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool has_status_line;

void tstop_status_line_show(const char *line) {
    (void)pthread_mutex_lock(&screen_mutex);
    (void)fprintf(stderr, "\r%s\033[K", line);
    has_status_line = true;
    (void)pthread_mutex_unlock(&screen_mutex);
}

/* A failure to log has nowhere to be reported. */
static void write_over_status_line(const char *text) {
    (void)pthread_mutex_lock(&screen_mutex);
    if (has_status_line) (void)fputs("\r\033[K", stderr);
    has_status_line = false;
    (void)fputs(text, stderr);
    (void)pthread_mutex_unlock(&screen_mutex);
}

void tstop_status_line_clear(void) {
    write_over_status_line("");
}

TSTOP_PRINTF(2, 0) static void write_line(const char *prefix, const char *format, va_list arguments) {
    tstop_text raw = {0}, line = {0};
    tstop_text_vformat(&raw, format, arguments);
    tstop_text_append(&line, prefix);
    tstop_text_append_printable(&line, tstop_text_string(&raw), raw.length);
    tstop_text_append(&line, "\n");
    if (!raw.failed && !line.failed) keep_line(line.bytes, line.length - 1);
    write_over_status_line(raw.failed || line.failed ? "trainstop: out of memory\n" : line.bytes);
    tstop_text_release(&raw);
    tstop_text_release(&line);
}

void tstop_inform(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("trainstop: ", format, arguments);
    va_end(arguments);
}

void tstop_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("trainstop: warning: ", format, arguments);
    va_end(arguments);
}
