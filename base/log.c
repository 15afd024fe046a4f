#include "base/log.h"

#include <stdio.h>

#include "base/text.h"

TSTOP_PRINTF(2, 0) static void write_line(const char *prefix, const char *format, va_list arguments) {
    tstop_text raw = {0}, line = {0};
    tstop_text_vformat(&raw, format, arguments);
    tstop_text_append(&line, prefix);
    tstop_text_append_printable(&line, tstop_text_string(&raw), raw.length);
    tstop_text_append(&line, "\n");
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
