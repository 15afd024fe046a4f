#include "debug/inspect/diff.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "protocol/wire.h"

typedef struct {
    const tstop_view *views[2];
    const tstop_diff_options *options;
    char *chunks[2];
    tstop_diff *diff;
} comparison;

static bool agree(const tstop_diff_options *options, double a, double b) {
    if (!isfinite(a) || !isfinite(b)) return a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= options->absolute + options->relative * fabs(b);
}

static bool is_exact(const tstop_diff_options *options) {
    return options->absolute == 0 && options->relative == 0;
}

static bool extremes_agree(const tstop_diff_options *options, const tstop_summary *a,
                           const tstop_summary *b) {
    return a->nan == b->nan && a->positive_inf == b->positive_inf && a->negative_inf == b->negative_inf &&
           agree(options, a->min, b->min) && agree(options, a->max, b->max);
}

static bool summaries_agree(const tstop_diff_options *options, const tstop_summary *a,
                            const tstop_summary *b) {
    /* Equal elements that were summed in another order give another mean, and a mean near 0 is no scale. */
    const double rounding = 1e-12;
    double scale = fmax(fabs(b->min), fabs(b->max));
    const tstop_diff_options scaled = {.absolute =
                                           options->absolute + (options->relative + rounding) * scale};
    return extremes_agree(options, a, b) && agree(&scaled, a->mean, b->mean) &&
           (!is_exact(options) || (a->zero == b->zero && a->negative == b->negative));
}

static void compare_chunks(const comparison *c, size_t first, size_t count, tstop_difference *out) {
    tstop_dtype dtype = out->tensors[0]->type.dtype;
    size_t size = tstop_dtype_size(dtype);
    if (memcmp(c->chunks[0], c->chunks[1], count * size) == 0) return;
    const tstop_tensor sides[] = {{.type.dtype = dtype, .data = c->chunks[0]},
                                  {.type.dtype = dtype, .data = c->chunks[1]}};
    /* A double cannot tell all integers apart. */
    bool bits_decide = !tstop_dtype_is_float(dtype) && is_exact(c->options);
    for (size_t i = 0; i < count; i++) {
        double a = tstop_tensor_get(&sides[0], i), b = tstop_tensor_get(&sides[1], i);
        if (bits_decide ? memcmp(c->chunks[0] + i * size, c->chunks[1] + i * size, size) == 0
                        : agree(c->options, a, b))
            continue;
        if (out->count++ == 0) {
            out->position = first + i;
            out->values[0] = a;
            out->values[1] = b;
        }
        if (isfinite(a) && isfinite(b)) out->largest = fmax(out->largest, fabs(a - b));
    }
}

static tstop_status compare_values(const comparison *c, tstop_difference *out, tstop_error *err) {
    const tstop_type *type = &out->tensors[0]->type;
    tstop_slice all = tstop_slice_all(&type->shape);
    for (size_t total = tstop_shape_count(&type->shape), done = 0, count; done < total; done += count) {
        count = tstop_size_min(TSTOP_WIRE_MAX_CHUNK / tstop_dtype_size(type->dtype), total - done);
        for (int side = 0; side < 2; side++)
            TSTOP_TRY(
                tstop_view_read(c->views[side], out->tensors[side], &all, done, count, c->chunks[side], err));
        compare_chunks(c, done, count, out);
    }
    return TSTOP_OK;
}

static tstop_status judge(const comparison *c, tstop_difference *pair, bool *differs, tstop_error *err) {
    const tstop_view_tensor *a = pair->tensors[0], *b = pair->tensors[1];
    *differs = true;
    pair->kind = TSTOP_DIFFERS_IN_TYPE;
    if (a->type.dtype != b->type.dtype || !tstop_shape_equal(&a->type.shape, &b->type.shape)) return TSTOP_OK;
    bool is_list_full = c->diff->listed_count == c->options->most_listed;
    if (is_list_full && is_exact(c->options) && !extremes_agree(c->options, &a->summary, &b->summary))
        return TSTOP_OK;
    pair->kind = TSTOP_DIFFERS_IN_VALUES;
    tstop_status status = compare_values(c, pair, err);
    *differs = pair->count > 0;
    if (status != TSTOP_UNAVAILABLE) return status;
    c->diff->by_summary++;
    pair->kind = TSTOP_DIFFERS_IN_SUMMARY;
    *differs = !summaries_agree(c->options, &a->summary, &b->summary);
    return TSTOP_OK;
}

static tstop_status visit(const comparison *c, int side, const tstop_view_tensor *tensor, tstop_error *err) {
    tstop_diff *diff = c->diff;
    bool is_chosen, differs;
    TSTOP_TRY(tstop_pattern_match(c->options->node_names, tensor->node->name, &is_chosen, err));
    if (!is_chosen) return TSTOP_OK;
    size_t position;
    if (!tstop_names_get(&c->views[!side]->by_name, tensor->name, &position)) {
        if (diff->unmatched[side]++ == 0) diff->first_unmatched[side] = tensor->name;
        return TSTOP_OK;
    }
    if (side == 1) return TSTOP_OK; /* the pair was met from the other side */
    tstop_difference pair = {.tensors = {tensor, &c->views[1]->tensors[position]}};
    TSTOP_TRY(judge(c, &pair, &differs, err));
    diff->compared++;
    diff->differing += differs;
    if (differs && diff->listed_count < c->options->most_listed) diff->listed[diff->listed_count++] = pair;
    return TSTOP_OK;
}

tstop_status tstop_diff_views(const tstop_view *first, const tstop_view *second,
                              const tstop_diff_options *options, tstop_arena *arena, tstop_diff *out,
                              tstop_error *err) {
    *out = (tstop_diff){.listed = tstop_arena_new(arena, tstop_difference,
                                                  tstop_size_min(options->most_listed, first->tensor_count))};
    comparison c = {{first, second}, options, .diff = out};
    for (int side = 0; side < 2; side++) c.chunks[side] = tstop_arena_new(arena, char, TSTOP_WIRE_MAX_CHUNK);
    if (!out->listed || !c.chunks[0] || !c.chunks[1]) return tstop_fail_no_memory(err);
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < c.views[side]->tensor_count; i++)
            TSTOP_TRY(visit(&c, side, &c.views[side]->tensors[i], err));
    return TSTOP_OK;
}

void tstop_difference_index(const tstop_difference *difference, int64_t index[static TSTOP_MAX_RANK]) {
    const tstop_shape *shape = &difference->tensors[0]->type.shape;
    size_t rest = difference->position;
    for (int axis = shape->rank; axis-- > 0; rest /= (size_t)shape->dims[axis])
        index[axis] = (int64_t)(rest % (size_t)shape->dims[axis]);
}
