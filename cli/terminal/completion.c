#include "terminal/completion.h"

#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"

enum { MOST_LISTED = 100, GAP = 2 };

static const char *candidate(const json_t *candidates, size_t index) {
    const char *text = json_string_value(json_array_get(candidates, index));
    return text ? text : "";
}

/* In bytes, of whole characters. A newline or a tab ends it, since it is to become part of a line. */
static size_t shared_length(const json_t *candidates) {
    const char *first = candidate(candidates, 0);
    size_t length = strcspn(first, "\n\t");
    for (size_t i = 1; i < json_array_size(candidates); i++) {
        const char *other = candidate(candidates, i);
        size_t same = 0;
        while (same < length && other[same] == first[same]) same++;
        length = same;
    }
    while (length > 0 && tstop_utf8_continues(first[length])) length--;
    return length;
}

static void list_in_columns(const json_t *candidates, size_t width, tstop_text *out) {
    size_t total = json_array_size(candidates), count = tstop_size_min(total, MOST_LISTED), widest = 0;
    for (size_t i = 0; i < count; i++) widest = tstop_size_max(widest, strlen(candidate(candidates, i)));
    size_t columns = tstop_size_max(1, width / (widest + GAP)), rows = (count + columns - 1) / columns;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row; i < count; i += rows) {
            const char *name = candidate(candidates, i);
            tstop_text_append_printable(out, name, strlen(name));
            if (i + rows < count) tstop_text_repeat(out, ' ', widest + GAP - strlen(name));
        }
        tstop_text_append(out, "\n");
    }
    if (total > count) tstop_text_append(out, "and more\n");
}

cli_completion cli_completion_choose(const json_t *answer, const char *line, size_t cursor, size_t width) {
    const json_t *candidates = json_object_get(answer, "candidates");
    cli_completion completion = {.start = (size_t)json_integer_value(json_object_get(answer, "start"))};
    size_t count = json_array_size(candidates), shared = shared_length(candidates);
    if (count == 0 || completion.start > cursor) return completion;
    /* What some candidates share, those that were left out may not. */
    const json_t *more = json_object_get(answer, "more");
    if (json_is_true(more) || json_integer_value(more) > 0) shared = 0;
    if (count > 1 && shared <= cursor - completion.start) {
        list_in_columns(candidates, width, &completion.list);
        return completion;
    }
    const char *word = candidate(candidates, 0);
    tstop_text_append_printable(&completion.word, word, shared);
    /* A tensor's name may go on with a slice or a backtick. */
    if (count == 1 && !line[cursor] && !strchr(word, ':')) tstop_text_append(&completion.word, " ");
    return completion;
}
