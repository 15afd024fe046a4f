#include <inttypes.h>

#include "base/checked.h"
#include "debug/inspect/element.h"
#include "debug/inspect/print.h"
#include "server/console/tensors.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"

enum { MOST_VALUES_UNASKED = 1000 };

/* jansson's integers end at INT64_MAX, so a greater one is a string of its digits. */
static json_t *describe_natural(uint64_t value) {
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

json_t *tstop_describe_element(const tstop_tensor *tensor, size_t position) {
    switch (tensor->type.dtype) {
    case TSTOP_F16:
    case TSTOP_BF16:
    case TSTOP_F32: return tstop_json_float((float)tstop_tensor_get(tensor, position));
    case TSTOP_U64: return describe_natural(((const uint64_t *)tensor->data)[position]);
    case TSTOP_F64: return tstop_json_number(tstop_tensor_get(tensor, position));
    case TSTOP_BOOL: return json_boolean(tstop_element_integer(tensor, position));
    default: return json_integer(tstop_element_integer(tensor, position));
    }
}

static json_t *describe_axis(const tstop_tensor *tensor, int axis, size_t *position) {
    if (axis == tensor->type.shape.rank) return tstop_describe_element(tensor, (*position)++);
    json_t *list = json_array();
    for (int64_t i = 0; list && i < tensor->type.shape.dims[axis]; i++)
        tstop_json_push(&list, describe_axis(tensor, axis + 1, position));
    return list;
}

/* A shape such as (1000000000, 0) has no elements, but as many lists as its other axes make. */
static bool nests_too_many_lists(const tstop_shape *shape) {
    size_t lists = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!tstop_size_multiply(lists, (size_t)shape->dims[axis], &lists) || lists > TSTOP_EXCERPT_LIMIT)
            return true;
    return false;
}

void tstop_describe_values(json_t **data, const tstop_excerpt *excerpt, bool all) {
    if ((all || tstop_shape_count(&excerpt->shape) <= MOST_VALUES_UNASKED) &&
        !nests_too_many_lists(&excerpt->shape))
        tstop_json_put(data, "values", describe_axis(&excerpt->shown, 0, &(size_t){0}));
}

static json_t *describe(const tstop_selection *selection, const tstop_summary *summary,
                        const tstop_excerpt *excerpt, bool all) {
    json_t *data =
        json_pack("{s:o, s:s, s:o, s:o}", "name", tstop_json_text(selection->tensor->name), "dtype",
                  tstop_dtype_name(selection->tensor->type.dtype), "shape",
                  tstop_describe_shape(&selection->shape), "summary", tstop_describe_summary(summary));
    tstop_describe_values(&data, excerpt, all);
    return data;
}

static void write_heading(tstop_page *page, const tstop_selection *selection, const tstop_summary *summary) {
    const tstop_view_tensor *tensor = selection->tensor;
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "Tensor \"");
    tstop_page_link(page, TSTOP_STYLE_NAME, tensor->name, "ni", tensor->node->name);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s\":", selection->indexes);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "  dtype: %s", tstop_dtype_name(tensor->type.dtype));
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "  shape: %s", tstop_shape_format(&selection->shape).text);
    if (selection->indexes[0])
        tstop_page_write(page, TSTOP_STYLE_DIM, " of %s", tstop_shape_format(&tensor->type.shape).text);
    tstop_page_end_line(page);
    if (!tstop_summary_is_finite(summary)) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "  not finite: ");
        tstop_print_nonfinite(page, summary);
        tstop_page_end_line(page);
    }
    tstop_page_end_line(page);
}

static void write_highlighted(tstop_page *page, const tstop_intervals *ranges, size_t count, size_t total) {
    tstop_page_write(page, TSTOP_STYLE_WARNING, "Highlighted");
    for (size_t i = 0; i < ranges->count; i++)
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s [%g, %g]", i > 0 ? " and" : "", ranges->items[i].low,
                         ranges->items[i].high);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, ": %zu of %zu element(s) (%.2f%%)", count, total,
                    total > 0 ? 100 * (double)count / (double)total : 0);
    tstop_page_end_line(page);
}

/* Says what else there is to see of a tensor that was shortened. */
static tstop_status offer_more(tstop_console *console, const char *command, const tstop_selection *selection,
                               bool has_summary, tstop_error *err) {
    tstop_page *page = &console->page;
    const char *target =
        tstop_arena_format(&console->arena, "%s%s", selection->tensor->name, selection->indexes);
    const char *with_summary = tstop_arena_format(&console->arena, "%s -s", command);
    if (!target || !with_summary) return tstop_fail_no_memory(err);
    size_t count = tstop_shape_count(&selection->shape);
    tstop_page_end_line(page);
    tstop_page_write(page, TSTOP_STYLE_DIM, "Shortened from %zu elements. Add a slice", count);
    if (count <= TSTOP_EXCERPT_LIMIT) tstop_page_write(page, TSTOP_STYLE_DIM, " or -a");
    tstop_page_write(page, TSTOP_STYLE_DIM, " for more");
    if (!has_summary) {
        tstop_page_write(page, TSTOP_STYLE_DIM, ", or see the ");
        tstop_page_link(page, TSTOP_STYLE_PLAIN, "summary", with_summary, target);
    }
    tstop_page_line(page, TSTOP_STYLE_DIM, ".");
    return TSTOP_OK;
}

tstop_status tstop_show_values(tstop_console *console, const char *command, const tstop_selection *selection,
                               bool all, bool with_summary, tstop_error *err) {
    tstop_summary summary;
    tstop_excerpt excerpt;
    TSTOP_TRY(tstop_view_summarize(console->view, selection->tensor, &selection->slice, &summary, err));
    size_t highlighted = 0;
    if (selection->highlight) TSTOP_TRY(tstop_selection_count(console->view, selection, &highlighted, err));
    TSTOP_TRY(tstop_excerpt_read(console->view, selection, all, &excerpt, err));
    write_heading(&console->page, selection, &summary);
    if (with_summary) {
        tstop_print_summary(&console->page, &summary, selection->tensor->type.dtype);
        tstop_page_end_line(&console->page);
    }
    if (selection->highlight)
        write_highlighted(&console->page, selection->highlight, highlighted, summary.count);
    tstop_print_array(&console->page, &excerpt);
    console->data = describe(selection, &summary, &excerpt, all);
    if (selection->highlight)
        tstop_json_put(&console->data, "in_ranges", json_integer((json_int_t)highlighted));
    tstop_tensor_release(&excerpt.shown);
    return excerpt.is_shortened ? offer_more(console, command, selection, with_summary, err) : TSTOP_OK;
}
