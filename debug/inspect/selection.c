#include "debug/inspect/selection.h"

#include <string.h>

#include "base/checked.h"
#include "engine/eval/slicing.h"

/* Indexes may be computed, as in [2 * 64:], but from nothing large. */
static const tstop_eval_scope index_scope = {.max_seconds = 1, .max_bytes = 1 << 20};

/* Where the tree stands that gave `culprit`, which is one of the indexes or a part of one. */
static size_t offset_of(const tstop_eval_value *culprit, const tstop_expr *tree,
                        const tstop_eval_value *indexes) {
    for (size_t i = 0; i < tree->count; i++) {
        const tstop_expr *index = tree->items[i];
        if (culprit == &indexes[i]) return index->offset;
        for (size_t part = 0; index->kind == TSTOP_EXPR_SLICE && part < index->count; part++)
            if (culprit == &indexes[i].items[part]) return index->items[part]->offset;
    }
    return 0;
}

static tstop_status apply_indexes(tstop_eval *eval, tstop_arena *arena, tstop_selection *selection) {
    const tstop_expr *tree = NULL;
    tstop_eval_value indexes;
    tstop_slicing slicing;
    TSTOP_TRY(tstop_expr_parse_indexes(selection->indexes, arena, &tree, &eval->at, eval->err));
    TSTOP_TRY(tstop_eval_tree(eval, tree, &indexes));
    tstop_status status =
        tstop_eval_slice(eval, &selection->tensor->type.shape, indexes.items, indexes.count, &slicing);
    eval->at = offset_of(slicing.culprit, tree, indexes.items);
    selection->slice = slicing.slice;
    selection->shape = slicing.shape;
    return status;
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
    const tstop_shape *shape = &out->tensor->type.shape;
    out->slice = tstop_slice_all(shape);
    out->shape = *shape;
    if (!out->indexes[0]) return TSTOP_OK;
    tstop_eval eval = tstop_eval_begin(&index_scope, err);
    tstop_status status = apply_indexes(&eval, arena, out);
    tstop_eval_end(&eval);
    if (status == TSTOP_OK) return TSTOP_OK;
    tstop_error_prefix(err, "cannot slice %s, of shape %s", out->tensor->name,
                       tstop_shape_format(shape).text);
    return tstop_expr_point(text, (size_t)(out->indexes - text) + eval.at, err);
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
