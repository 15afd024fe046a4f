#include "debug/inspect/selection.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"
#include "engine/expr/expr.h"

typedef struct {
    tstop_selection *selection;
    const tstop_shape *shape;
    int axis;  /* the tensor's next */
    size_t at; /* the byte to blame */
    tstop_error *err;
} slicer;

static tstop_status read_integer(slicer *cut, const tstop_expr *expr, int64_t *out) {
    bool is_negative = expr->kind == TSTOP_EXPR_UNARY && expr->op == TSTOP_OPERATOR_NEGATIVE;
    bool has_sign = is_negative || (expr->kind == TSTOP_EXPR_UNARY && expr->op == TSTOP_OPERATOR_POSITIVE);
    const tstop_expr *number = has_sign ? expr->items[0] : expr;
    cut->at = expr->offset;
    if (number->kind != TSTOP_EXPR_INTEGER)
        return tstop_fail(cut->err, TSTOP_INVALID,
                          "an index is a whole number, START:STOP:STEP, ... or None");
    *out = is_negative ? -number->integer : number->integer;
    return TSTOP_OK;
}

static tstop_status add_dimension(slicer *cut, int64_t size) {
    tstop_shape *shape = &cut->selection->shape;
    if (shape->rank == TSTOP_MAX_RANK)
        return tstop_fail(cut->err, TSTOP_LIMIT, "the result may have %d axes at most", TSTOP_MAX_RANK);
    shape->dims[shape->rank++] = size;
    return TSTOP_OK;
}

static tstop_status keep_axes(slicer *cut, int count) {
    for (; count > 0; count--) TSTOP_TRY(add_dimension(cut, cut->shape->dims[cut->axis++]));
    return TSTOP_OK;
}

static tstop_status apply_index(slicer *cut, const tstop_expr *expr) {
    int64_t index = 0, size = cut->shape->dims[cut->axis];
    TSTOP_TRY(read_integer(cut, expr, &index));
    if (index < -size || index >= size)
        return tstop_fail(cut->err, TSTOP_RANGE,
                          "index %" PRId64 " is outside axis %d, whose size is %" PRId64, index, cut->axis,
                          size);
    cut->selection->slice.axes[cut->axis++] = (tstop_range){index < 0 ? index + size : index, 1, 1};
    return TSTOP_OK;
}

/* As in Python, a bound counts from the end if it is negative, and is then clipped. None leaves `*bound`. */
static tstop_status read_bound(slicer *cut, const tstop_expr *expr, int64_t lowest, int64_t *bound) {
    if (expr->kind == TSTOP_EXPR_NONE) return TSTOP_OK;
    int64_t size = cut->shape->dims[cut->axis];
    TSTOP_TRY(read_integer(cut, expr, bound));
    if (*bound < 0) *bound += size;
    if (*bound < lowest) *bound = lowest;
    if (*bound > lowest + size) *bound = lowest + size;
    return TSTOP_OK;
}

static tstop_status apply_range(slicer *cut, const tstop_expr *expr) {
    int64_t step = 1, size = cut->shape->dims[cut->axis];
    if (expr->items[2]->kind != TSTOP_EXPR_NONE) TSTOP_TRY(read_integer(cut, expr->items[2], &step));
    if (step == 0) return tstop_fail(cut->err, TSTOP_INVALID, "a step cannot be 0");
    int64_t lowest = step > 0 ? 0 : -1, start = step > 0 ? 0 : size - 1, stop = step > 0 ? size : -1;
    TSTOP_TRY(read_bound(cut, expr->items[0], lowest, &start));
    TSTOP_TRY(read_bound(cut, expr->items[1], lowest, &stop));
    int64_t span = step > 0 ? stop - start : start - stop;
    int64_t count = span > 0 ? (span - 1) / imaxabs(step) + 1 : 0;
    cut->selection->slice.axes[cut->axis++] =
        (tstop_range){count > 0 ? start : 0, count > 1 ? step : 1, count};
    return add_dimension(cut, count);
}

/* Finds how many axes no index names. */
static tstop_status count_free_axes(slicer *cut, const tstop_expr *indexes, int *free_axes) {
    bool has_ellipsis = false;
    *free_axes = cut->shape->rank;
    for (size_t i = 0; i < indexes->count; i++) {
        tstop_expr_kind kind = indexes->items[i]->kind;
        cut->at = indexes->items[i]->offset;
        if (kind == TSTOP_EXPR_ELLIPSIS && has_ellipsis)
            return tstop_fail(cut->err, TSTOP_INVALID, "there may be only one ...");
        if (kind == TSTOP_EXPR_ELLIPSIS)
            has_ellipsis = true;
        else if (kind != TSTOP_EXPR_NONE && --*free_axes < 0)
            return tstop_fail(cut->err, TSTOP_RANGE, "there are more indexes than axes");
    }
    return TSTOP_OK;
}

