/* x[...] in a formula: an item of a plain list, or NumPy's indexing of a tensor, with at most one array
 * among the indexes. */
#include <inttypes.h>

#include <trainstop/gather.h>

#include "engine/spec/lower.h"

typedef struct {
    tstop_lowering *lowering;
    tstop_operand *x;           /* with the indexes so far applied */
    int axis;                   /* its next */
    bool has_number, has_array; /* among the indexes so far */
} indexing;

/* Leaves `*out` for None. An index that depends on the input makes `x` unknown. */
static tstop_status as_index(indexing *cut, const tstop_expr *tree, tstop_operand index, int64_t *out,
                             tstop_error *err) {
    if (index.kind == TSTOP_OPERAND_UNKNOWN) *cut->x = index;
    if (index.kind == TSTOP_OPERAND_UNKNOWN || index.kind == TSTOP_OPERAND_NONE) return TSTOP_OK;
    if (index.kind != TSTOP_OPERAND_INTEGER || !tstop_is_whole(index.number))
        return tstop_fail_on(cut->lowering, tree, err, TSTOP_INVALID,
                             "an index is a whole number, START:STOP:STEP, ... or None, not %s",
                             tstop_operand_describe(&index).text);
    *out = (int64_t)index.number;
    return TSTOP_OK;
}

static tstop_status read_index(indexing *cut, const tstop_expr *tree, int64_t *out, tstop_error *err) {
    tstop_operand index;
    TSTOP_TRY(tstop_lower(cut->lowering, tree, &index, err));
    return as_index(cut, tree, index, out, err);
}

