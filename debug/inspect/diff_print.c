#include <inttypes.h>
#include <math.h>

#include "debug/inspect/diff.h"
#include "debug/inspect/table.h"
#include "debug/trace/convert.h"

enum { NAME, COUNT, LARGEST, FIRST, COLUMN_COUNT };
static const char *const heads[COLUMN_COUNT] = {"Tensor", "Elements", "By at most", "First"};

typedef struct {
    const tstop_diff *diff;
    const char *link;
} listing;

static void print_name(tstop_page *page, const char *name, const char *link) {
    if (link)
        tstop_page_link(page, TSTOP_STYLE_NAME, name, link, name);
    else
        tstop_page_append(page, TSTOP_STYLE_NAME, name);
}

/* With the digits that tell a value from its neighbours. */
static void print_value(tstop_page *page, tstop_dtype dtype, double value) {
    int digits = tstop_dtype_is_float(dtype) && dtype != TSTOP_F64 ? 9 : 17;
    tstop_page_write(page, isfinite(value) ? TSTOP_STYLE_NUMBER : TSTOP_STYLE_NONFINITE, "%.*g", digits,
                     isnan(value) ? NAN : value);
}

static void print_side(tstop_page *page, const tstop_difference *difference, int side) {
    const tstop_view_tensor *tensor = difference->tensors[side];
    if (difference->kind == TSTOP_DIFFERS_IN_VALUES) {
        print_value(page, tensor->type.dtype, difference->values[side]);
    } else if (difference->kind == TSTOP_DIFFERS_IN_TYPE) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s %s", tstop_dtype_name(tensor->type.dtype),
                         tstop_shape_format(&tensor->type.shape).text);
    } else {
        tstop_text text = {0};
        tstop_summary_describe(&tensor->summary, &text);
        tstop_page_append(page, TSTOP_STYLE_PLAIN, tstop_text_string(&text));
        page->text.failed |= text.failed;
        tstop_text_release(&text);
    }
}

static void print_sides(tstop_page *page, const tstop_difference *difference) {
    int rank = difference->kind == TSTOP_DIFFERS_IN_VALUES ? difference->tensors[0]->type.shape.rank : 0;
    int64_t index[TSTOP_MAX_RANK];
    if (rank > 0) tstop_difference_index(difference, index);
    for (int axis = 0; axis < rank; axis++)
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s%" PRId64 "%s", axis == 0 ? "[" : "", index[axis],
                         axis + 1 == rank ? "] " : ", ");
    print_side(page, difference, 0);
    tstop_page_append(page, TSTOP_STYLE_DIM, " against ");
    print_side(page, difference, 1);
}

static void print_cell(tstop_page *page, const void *state, size_t row, int column) {
    const listing *list = state;
    const tstop_difference *difference = &list->diff->listed[row];
    const tstop_view_tensor *tensor = difference->tensors[0];
    bool has_values = difference->kind == TSTOP_DIFFERS_IN_VALUES;
    if (column == NAME)
        print_name(page, tensor->name, list->link);
    else if (column == FIRST)
        print_sides(page, difference);
    else if (column == COUNT && has_values)
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%zu of %zu", difference->count,
                         tstop_shape_count(&tensor->type.shape));
    else if (column == LARGEST && has_values && difference->largest > 0)
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%.3g", difference->largest);
}

static void print_verdict(tstop_page *page, const tstop_diff *diff, const char *link) {
    if (diff->listed_count == 0) {
        if (diff->compared == 0)
            tstop_page_line(page, TSTOP_STYLE_WARNING, "They have no tensor in common to compare.");
        else
            tstop_page_line(page, TSTOP_STYLE_PLAIN, "None of %zu tensors differs.", diff->compared);
        return;
    }
    const tstop_view_tensor *first = diff->listed[0].tensors[0];
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%zu of %zu tensors differ%s. The first is ", diff->differing,
                     diff->compared, diff->differing == 1 ? "s" : "");
    print_name(page, first->name, link);
    tstop_page_write(page, TSTOP_STYLE_PLAIN, " (%s", first->node->op);
    if (*first->node->file)
        tstop_page_write(page, TSTOP_STYLE_PLAIN, ", %s:%u", first->node->file, first->node->line);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, ").");
}

void tstop_diff_print(tstop_page *page, const tstop_diff *diff, const char *link) {
    print_verdict(page, diff, link);
    tstop_table_print(page, &(tstop_table){.rows = diff->listed_count,
                                           .columns = COLUMN_COUNT,
                                           .heads = heads,
                                           .print_cell = print_cell,
                                           .state = &(listing){diff, link}});
    if (diff->differing > diff->listed_count)
        tstop_page_line(page, TSTOP_STYLE_DIM, "And %zu more.", diff->differing - diff->listed_count);
    if (diff->by_summary > 0)
        tstop_page_line(page, TSTOP_STYLE_DIM, "Compared by summary, for want of values: %zu.",
                        diff->by_summary);
    for (int side = 0; side < 2; side++)
        if (diff->unmatched[side] > 0)
            tstop_page_line(page, TSTOP_STYLE_DIM, "Only in the %s: %zu, starting with %s.",
                            side == 0 ? "first" : "second", diff->unmatched[side],
                            diff->first_unmatched[side]);
}
