#include "server/console/reply.h"

#include <string.h>

#include "server/rpc/json.h"

static json_t *describe_lines(const tstop_page *page) {
    json_t *lines = json_array();
    const char *text = tstop_text_string(&page->text);
    size_t next_span = 0;
    for (size_t start = 0, end = 0; start < page->text.length; start = end + 1) {
        end = start + strcspn(text + start, "\n");
        json_t *line = json_array();
        for (; next_span < page->span_count && page->spans[next_span].start < end; next_span++) {
            const tstop_span *span = &page->spans[next_span];
            tstop_json_push(&line,
                            json_pack("{s:s%, s:s*, s:s*}", "text", text + span->start, span->length, "style",
                                      tstop_style_name(span->style), "command", span->command));
        }
        tstop_json_push(&lines, line);
    }
    return lines;
}

tstop_status tstop_reply_make(const tstop_page *page, json_t *data, json_t **out, tstop_error *err) {
    TSTOP_TRY(tstop_page_status(page, err));
    size_t length = page->text.length > 0 ? page->text.length - 1 : 0; /* without the last newline */
    *out = json_pack("{s:s%, s:O, s:o}", "text", tstop_text_string(&page->text), length, "data", data, "rich",
                     describe_lines(page));
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

void tstop_reply_clean_error(tstop_error *err) {
    tstop_text clean = {0};
    tstop_text_append_printable(&clean, err->message, strlen(err->message));
    if (tstop_text_status(&clean, err) == TSTOP_OK) {
        err->message[0] = '\0'; /* Setting it anew would drop the offers. */
        tstop_error_append(err, "%s", tstop_text_string(&clean));
    }
    tstop_text_release(&clean);
}