static tstop_status take_item(indexing *cut, const tstop_expr *tree, tstop_error *err) {
    const tstop_operand list = *cut->x;
    if (list.kind != TSTOP_OPERAND_LIST || tree->count != 2 || tree->items[1]->kind == TSTOP_EXPR_SLICE)
        return tstop_fail_on(
            cut->lowering, tree, err, TSTOP_UNSUPPORTED,
            "only a tensor can be sliced, and this is %s. A list gives one item, as in x.shape[1]",
            tstop_operand_describe(&list).text);
    int64_t index = TSTOP_OMITTED, count = (int64_t)list.count;
    TSTOP_TRY(read_index(cut, tree->items[1], &index, err));
    if (cut->x->kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    if (index == TSTOP_OMITTED)
        return tstop_fail_on(cut->lowering, tree, err, TSTOP_INVALID, "a list has no item None");
    if (index < -count || index >= count)
        return tstop_fail_on(cut->lowering, tree, err, TSTOP_RANGE, "a list of %zu has no item %" PRId64,
                             list.count, index);
    *cut->x = list.items[index < 0 ? index + count : index];
    return TSTOP_OK;
}

static tstop_status apply_range(indexing *cut, const tstop_expr *tree, tstop_error *err) {
    int64_t parts[] = {TSTOP_OMITTED, TSTOP_OMITTED, 1};
    for (size_t i = 0; i < 3; i++) TSTOP_TRY(read_index(cut, tree->items[i], &parts[i], err));
    const tstop_call_site *site = &cut->lowering->site;
    bool takes_all = parts[0] == TSTOP_OMITTED && parts[1] == TSTOP_OMITTED && parts[2] == 1;
    if (!takes_all && cut->x->kind == TSTOP_OPERAND_TENSOR)
        cut->x->tensor = tstop_slice_axis_at(site->g, site->source, cut->x->tensor, cut->axis, parts[0],
                                             parts[1], parts[2]);
    cut->axis++;
    return TSTOP_OK;
}

/* NumPy broadcasts such indexes together, and may move their axes to the front. */
static tstop_status refuse_pair(const indexing *cut, const tstop_expr *tree, tstop_error *err) {
    return tstop_fail_on(cut->lowering, tree, err, TSTOP_UNSUPPORTED,
                         "an array of indexes cannot stand beside a number or another array. Index twice, or "
                         "use take_along_axis");
}

static tstop_status apply_array(indexing *cut, const tstop_expr *tree, const tstop_operand *array,
                                tstop_error *err) {
    if (cut->has_array || cut->has_number) return refuse_pair(cut, tree, err);
    cut->has_array = true;
    const tstop_call_site *site = &cut->lowering->site;
    tstop_value indices = array->tensor;
    if (array->kind == TSTOP_OPERAND_LIST) {
        for (size_t i = 0; i < array->count; i++) {
            if (array->items[i].kind == TSTOP_OPERAND_UNKNOWN) {
                *cut->x = array->items[i];
                return TSTOP_OK;
            }
            if (array->items[i].kind != TSTOP_OPERAND_INTEGER)
                return tstop_fail_on(cut->lowering, tree, err, TSTOP_INVALID,
                                     "a list of indexes holds whole numbers, not %s",
                                     tstop_operand_describe(&array->items[i]).text);
        }
        TSTOP_TRY(tstop_operand_to_tensor(site, array, TSTOP_I64, &indices, err));
    }
    if (tstop_value_type(indices)->dtype == TSTOP_BOOL)
        return tstop_fail_on(
            cut->lowering, tree, err, TSTOP_UNSUPPORTED,
            "a tensor of bool cannot be an index, since the shape would depend on the data. Use where");
    cut->x->tensor = tstop_gather_at(site->g, site->source, cut->x->tensor, indices, cut->axis);
    cut->axis += tstop_value_type(indices)->shape.rank;
    return TSTOP_OK;
}

static tstop_status apply_value(indexing *cut, const tstop_expr *tree, tstop_error *err) {
    tstop_operand value;
    TSTOP_TRY(tstop_lower(cut->lowering, tree, &value, err));
    if (value.kind == TSTOP_OPERAND_TENSOR || value.kind == TSTOP_OPERAND_LIST)
        return apply_array(cut, tree, &value, err);
    int64_t index = TSTOP_OMITTED;
    TSTOP_TRY(as_index(cut, tree, value, &index, err));
    if (cut->x->kind != TSTOP_OPERAND_TENSOR) return TSTOP_OK;
    const tstop_call_site *site = &cut->lowering->site;
    tstop_value *x = &cut->x->tensor;
    if (index == TSTOP_OMITTED) {
        *x = tstop_unsqueeze_at(site->g, site->source, *x, TSTOP_AXES(cut->axis));
        cut->axis++;
        return TSTOP_OK;
    }
    if (cut->has_array) return refuse_pair(cut, tree, err);
    cut->has_number = true;
    int64_t size = tstop_value_type(*x)->shape.dims[cut->axis];
    if (size != TSTOP_ANY && (index < -size || index >= size))
        return tstop_fail_on(cut->lowering, tree, err, TSTOP_RANGE,
                             "index %" PRId64 " is outside an axis whose size is %" PRId64, index, size);
    *x = tstop_slice_axis_at(site->g, site->source, *x, cut->axis, index,
                             index == -1 ? TSTOP_OMITTED : index + 1, 1);
    *x = tstop_squeeze_at(site->g, site->source, *x, TSTOP_AXES(cut->axis));
    return TSTOP_OK;
}

/* Finds how many axes no index names. */
static tstop_status count_free_axes(indexing *cut, const tstop_expr *tree, int *out, tstop_error *err) {
    bool has_ellipsis = false;
    *out = tstop_value_type(cut->x->tensor)->shape.rank;
    for (size_t i = 1; i < tree->count; i++) {
        const tstop_expr *index = tree->items[i];
        if (index->kind == TSTOP_EXPR_ELLIPSIS && has_ellipsis)
            return tstop_fail_on(cut->lowering, index, err, TSTOP_INVALID, "there may be only one ...");
        has_ellipsis |= index->kind == TSTOP_EXPR_ELLIPSIS;
        if (index->kind != TSTOP_EXPR_ELLIPSIS && index->kind != TSTOP_EXPR_NONE && --*out < 0)
            return tstop_fail_on(cut->lowering, index, err, TSTOP_RANGE, "%s has too few axes for this index",
                                 tstop_operand_describe(cut->x).text);
    }
    return TSTOP_OK;
}

tstop_status tstop_lower_subscript(tstop_lowering *lowering, const tstop_expr *tree, tstop_operand *out,
                                   tstop_error *err) {
    indexing cut = {.lowering = lowering, .x = out};
    TSTOP_TRY(tstop_lower(lowering, tree->items[0], out, err));
    if (out->kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    if (out->kind != TSTOP_OPERAND_TENSOR) return take_item(&cut, tree, err);
    int free_axes;
    TSTOP_TRY(count_free_axes(&cut, tree, &free_axes, err));
    for (size_t i = 1; i < tree->count && out->kind == TSTOP_OPERAND_TENSOR; i++) {
        const tstop_expr *index = tree->items[i];
        if (index->kind == TSTOP_EXPR_ELLIPSIS)
            cut.axis += free_axes;
        else
            TSTOP_TRY((index->kind == TSTOP_EXPR_SLICE ? apply_range : apply_value)(&cut, index, err));
        lowering->error_offset = index->offset;
        TSTOP_TRY(tstop_graph_status(lowering->site.g, err));
    }
    return TSTOP_OK;
}
