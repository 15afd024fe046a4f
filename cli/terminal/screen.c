#include "terminal/screen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/log.h"
#include "base/utf8.h"
#include "client/client.h"
#include "server/rpc/json.h"
#include "terminal/pager.h"

enum { USUAL_ROWS = 24, USUAL_COLUMNS = 80 };

cli_screen cli_screen_of(FILE *stream) {
    const char *term = getenv("TERM"), *no_colour = getenv("NO_COLOR");
    bool is_capable = isatty(fileno(stream)) && term && *term && strcmp(term, "dumb") != 0;
    return (cli_screen){stream, is_capable, is_capable && !(no_colour && *no_colour)};
}

static struct winsize size_of(const cli_screen *screen) {
    struct winsize size;
    if (ioctl(fileno(screen->stream), TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) return size;
    return (struct winsize){.ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS};
}

size_t cli_screen_width(const cli_screen *screen) {
    return size_of(screen).ws_col;
}

/* Only the eight colours that every theme makes readable on its own background. */
static const char *rendition_of(const char *style) {
    static const char *const renditions[][2] = {{"heading", "1"},  {"dim", "2"},      {"name", "36"},
                                                {"warning", "33"}, {"error", "1;31"}, {"nonfinite", "1;35"}};
    for (size_t i = 0; i < TSTOP_COUNT(renditions); i++)
        if (strcmp(renditions[i][0], style) == 0) return renditions[i][1];
    return NULL;
}

static void append_span(const cli_screen *screen, tstop_text *out, const char *style, const char *text) {
    const char *rendition = screen->has_colour ? rendition_of(style) : NULL;
    if (rendition) tstop_text_format(out, "\033[%sm", rendition);
    tstop_text_append_printable(out, text, strlen(text));
    if (rendition) tstop_text_append(out, "\033[0m");
}

void cli_screen_line(const cli_screen *screen, tstop_text *out, const char *style, const char *format, ...) {
    tstop_text line = {0};
    va_list arguments;
    va_start(arguments, format);
    tstop_text_vformat(&line, format, arguments);
    va_end(arguments);
    append_span(screen, out, style, tstop_text_string(&line));
    tstop_text_append(out, "\n");
    out->failed |= line.failed;
    tstop_text_release(&line);
}

void cli_screen_result(const cli_screen *screen, tstop_text *out, const json_t *result) {
    const json_t *lines = json_object_get(result, "rich"), *spans, *span;
    size_t row, column;
    if (!lines) cli_screen_line(screen, out, "", "%s", cli_field(result, "text"));
    json_array_foreach(lines, row, spans) {
        json_array_foreach(spans, column, span)
            append_span(screen, out, cli_field(span, "style"), cli_field(span, "text"));
        tstop_text_append(out, "\n");
    }
}

/* JSON lets DEL and the C1 controls stand bare in a string, and terminals obey the latter. */
void cli_screen_json(tstop_text *out, const json_t *value) {
    tstop_text json = {0};
    tstop_json_write(&json, value);
    for (const char *at = tstop_text_string(&json); *at;) {
        size_t plain = strcspn(at, "\x7F\xC2");
        tstop_text_append_bytes(out, at, plain);
        at += plain;
        if (*at == '\xC2') at++; /* the byte after it is the character's number */
        if (*at) tstop_text_format(out, "\\u%04x", (unsigned char)*at++);
    }
    tstop_text_append(out, "\n");
    out->failed |= json.failed || !value;
    tstop_text_release(&json);
}

void cli_screen_show(const cli_screen *screen, tstop_text *text) {
    if (text->failed) tstop_inform("out of memory for the output");
    tstop_status_line_clear();
    (void)fputs(tstop_text_string(text), screen->stream);
    (void)fflush(screen->stream);
    tstop_text_release(text);
}

/* With the prompt under it. Every character is taken as one column wide. */
static bool fits(const tstop_text *text, struct winsize size) {
    size_t rows = 1, column = 0;
    for (const char *at = tstop_text_string(text); *at && rows <= size.ws_row; at++) {
        if (*at == '\033') {
            at += strcspn(at, "m") - !strchr(at, 'm');
        } else if (*at == '\n') {
            rows++;
            column = 0;
        } else if (!tstop_utf8_continues(*at) && ++column > size.ws_col) {
            rows++;
            column = 1;
        }
    }
    return rows <= size.ws_row;
}

void cli_screen_page(const cli_screen *screen, tstop_text *text) {
    tstop_status_line_clear();
    if (screen->is_capable && !fits(text, size_of(screen)) && cli_pager_show(text, fileno(screen->stream)))
        tstop_text_release(text);
    else
        cli_screen_show(screen, text);
}
