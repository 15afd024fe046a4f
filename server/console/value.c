/* The value of an expression, as text and as data. */
#include <string.h>

#include "base/checked.h"
#include "debug/inspect/literal.h"
#include "debug/inspect/print.h"
#include "engine/eval/array.h"
#include "server/console/evaluate.h"
#include "server/console/tensors.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"

enum { SECTION_WEIGHT = 100 }; /* a heading and a summary cost about as much as this many elements */

typedef struct {
    tstop_page *page;
    tstop_eval *eval;
    bool all;
    size_t weight; /* of what has been shown, in elements */
    tstop_error *err;
} display;

static tstop_status add_weight(display *show, size_t weight) {
    show->weight += weight;
    if (show->weight <= TSTOP_EXCERPT_LIMIT + SECTION_WEIGHT) return TSTOP_OK;
    return tstop_fail(show->err, TSTOP_LIMIT,
                      "that would print more than %d elements. Take a part of it, such as [0]",
                      TSTOP_EXCERPT_LIMIT);
}

static json_t *describe_array(const char *type, const tstop_type *of, const tstop_summary *summary) {
    return json_pack("{s:s, s:s, s:o, s:o}", "type", type, "dtype", tstop_dtype_name(of->dtype), "shape",
                     tstop_describe_shape(&of->shape), "summary", tstop_describe_summary(summary));
}

static void write_array(tstop_page *page, const tstop_excerpt *excerpt, const tstop_summary *summary) {
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "  dtype: %s", tstop_dtype_name(excerpt->shown.type.dtype));
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "  shape: %s", tstop_shape_format(&excerpt->shape).text);
    tstop_page_end_line(page);
    if (excerpt->shape.rank == 0) {
        tstop_print_literal(page, &TSTOP_EVAL_OF(ARRAY, .array = excerpt->shown));
        return;
    }
    tstop_print_summary(page, summary, excerpt->shown.type.dtype);
    tstop_page_end_line(page);
    tstop_print_array(page, excerpt);
}

/* Of an array that is unread, only the elements that are shown get read. */
static tstop_status show_array(display *show, const tstop_eval_value *value, json_t **data) {
    const tstop_unread_tensor *unread = value->unread;
    tstop_excerpt excerpt;
    TSTOP_TRY(tstop_eval_tick(show->eval,
                              unread ? TSTOP_EXCERPT_LIMIT : tstop_shape_count(&value->array.type.shape)));
    tstop_summary summary = unread ? unread->selection.tensor->summary : tstop_summarize(&value->array);
    TSTOP_TRY(unread ? tstop_excerpt_read(unread->view, &unread->selection, show->all, &excerpt, show->err)
                     : tstop_excerpt_take(&value->array, show->all, &excerpt, show->err));
    write_array(show->page, &excerpt, &summary);
    *data = describe_array("ndarray", &value->array.type, &summary);
    tstop_describe_values(data, &excerpt, show->all);
    size_t shown = tstop_shape_count(&excerpt.shown.type.shape);
    tstop_tensor_release(&excerpt.shown);
    return add_weight(show, shown);
}

/* Counts the parts of a value, up to a little over `limit`. It gives SIZE_MAX if one is an array with axes.
 */
static size_t count_parts(const tstop_eval_value *value, size_t limit) {
    if (value->kind == TSTOP_EVAL_ARRAY)
        return value->array.type.shape.rank > 0 || value->unread ? SIZE_MAX : 1;
    if (value->kind == TSTOP_EVAL_STRING) return 1 + strlen(value->text) / sizeof(double);
    size_t count = 1;
    for (size_t i = 0; tstop_eval_is_sequence(value) && i < value->count && count <= limit; i++)
        if (!tstop_size_add(count, count_parts(&value->items[i], limit - count), &count)) return SIZE_MAX;
    return count;
}

