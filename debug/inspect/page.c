#include "debug/inspect/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"
#include "protocol/words.h"

const char *tstop_style_name(tstop_style style) {
    static const char *const names[] = {
        [TSTOP_STYLE_HEADING] = "heading",     [TSTOP_STYLE_DIM] = "dim",
        [TSTOP_STYLE_NAME] = "name",           [TSTOP_STYLE_NUMBER] = "number",
        [TSTOP_STYLE_WARNING] = "warning",     [TSTOP_STYLE_ERROR] = "error",
        [TSTOP_STYLE_NONFINITE] = "nonfinite",
    };
    return names[style];
}

static void add_span(tstop_page *page, tstop_span span) {
    if (page->span_count > 0) {
        tstop_span *last = &page->spans[page->span_count - 1];
        if (last->start + last->length == span.start && last->style == span.style &&
            last->command == span.command) {
            last->length += span.length;
            return;
        }
    }
    tstop_error ignored;
    if (tstop_reserve(page->spans, page->span_capacity, page->span_count + 1, &ignored) == TSTOP_OK)
        page->spans[page->span_count++] = span;
    else
        page->text.failed = true;
}

static void add_text(tstop_page *page, tstop_style style, const char *text, const char *command) {
    size_t start = page->text.length;
    tstop_text_append_printable(&page->text, text, strlen(text));
    for (size_t i = start; i < page->text.length; i++) {
        char *byte = &page->text.bytes[i];
        if (*byte == '\n' || *byte == '\t') *byte = ' ';
        if (!tstop_utf8_continues(*byte)) page->column++;
    }
    if (page->text.length > start)
        add_span(page, (tstop_span){start, page->text.length - start, style, command});
}

TSTOP_PRINTF(3, 0)
static void add_formatted(tstop_page *page, tstop_style style, const char *format, va_list arguments) {
    tstop_text_truncate(&page->scratch, 0);
    tstop_text_vformat(&page->scratch, format, arguments);
    add_text(page, style, tstop_text_string(&page->scratch), NULL);
}

void tstop_page_append(tstop_page *page, tstop_style style, const char *text) {
    add_text(page, style, text, NULL);
}

void tstop_page_write(tstop_page *page, tstop_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(page, style, format, arguments);
    va_end(arguments);
}

void tstop_page_line(tstop_page *page, tstop_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_formatted(page, style, format, arguments);
    va_end(arguments);
    tstop_page_end_line(page);
}

void tstop_page_end_line(tstop_page *page) {
    tstop_text_append(&page->text, "\n");
    page->column = 0;
}

static bool can_be_typed(tstop_page *page, const char *text) {
    tstop_text_truncate(&page->scratch, 0);
    tstop_text_append_printable(&page->scratch, text, strlen(text));
    return strcmp(tstop_text_string(&page->scratch), text) == 0 && !strpbrk(text, "\n\t") &&
           page->scratch.length <= TSTOP_MAX_LINE;
}

void tstop_page_link(tstop_page *page, tstop_style style, const char *label, const char *command,
                     const char *argument) {
    tstop_text_truncate(&page->scratch, 0);
    tstop_text_append(&page->scratch, command);
    if (argument) {
        tstop_text_append(&page->scratch, " ");
        tstop_words_quote(&page->scratch, argument);
    }
    const char *line = tstop_arena_strdup(&page->commands, tstop_text_string(&page->scratch));
    if (line)
        add_text(page, style, label, can_be_typed(page, line) ? line : NULL);
    else
        page->text.failed = true;
}

void tstop_page_pad(tstop_page *page, size_t column) {
    if (page->column >= column) return;
    size_t start = page->text.length;
    for (; page->column < column; page->column++) tstop_text_append(&page->text, " ");
    add_span(page, (tstop_span){start, page->text.length - start, TSTOP_STYLE_PLAIN, NULL});
}

tstop_status tstop_page_status(const tstop_page *page, tstop_error *err) {
    TSTOP_TRY(tstop_text_status(&page->scratch, err));
    return tstop_text_status(&page->text, err);
}

void tstop_page_release(tstop_page *page) {
    tstop_text_release(&page->text);
    tstop_text_release(&page->scratch);
    tstop_arena_release(&page->commands);
    free(page->spans);
    *page = (tstop_page){0};
}
