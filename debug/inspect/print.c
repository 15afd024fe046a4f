#include "debug/inspect/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "debug/inspect/element.h"

enum {
    LINE_WIDTH = 120,
    MARGIN = sizeof "array(" - 1,
    MOST_STYLED = 20000, /* a span costs far more than its text, so later elements go without one */
    CELL_WIDTH = 14,
};

typedef struct {
    tstop_page *page;
    const tstop_excerpt *excerpt;
    tstop_element_format format;
    size_t position, styled;
} array_printer;

static void start_line(tstop_page *page, int blank_lines, int indent) {
    for (int i = 0; i <= blank_lines; i++) tstop_page_end_line(page);
    tstop_page_pad(page, (size_t)indent);
}

/* Writes what stands between two items of `axis`, the second of which is `width` wide if the axis is the
 * last. */
static void separate(const array_printer *printer, int axis, int width) {
    int rank = printer->excerpt->shape.rank;
    tstop_page_append(printer->page, TSTOP_STYLE_PLAIN, ",");
    /* NumPy leaves room on each line for every closing bracket. */
    bool fits = (int)printer->page->column + 1 + width + rank + 1 <= LINE_WIDTH;
    if (axis == rank - 1 && fits)
        tstop_page_append(printer->page, TSTOP_STYLE_PLAIN, " ");
    else
        start_line(printer->page, rank - axis - 2 > 0 ? rank - axis - 2 : 0, MARGIN + axis + 1);
}

static void print_element(array_printer *printer) {
    size_t position = printer->position++;
    tstop_element_text element = tstop_element_write(&printer->format, position);
    double value = tstop_tensor_get(&printer->excerpt->shown, position);
    tstop_style style = isfinite(value) ? TSTOP_STYLE_PLAIN : TSTOP_STYLE_NONFINITE;
    if (printer->excerpt->highlight && tstop_intervals_hold(printer->excerpt->highlight, value))
        style = TSTOP_STYLE_WARNING;
    if (style != TSTOP_STYLE_PLAIN && printer->styled++ >= MOST_STYLED) style = TSTOP_STYLE_PLAIN;
    size_t padding = strspn(element.text, " ");
    tstop_page_pad(printer->page, printer->page->column + padding);
    tstop_page_append(printer->page, style, element.text + padding);
}

static void print_axis(array_printer *printer, int axis) {
    const tstop_shape *shown = &printer->excerpt->shown.type.shape;
    if (axis == shown->rank) {
        print_element(printer);
        return;
    }
    tstop_page_write(printer->page, TSTOP_STYLE_PLAIN, "[");
    for (int64_t i = 0; i < shown->dims[axis]; i++) {
        if (i == TSTOP_EXCERPT_EDGE && shown->dims[axis] < printer->excerpt->shape.dims[axis]) {
            separate(printer, axis, (int)strlen("..."));
            tstop_page_write(printer->page, TSTOP_STYLE_DIM, "...");
        }
        if (i > 0) separate(printer, axis, printer->format.width);
        print_axis(printer, axis + 1);
    }
    tstop_page_write(printer->page, TSTOP_STYLE_PLAIN, "]");
}

/* The shape and the dtype, where a reader could not tell them from the elements. */
static void print_extras(tstop_page *page, const tstop_excerpt *excerpt, bool is_empty) {
    tstop_dtype dtype = excerpt->shown.type.dtype;
    bool has_shape = excerpt->is_shortened || (is_empty && excerpt->shape.rank > 1);
    bool has_dtype = is_empty || (dtype != TSTOP_F64 && dtype != TSTOP_I64 && dtype != TSTOP_BOOL);
    if (!has_shape && !has_dtype) return;
    char extras[sizeof(tstop_shape_text) + 32];
    int length = snprintf(extras, sizeof extras, "%s%s%s%s%s", has_shape ? "shape=" : "",
                          has_shape ? tstop_shape_format(&excerpt->shape).text : "",
                          has_shape && has_dtype ? ", " : "", has_dtype ? "dtype=" : "",
                          has_dtype ? tstop_dtype_name(dtype) : "");
    tstop_page_write(page, TSTOP_STYLE_PLAIN, ",");
    if ((int)page->column + 1 + length + 1 > LINE_WIDTH)
        start_line(page, 0, MARGIN);
    else
        tstop_page_write(page, TSTOP_STYLE_PLAIN, " ");
    tstop_page_write(page, TSTOP_STYLE_DIM, "%s", extras);
}