static tstop_status apply_indexes(slicer *cut, tstop_arena *arena) {
    const tstop_expr *indexes = NULL;
    int free_axes = 0;
    TSTOP_TRY(tstop_expr_parse_indexes(cut->selection->indexes, arena, &indexes, &cut->at, cut->err));
    TSTOP_TRY(count_free_axes(cut, indexes, &free_axes));
    for (size_t i = 0; i < indexes->count; i++) {
        const tstop_expr *index = indexes->items[i];
        switch (index->kind) {
        case TSTOP_EXPR_NONE: TSTOP_TRY(add_dimension(cut, 1)); break;
        case TSTOP_EXPR_ELLIPSIS: TSTOP_TRY(keep_axes(cut, free_axes)); break;
        case TSTOP_EXPR_SLICE: TSTOP_TRY(apply_range(cut, index)); break;
        default: TSTOP_TRY(apply_index(cut, index));
        }
    }
    return keep_axes(cut, cut->shape->rank - cut->axis);
}

/* The "[" that pairs with a final "]", or else the end. A name may hold brackets, but ends in its ":0". */
static const char *find_indexes(const char *text) {
    const char *end = text + strlen(text);
    size_t depth = 0;
    for (const char *at = end; at > text;) {
        at--;
        if (*at == ']') depth++;
        if (depth == 0) break;
        if (*at == '[' && --depth == 0) return at;
    }
    return end;
}

static tstop_status select_in(const tstop_view *view, const char *text, tstop_arena *arena,
                              tstop_selection *out, tstop_error *err) {
    *out = (tstop_selection){.indexes = find_indexes(text)};
    const char *name = tstop_arena_strndup(arena, text, (size_t)(out->indexes - text));
    if (!name) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_view_find(view, name, &out->tensor, err));
    slicer cut = {.selection = out, .shape = &out->tensor->type.shape, .err = err};
    out->slice = tstop_slice_all(cut.shape);
    if (!out->indexes[0]) return keep_axes(&cut, cut.shape->rank);
    if (apply_indexes(&cut, arena) == TSTOP_OK) return TSTOP_OK;
    tstop_error_prefix(err, "cannot slice %s, of shape %s", out->tensor->name,
                       tstop_shape_format(cut.shape).text);
    return tstop_expr_point(text, (size_t)(out->indexes - text) + cut.at, err);
}

tstop_status tstop_select(const tstop_view *view, const char *text, tstop_selection *out, tstop_error *err) {
    tstop_arena arena = {0};
    tstop_status status = select_in(view, text, &arena, out, err);
    tstop_arena_release(&arena);
    return status;
}

tstop_status tstop_selection_highlight(tstop_selection *selection, const char *ranges, tstop_arena *arena,
                                       tstop_error *err) {
    if (!ranges) return TSTOP_OK;
    tstop_intervals *intervals = tstop_arena_new(arena, tstop_intervals, 1);
    if (!intervals) return tstop_fail_no_memory(err);
    selection->highlight = intervals;
    return tstop_intervals_parse(ranges, selection->tensor->type.dtype, intervals, err);
}

tstop_status tstop_selection_count(const tstop_view *view, const tstop_selection *selection, size_t *out,
                                   tstop_error *err) {
    enum { PIECE = 1 << 18 };
    tstop_tensor piece;
    TSTOP_TRY(tstop_tensor_alloc(&(tstop_type){selection->tensor->type.dtype, {.rank = 1, .dims = {PIECE}}},
                                 &piece, err));
    tstop_status status = TSTOP_OK;
    size_t total = tstop_slice_count(&selection->slice);
    *out = 0;
    for (size_t first = 0; status == TSTOP_OK && first < total; first += PIECE) {
        size_t count = tstop_size_min(PIECE, total - first);
        status = tstop_view_read(view, selection->tensor, &selection->slice, first, count, piece.data, err);
        for (size_t i = 0; status == TSTOP_OK && i < count; i++)
            *out += tstop_intervals_hold(selection->highlight, tstop_tensor_get(&piece, i));
    }
    tstop_tensor_release(&piece);
    return status;
}
