/* Rich text: lines of spans, each with a style and perhaps a command that a click runs. Whatever is written
 * is cleaned of control characters and invalid UTF-8, so names from a job can be written as they are. A
 * zeroed page is empty and ready. Running out of memory sticks to it, as it does to a tstop_text. */
#ifndef DEBUG_INSPECT_PAGE_H
#define DEBUG_INSPECT_PAGE_H

#include "base/arena.h"
#include "base/text.h"

typedef enum {
    TSTOP_STYLE_PLAIN,
    TSTOP_STYLE_HEADING,
    TSTOP_STYLE_DIM,
    TSTOP_STYLE_NAME,
    TSTOP_STYLE_NUMBER,
    TSTOP_STYLE_WARNING,
    TSTOP_STYLE_ERROR,
    TSTOP_STYLE_NONFINITE,
} tstop_style;

/* A part of one line of the page's text. */
typedef struct {
    size_t start, length;
    tstop_style style;
    const char *command; /* or NULL */
} tstop_span;

typedef struct {
    tstop_text text; /* each byte is in one span, or is the newline that ends a line */
    tstop_span *spans;
    size_t span_count, span_capacity;
    size_t column; /* the characters on the last line so far */
    tstop_text scratch;
    tstop_arena commands;
} tstop_page;

/* "dim", or NULL for the plain style. */
const char *tstop_style_name(tstop_style style);

/* Adds to the last line. Only tstop_page_line and tstop_page_end_line end a line: a newline in the text
 * becomes a space. */
void tstop_page_append(tstop_page *page, tstop_style style, const char *text);
TSTOP_PRINTF(3, 4) void tstop_page_write(tstop_page *page, tstop_style style, const char *format, ...);
TSTOP_PRINTF(3, 4) void tstop_page_line(tstop_page *page, tstop_style style, const char *format, ...);
void tstop_page_end_line(tstop_page *page);
/* Writes `label` as a link to `command`, followed by `argument`, in quotes if need be, unless that is NULL.
 * An argument that nobody could type gives no link. */
void tstop_page_link(tstop_page *page, tstop_style style, const char *label, const char *command,
                     const char *argument);
/* Adds spaces up to `column`. */
void tstop_page_pad(tstop_page *page, size_t column);

TSTOP_MUST_USE tstop_status tstop_page_status(const tstop_page *page, tstop_error *err);
void tstop_page_release(tstop_page *page);

#endif
