#include "debug/inspect/listing.h"

#include <stdlib.h>
#include <string.h>

#include "debug/inspect/print.h"
#include "debug/inspect/table.h"
#include "engine/pattern.h"

typedef struct {
    tstop_pattern *node, *op, *excluded_node;
} pattern_set;

static tstop_status pick(const tstop_view *view, const tstop_tensor_query *query, pattern_set *patterns,
                         tstop_listing *out, tstop_error *err) {
    TSTOP_TRY(tstop_pattern_compile(query->node_pattern, &patterns->node, err));
    TSTOP_TRY(tstop_pattern_compile(query->op_pattern, &patterns->op, err));
    TSTOP_TRY(tstop_pattern_compile(query->excluded_node_pattern, &patterns->excluded_node, err));
    for (size_t i = 0; i < view->tensor_count; i++) {
        const tstop_view_tensor *tensor = &view->tensors[i];
        if (tensor->unwatched) continue;
        if (view->stop->stepper && !tensor->in_run && !query->node) continue;
        if ((query->node && tensor->node != query->node) || (query->passes && !query->passes[i])) continue;
        bool node_matches = false, op_matches = false, is_excluded = false;
        TSTOP_TRY(tstop_pattern_match(patterns->node, tensor->node->name, &node_matches, err));
        TSTOP_TRY(tstop_pattern_match(patterns->op, tensor->node->op, &op_matches, err));
        if (patterns->excluded_node)
            TSTOP_TRY(tstop_pattern_match(patterns->excluded_node, tensor->node->name, &is_excluded, err));
        if (node_matches && op_matches && !is_excluded) out->tensors[out->count++] = tensor;
    }
    return TSTOP_OK;
}

static int compare_keys(const tstop_view_tensor *a, const tstop_view_tensor *b, tstop_tensor_order order) {
    if (order == TSTOP_BY_NAME) return strcmp(a->name, b->name);
    if (order == TSTOP_BY_OP) return strcmp(a->node->op, b->node->op);
    if (order == TSTOP_BY_TIME) return (a > b) - (a < b);
    size_t a_bytes = tstop_view_tensor_bytes(a), b_bytes = tstop_view_tensor_bytes(b);
    return (a_bytes > b_bytes) - (a_bytes < b_bytes);
}

/* Ties stay in the order of execution. */
static int compare(const void *left, const void *right, void *context) {
    const tstop_tensor_query *query = context;
    const tstop_view_tensor *a = *(const tstop_view_tensor *const *)left,
                            *b = *(const tstop_view_tensor *const *)right;
    int result = query->is_reversed ? compare_keys(b, a, query->order) : compare_keys(a, b, query->order);
    return result != 0 ? result : compare_keys(a, b, TSTOP_BY_TIME);
}

tstop_status tstop_listing_make(const tstop_view *view, const tstop_tensor_query *query, tstop_arena *arena,
                                tstop_listing *out, tstop_error *err) {
    *out = (tstop_listing){.tensors = tstop_arena_new(arena, const tstop_view_tensor *, view->tensor_count)};
    if (!out->tensors) return tstop_fail_no_memory(err);
    pattern_set patterns = {0};
    tstop_status status = pick(view, query, &patterns, out, err);
    tstop_pattern_free(patterns.node);
    tstop_pattern_free(patterns.op);
    tstop_pattern_free(patterns.excluded_node);
    qsort_r(out->tensors, out->count, sizeof(const tstop_view_tensor *), compare, (void *)query);
    return status;
}

enum { SHAPE_COLUMN = TSTOP_ORDER_COUNT, FAULT_COLUMN, COLUMN_COUNT };

static const char *const heads[COLUMN_COUNT] = {"t (ms)",      "Size (B)", "Op type",
                                                "Tensor name", "Shape",    "Not finite"};

/* 186, 1.53k, 2.00M */
static void print_size(tstop_page *page, size_t bytes) {
    double size = (double)bytes;
    const char *unit = " kMGTPE";
    for (; size >= 1024; unit++) size /= 1024;
    if (*unit == ' ')
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%zu", bytes);
    else
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%.2f%c", size, *unit);
}

static void print_cell(tstop_page *page, const void *listing, size_t row, int column) {
    const tstop_view_tensor *tensor = ((const tstop_listing *)listing)->tensors[row];
    tstop_style name_style =
        tstop_summary_is_finite(&tensor->summary) ? TSTOP_STYLE_NAME : TSTOP_STYLE_NONFINITE;
    switch (column) {
    case TSTOP_BY_TIME:
        if (tensor->in_run)
            tstop_page_write(page, TSTOP_STYLE_DIM, "[%.3f]", tensor->start * 1000);
        else
            tstop_page_write(page, TSTOP_STYLE_DIM, "-");
        break;
    case TSTOP_BY_SIZE: print_size(page, tstop_view_tensor_bytes(tensor)); break;
    case TSTOP_BY_OP: tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s", tensor->node->op); break;
    case TSTOP_BY_NAME: tstop_page_link(page, name_style, tensor->name, "pt", tensor->name); break;
    case SHAPE_COLUMN:
        tstop_page_write(page, TSTOP_STYLE_DIM, "%s", tstop_shape_format(&tensor->type.shape).text);
        break;
    default: tstop_print_nonfinite(page, &tensor->summary);
    }
}

void tstop_listing_print(tstop_page *page, const tstop_listing *listing,
                         const char *const sort_commands[TSTOP_ORDER_COUNT]) {
    tstop_table table = {.rows = listing->count,
                         .columns = FAULT_COLUMN,
                         .heads = heads,
                         .print_cell = print_cell,
                         .state = listing};
    for (size_t i = 0; i < listing->count; i++)
        if (!tstop_summary_is_finite(&listing->tensors[i]->summary)) table.columns = COLUMN_COUNT;
    for (int order = 0; sort_commands && order < TSTOP_ORDER_COUNT; order++)
        table.head_commands[order] = sort_commands[order];
    tstop_table_print(page, &table);
}
