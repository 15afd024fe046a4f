#include "base/log.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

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

TSTOP_PRINTF(2, 0) static void write_line(const char *prefix, const char *format, va_list arguments) {
    tstop_text raw = {0}, line = {0};
    tstop_text_vformat(&raw, format, arguments);
    tstop_text_append(&line, prefix);
    tstop_text_append_printable(&line, tstop_text_string(&raw), raw.length);
    tstop_text_append(&line, "\n");
    if (!raw.failed && !line.failed) keep_line(line.bytes, line.length - 1);
    /* A failure to log has nowhere to be reported. */
    (void)fputs(raw.failed || line.failed ? "trainstop: out of memory\n" : line.bytes, stderr);
    tstop_text_release(&raw);
    tstop_text_release(&line);
}

void tstop_log(const char *format, ...) {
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
