/* Where a console's text goes, with colour and a pager if that is a terminal. Only this file's own escape
 * sequences ever reach it: control characters in any text become U+FFFD. */
#ifndef CLI_TERMINAL_SCREEN_H
#define CLI_TERMINAL_SCREEN_H

#include <jansson.h>
#include <stdio.h>

#include "base/text.h"

typedef struct {
    FILE *stream;
    bool is_capable; /* a terminal that understands escape sequences */
    bool has_colour;
} cli_screen;

cli_screen cli_screen_of(FILE *stream);
/* Its width, in columns. */
size_t cli_screen_width(const cli_screen *screen);

/* Appends a line. `style` is that of a Span, or "". */
TSTOP_PRINTF(4, 5)
void cli_screen_line(const cli_screen *screen, tstop_text *out, const char *style, const char *format, ...);
/* Appends the lines of a command's result. */
void cli_screen_result(const cli_screen *screen, tstop_text *out, const json_t *result);
/* Appends one line of JSON. */
void cli_screen_json(tstop_text *out, const json_t *value);

/* Each shows text that the functions above made, and releases it. A failure sticks to the stream. */
void cli_screen_show(const cli_screen *screen, tstop_text *text);
/* Through the pager, if the text is taller than the screen. */
void cli_screen_page(const cli_screen *screen, tstop_text *text);

#endif
