#include "debug/inspect/why.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "debug/trace/convert.h"
#include "debug/trace/element.h"
#include "debug/trace/explanation.h"

enum { MOST_LINK_BYTES = 256, BLOCK = 1 << 16 };

static void write_part(tstop_page *page, tstop_style style, const char *start, const char *end) {
    if (start < end) tstop_page_write(page, style, "%.*s", (int)(end - start), start);
}

/* The length of the "NAME:0" or "NAME:0[37, 4]" of the view that begins at `word`, or 0. */
static size_t measure_reference(const tstop_view *view, const char *word) {
    size_t length = strcspn(word, " \n[,");
    if (length > 0 && word[length - 1] == '.') length--;
    char name[MOST_LINK_BYTES];
    if (length >= sizeof name) return 0;
    memcpy(name, word, length);
    name[length] = '\0';
    if (!tstop_names_get(&view->by_name, name, NULL)) return 0;
    if (word[length] != '[') return length;
    size_t close = length + 1 + strspn(word + length + 1, "0123456789, ");
    return word[close] == ']' && close + 1 < sizeof name ? close + 1 : length;
}

static void write_linked(tstop_page *page, const char *start, const char *end, const tstop_view *view) {
    const char *written = start;
    for (const char *word = start; view && word < end; word += strcspn(word, " \n") + 1) {
        size_t length = measure_reference(view, word);
        if (length > 0) {
            char reference[MOST_LINK_BYTES] = {0};
            memcpy(reference, word, length);
            write_part(page, TSTOP_STYLE_PLAIN, written, word);
            tstop_page_link(page, TSTOP_STYLE_NAME, reference, "pt", reference);
            written = word += length;
        }
        if (word + strcspn(word, " \n") == end) break;
    }
    write_part(page, TSTOP_STYLE_PLAIN, written, end);
}

void tstop_explanation_print(tstop_page *page, const char *text, const tstop_view *view) {
    const char *end = text + strcspn(text, "\n");
    write_part(page, TSTOP_STYLE_ERROR, text, end);
    tstop_page_end_line(page);
    while (*end) {
        const char *line = end + 1;
        end = line + strcspn(line, "\n");
        const char *body = line + tstop_size_min(TSTOP_EXPLANATION_MARGIN, (size_t)(end - line));
        write_part(page, TSTOP_STYLE_HEADING, line, body);
        write_linked(page, body, end, view);
        tstop_page_end_line(page);
    }
}

static size_t position_in_tensor(const tstop_selection *selection, size_t ordinal) {
    size_t position = 0, stride = 1;
    for (int axis = selection->slice.rank; axis-- > 0;) {
        const tstop_range *range = &selection->slice.axes[axis];
        position += (size_t)(range->start + (int64_t)(ordinal % (size_t)range->count) * range->step) * stride;
        ordinal /= (size_t)range->count;
        stride *= (size_t)selection->tensor->type.shape.dims[axis];
    }
    return position;
}

static tstop_status scan(const tstop_view *view, const tstop_selection *selection, tstop_severity severity,
                         void *buffer, size_t *position, tstop_error *err) {
    const tstop_view_tensor *tensor = selection->tensor;
    for (size_t first = 0, total = tstop_slice_count(&selection->slice); first < total; first += BLOCK) {
        size_t count = tstop_size_min(BLOCK, total - first);
        TSTOP_TRY(tstop_view_read(view, tensor, &selection->slice, first, count, buffer, err));
        tstop_tensor block = {{tensor->type.dtype, TSTOP_SHAPE((int64_t)count)}, buffer};
        for (size_t i = 0; i < count; i++) {
            if (tstop_value_severity(tstop_tensor_get(&block, i)) != severity) continue;
            *position = position_in_tensor(selection, first + i);
            return TSTOP_OK;
        }
    }
    return tstop_fail(err, TSTOP_CORRUPT, "the values of %s do not match its summary", tensor->name);
}

static tstop_status fail_finite(const tstop_selection *selection, const tstop_summary *summary,
                                tstop_error *err) {
    const char *name = selection->tensor->name;
    tstop_text values = {0};
    tstop_summary_describe(summary, &values);
    tstop_error_set(err, TSTOP_INVALID, "%s%s is finite (%s), and why traces a NaN or an Inf. ", name,
                    selection->indexes, tstop_text_string(&values));
    tstop_text_release(&values);
    if (tstop_summary_is_finite(&selection->tensor->summary))
        tstop_error_append(err, "lt -f has_inf_or_nan lists the tensors that hold one");
    else
        tstop_error_append(err, "Leave out the index for the first that %s holds", name);
    return tstop_error_status(err);
}

tstop_status tstop_selection_find_bad(const tstop_view *view, const tstop_selection *selection,
                                      size_t *position, tstop_error *err) {
    tstop_summary summary;
    TSTOP_TRY(tstop_view_summarize(view, selection->tensor, &selection->slice, &summary, err));
    if (tstop_summary_is_finite(&summary)) return fail_finite(selection, &summary, err);
    void *buffer = calloc(BLOCK, tstop_dtype_size(selection->tensor->type.dtype));
    if (!buffer) return tstop_fail_no_memory(err);
    tstop_status status = scan(view, selection, summary.nan ? TSTOP_NAN : TSTOP_INF, buffer, position, err);
    free(buffer);
    return status;
}
