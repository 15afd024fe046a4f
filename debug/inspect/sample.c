#include "debug/inspect/sample.h"

#include <inttypes.h>
#include <string.h>

/* A PyTorch script may compute its batch within the step, and the run then names computed tensors as its
 * feeds. */
static bool is_fed(const tstop_view *view, const tstop_view_tensor *tensor) {
    const Tstop__Run *run = view->stop->run;
    for (size_t i = 0; i < run->n_feeds && i < TSTOP_SAMPLE_FEATURES; i++)
        if (tensor->node->role == TSTOP__ROLE__ROLE_COMPUTED && strcmp(run->feeds[i], tensor->name) == 0)
            return true;
    return tensor->node->role == TSTOP__ROLE__ROLE_FEED;
}

static bool has_rows(const tstop_view *view, const tstop_view_tensor *tensor) {
    return tensor->type.shape.rank > 0 && is_fed(view, tensor);
}

/* The job's own count, or else that of the first feed which is known to have a row for each sample. */
static int64_t count_rows(const tstop_view *view) {
    if (view->stop->origins && view->stop->origins->n_record > 0)
        return (int64_t)view->stop->origins->n_record;
    int64_t rows = 0;
    for (const tstop_view_tensor *tensor = view->tensors; tensor < view->tensors + view->tensor_count;
         tensor++) {
        if (!has_rows(view, tensor)) continue;
        if (tensor->node->per_sample) return tensor->type.shape.dims[0];
        if (rows == 0) rows = tensor->type.shape.dims[0];
    }
    return rows;
}

/* A sequence keeps its start, which can be read. An image keeps its outline, so its long axes thin in turn.
 */
static void thin(tstop_slice *slice) {
    if (slice->rank == 2 && slice->axes[1].count > TSTOP_SAMPLE_ELEMENTS)
        slice->axes[1].count = TSTOP_SAMPLE_ELEMENTS;
    while (tstop_slice_count(slice) > TSTOP_SAMPLE_ELEMENTS) {
        tstop_range *longest = &slice->axes[1];
        for (int axis = 2; axis < slice->rank; axis++)
            if (slice->axes[axis].count > longest->count) longest = &slice->axes[axis];
        longest->step *= 2;
        longest->count = (longest->count + 1) / 2;
    }
}

static tstop_status read_feature(const tstop_view *view, const tstop_view_tensor *feed, int64_t row,
                                 tstop_arena *arena, tstop_sample_feature *out, tstop_error *err) {
    tstop_slice slice = tstop_slice_all(&feed->type.shape);
    slice.axes[0] = (tstop_range){.start = row, .step = 1, .count = 1};
    *out = (tstop_sample_feature){.feed = feed, .shown.type.dtype = feed->type.dtype};
    TSTOP_TRY(tstop_view_summarize(view, feed, &slice, &out->summary, err));
    thin(&slice);
    out->shape.rank = out->steps.rank = out->shown.type.shape.rank = slice.rank - 1;
    for (int axis = 1; axis < slice.rank; axis++) {
        out->shape.dims[axis - 1] = feed->type.shape.dims[axis];
        out->steps.dims[axis - 1] = slice.axes[axis].step;
        out->shown.type.shape.dims[axis - 1] = slice.axes[axis].count;
    }
    size_t count = tstop_slice_count(&slice);
    if (count == 0) return TSTOP_OK;
    out->shown.data = tstop_arena_new(arena, char, count *tstop_dtype_size(feed->type.dtype));
    if (!out->shown.data) return tstop_fail_no_memory(err);
    return tstop_view_read(view, feed, &slice, 0, count, out->shown.data, err);
}

tstop_status tstop_sample_read(const tstop_view *view, int64_t row, tstop_arena *arena, tstop_sample *out,
                               tstop_error *err) {
    out->rows = count_rows(view);
    out->feature_count = 0;
    if (out->rows == 0)
        return tstop_fail(err, TSTOP_NOT_FOUND, "this stop has no batch: none of its feeds has rows");
    if (row < 0 || row >= out->rows)
        return tstop_fail(err, TSTOP_RANGE, "there is no row %" PRId64 ": the batch has rows 0 to %" PRId64,
                          row, out->rows - 1);
    for (size_t i = 0; i < view->tensor_count && out->feature_count < TSTOP_SAMPLE_FEATURES; i++) {
        const tstop_view_tensor *feed = &view->tensors[i];
        if (has_rows(view, feed) && feed->type.shape.dims[0] == out->rows)
            TSTOP_TRY(read_feature(view, feed, row, arena, &out->features[out->feature_count++], err));
    }
    return TSTOP_OK;
}