static json_t *describe_literal(const tstop_eval_value *value) {
    switch (value->kind) {
    case TSTOP_EVAL_BOOL: return json_boolean(value->integer);
    case TSTOP_EVAL_INTEGER: return json_integer(value->integer);
    case TSTOP_EVAL_FLOAT: return tstop_json_number(value->real);
    case TSTOP_EVAL_STRING: return tstop_json_text(value->text);
    case TSTOP_EVAL_DTYPE: return json_string(tstop_dtype_name(value->dtype));
    case TSTOP_EVAL_ARRAY: return tstop_describe_element(&value->array, 0);
    default: break;
    }
    if (!tstop_eval_is_sequence(value)) return json_null();
    json_t *list = json_array();
    for (size_t i = 0; i < value->count; i++) tstop_json_push(&list, describe_literal(&value->items[i]));
    return list;
}

static const char *type_of(const tstop_eval_value *value) {
    static const char *const names[] = {
        [TSTOP_EVAL_BOOL] = "bool",   [TSTOP_EVAL_INTEGER] = "int",       [TSTOP_EVAL_FLOAT] = "float",
        [TSTOP_EVAL_STRING] = "str",  [TSTOP_EVAL_TUPLE] = "tuple",       [TSTOP_EVAL_LIST] = "list",
        [TSTOP_EVAL_DTYPE] = "dtype", [TSTOP_EVAL_ELLIPSIS] = "ellipsis",
    };
    return value->kind < TSTOP_COUNT(names) && names[value->kind] ? names[value->kind] : "None";
}

/* Numbers, and lists of them, also get what np.asarray would have. */
static void show_literal(display *show, const tstop_eval_value *value, json_t **data) {
    tstop_tensor array;
    tstop_print_literal(show->page, value);
    if (tstop_eval_as_array(show->eval, value, &array) == TSTOP_OK) {
        tstop_summary summary = tstop_summarize(&array);
        *data = describe_array(type_of(value), &array.type, &summary);
    } else {
        *data = json_pack("{s:s}", "type", type_of(value));
    }
    tstop_json_put(data, "values", describe_literal(value));
}

static tstop_status show_any(display *show, const tstop_eval_value *value, const char *path, json_t **data);

/* Each item under a heading of its own, such as [1]. */
static tstop_status show_items(display *show, const tstop_eval_value *sequence, const char *path,
                               json_t **data) {
    json_t *items = json_array(), *values = json_array();
    tstop_text item_path = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; status == TSTOP_OK && i < sequence->count; i++) {
        json_t *item = NULL;
        tstop_text_truncate(&item_path, 0);
        tstop_text_format(&item_path, "%s[%zu]", path, i);
        tstop_page_end_line(show->page);
        tstop_page_line(show->page, TSTOP_STYLE_HEADING, "Item %s:", tstop_text_string(&item_path));
        status = add_weight(show, SECTION_WEIGHT);
        if (status == TSTOP_OK)
            status = show_any(show, &sequence->items[i], tstop_text_string(&item_path), &item);
        tstop_json_push(&values, json_incref(json_object_get(item, "values"))); /* all, or else none */
        tstop_json_push(&items, item);
    }
    tstop_text_release(&item_path);
    *data = json_pack("{s:s, s:o, s:o*}", "type", type_of(sequence), "items", items, "values", values);
    return status;
}

static tstop_status show_any(display *show, const tstop_eval_value *value, const char *path, json_t **data) {
    if (value->kind == TSTOP_EVAL_ARRAY) return show_array(show, value, data);
    size_t parts = count_parts(value, TSTOP_EXCERPT_LIMIT + SECTION_WEIGHT);
    if (parts == SIZE_MAX) return show_items(show, value, path, data);
    tstop_tensor array;
    if (!show->all && parts > TSTOP_EXCERPT_THRESHOLD &&
        tstop_eval_as_array(show->eval, value, &array) == TSTOP_OK)
        return show_array(show, &TSTOP_EVAL_OF(ARRAY, .array = array), data);
    TSTOP_TRY(add_weight(show, parts));
    show_literal(show, value, data);
    return TSTOP_OK;
}

tstop_status tstop_show_value(tstop_console *console, tstop_eval *eval, const tstop_eval_value *value,
                              bool all, tstop_error *err) {
    display show = {.page = &console->page, .eval = eval, .all = all, .err = err};
    return show_any(&show, value, "", &console->data);
}