void tstop_print_array(tstop_page *page, const tstop_excerpt *excerpt) {
    bool is_empty = tstop_shape_count(&excerpt->shape) == 0;
    array_printer printer = {
        .page = page, .excerpt = excerpt, .format = tstop_element_format_choose(&excerpt->shown)};
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "array(%s", is_empty ? "[]" : "");
    if (!is_empty) print_axis(&printer, 0);
    print_extras(page, excerpt, is_empty);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, ")");
}

typedef struct {
    const char *label;
    uint64_t count;
    tstop_style style;
} tally;

static void print_tallies(tstop_page *page, const tally *tallies, size_t count, uint64_t total) {
    for (size_t i = 0; i < count; i++)
        if (tallies[i].count > 0)
            tstop_page_write(page, TSTOP_STYLE_DIM, "%*s", CELL_WIDTH, tallies[i].label);
    tstop_page_line(page, TSTOP_STYLE_DIM, "%*s", CELL_WIDTH, "total");
    for (size_t i = 0; i < count; i++)
        if (tallies[i].count > 0)
            tstop_page_write(page, tallies[i].style, "%*" PRIu64, CELL_WIDTH, tallies[i].count);
    tstop_page_line(page, TSTOP_STYLE_NUMBER, "%*" PRIu64, CELL_WIDTH, total);
}

void tstop_print_summary(tstop_page *page, const tstop_summary *summary, tstop_dtype dtype) {
    uint64_t finite = summary->count - summary->nan - summary->negative_inf - summary->positive_inf;
    uint64_t positive = finite - summary->negative - summary->zero;
    tstop_page_line(page, TSTOP_STYLE_HEADING, "Numeric summary:");
    if (dtype == TSTOP_BOOL) {
        const tally truths[] = {{"False", summary->zero, TSTOP_STYLE_NUMBER},
                                {"True", positive, TSTOP_STYLE_NUMBER}};
        print_tallies(page, truths, TSTOP_COUNT(truths), summary->count);
        return;
    }
    const tally signs[] = {
        {"nan", summary->nan, TSTOP_STYLE_NONFINITE}, {"-inf", summary->negative_inf, TSTOP_STYLE_NONFINITE},
        {"-", summary->negative, TSTOP_STYLE_NUMBER}, {"0", summary->zero, TSTOP_STYLE_NUMBER},
        {"+", positive, TSTOP_STYLE_NUMBER},          {"+inf", summary->positive_inf, TSTOP_STYLE_NONFINITE},
    };
    print_tallies(page, signs, TSTOP_COUNT(signs), summary->count);
    if (finite == 0) return;
    const char *const labels[] = {"min", "max", "mean", "std"};
    const double values[] = {summary->min, summary->max, summary->mean, sqrt(summary->variance)};
    for (size_t i = 0; i < TSTOP_COUNT(labels); i++)
        tstop_page_write(page, TSTOP_STYLE_DIM, "%*s", CELL_WIDTH, labels[i]);
    tstop_page_line(page, TSTOP_STYLE_DIM, "%s", finite < summary->count ? "  (of the finite elements)" : "");
    for (size_t i = 0; i < TSTOP_COUNT(values); i++)
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%*.6g", CELL_WIDTH, values[i]);
    tstop_page_end_line(page);
}

void tstop_print_nonfinite(tstop_page *page, const tstop_summary *summary) {
    const char *const labels[] = {"NaN", "-Inf", "+Inf"};
    const uint64_t counts[] = {summary->nan, summary->negative_inf, summary->positive_inf};
    const char *separator = "";
    for (size_t i = 0; i < TSTOP_COUNT(counts); i++) {
        if (counts[i] == 0) continue;
        tstop_page_write(page, TSTOP_STYLE_NONFINITE, "%s%" PRIu64 " %s", separator, counts[i], labels[i]);
        separator = ", ";
    }
}
