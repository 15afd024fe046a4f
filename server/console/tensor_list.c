#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "protocol/words.h"
#include "server/console/tensors.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"

json_t *tstop_describe_shape(const tstop_shape *shape) {
    json_t *list = json_array();
    for (int axis = 0; axis < shape->rank; axis++) tstop_json_push(&list, json_integer(shape->dims[axis]));
    return list;
}

json_t *tstop_describe_tensor(const tstop_view_tensor *tensor) {
    double milliseconds = round(tensor->start * 1e6) / 1e3;
    return json_pack("{s:o, s:o, s:s, s:o, s:o, s:f, s:I, s:b}", "name", tstop_json_text(tensor->name), "op",
                     tstop_json_text(tensor->node->op), "dtype", tstop_dtype_name(tensor->type.dtype),
                     "shape", tstop_describe_shape(&tensor->type.shape), "summary",
                     tstop_describe_summary(&tensor->summary), "time_ms",
                     isfinite(milliseconds) ? milliseconds : 0, "bytes",
                     (json_int_t)tstop_view_tensor_bytes(tensor), "matched", tensor->matched);
}

json_t *tstop_describe_listing(const tstop_listing *listing) {
    json_t *list = json_array();
    for (size_t i = 0; i < listing->count; i++)
        tstop_json_push(&list, tstop_describe_tensor(listing->tensors[i]));
    return list;
}

static const struct {
    const char *key;
    tstop_tensor_order order;
} sort_keys[TSTOP_ORDER_COUNT] = {
    [TSTOP_LIST_TENSORS_SORT_BY_TIMESTAMP] = {"timestamp", TSTOP_BY_TIME},
    [TSTOP_LIST_TENSORS_SORT_BY_DUMP_SIZE] = {"dump_size", TSTOP_BY_SIZE},
    [TSTOP_LIST_TENSORS_SORT_BY_OP_TYPE] = {"op_type", TSTOP_BY_OP},
    [TSTOP_LIST_TENSORS_SORT_BY_TENSOR_NAME] = {"tensor_name", TSTOP_BY_NAME},
};

/* Each head lists the same tensors in its own order, and the head of the present order turns it round. */
static tstop_status make_sort_commands(tstop_arena *arena, const tstop_list_tensors_args *args,
                                       const char *commands[TSTOP_ORDER_COUNT], tstop_error *err) {
    tstop_text flags = {0};
    tstop_words_add_flag(&flags, "-f", args->tensor_filter);
    tstop_words_add_flag(&flags, "-fenn", args->filter_exclude_node_names);
    tstop_words_add_flag(&flags, "-n", args->node_name_filter);
    tstop_words_add_flag(&flags, "-t", args->op_type_filter);
    tstop_status status = tstop_text_status(&flags, err);
    for (unsigned i = 0; i < TSTOP_ORDER_COUNT; i++) {
        const char **command = &commands[sort_keys[i].order];
        *command = tstop_arena_format(arena, "lt%s -s %s%s", tstop_text_string(&flags), sort_keys[i].key,
                                      i == args->sort_by && !args->reverse ? " -r" : "");
        if (!*command) status = tstop_fail_no_memory(err);
    }
    tstop_text_release(&flags);
    return status;
}

tstop_status tstop_show_tensors(tstop_console *console, const tstop_list_tensors_args *args,
                                const bool *passes, size_t max_rows, tstop_listing *out, tstop_error *err) {
    tstop_tensor_query query = {.passes = passes,
                                .node_pattern = args->node_name_filter,
                                .op_pattern = args->op_type_filter,
                                .excluded_node_pattern = args->filter_exclude_node_names,
                                .order = sort_keys[args->sort_by].order,
                                .is_reversed = args->reverse};
    const char *sort_commands[TSTOP_ORDER_COUNT];
    TSTOP_TRY(tstop_listing_make(console->view, &query, &console->arena, out, err));
    TSTOP_TRY(make_sort_commands(&console->arena, args, sort_commands, err));

    tstop_page *page = &console->page;
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%zu dumped tensor(s)", out->count);
    if (args->tensor_filter)
        tstop_page_write(page, TSTOP_STYLE_PLAIN, " passing filter \"%s\"", args->tensor_filter);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s", out->count > 0 ? ":" : ".");
    if (out->count > 0) tstop_page_end_line(page);
    tstop_listing_print(page, &(tstop_listing){out->tensors, tstop_size_min(out->count, max_rows)},
                        sort_commands);
    if (out->count > max_rows)
        tstop_page_line(page, TSTOP_STYLE_DIM,
                        "... and %zu more. lt%s%s lists all, and -n PATTERN narrows it.",
                        out->count - max_rows, args->tensor_filter ? " -f " : "",
                        args->tensor_filter ? args->tensor_filter : "");
    return TSTOP_OK;
}
