/* Each lane asks for a piece, waits for its turn and writes it, so the job has a request to answer while the
 * last answer travels and reaches the disk. */
#include "server/export/stream.h"

#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/thread.h"
#include "engine/vector/convert.h"
#include "protocol/wire.h"

/* Another client's request waits behind as many pieces as there are lanes. */
enum { LANES = 3, PIECE_BYTES = TSTOP_WIRE_MAX_CHUNK };

typedef struct {
    const tstop_view *view;
    const tstop_selection *selection;
    tstop_dtype dtype; /* in the file, as are the next two */
    size_t element_size, bytes;
    int fd;
    const char *path;

    tstop_monitor lock;      /* guards the rest */
    size_t claimed, written; /* in bytes */
    tstop_error failure;     /* the first; TSTOP_OK until there is one */
} stream;

static tstop_status read_piece(const stream *copy, size_t first, size_t count, void *piece,
                               tstop_error *err) {
    const tstop_selection *selection = copy->selection;
    tstop_dtype stored = selection->tensor->type.dtype;
    if (stored == copy->dtype)
        return tstop_view_read(copy->view, selection->tensor, &selection->slice, first, count, piece, err);
    tstop_tensor read;
    TSTOP_TRY(tstop_tensor_alloc(&(tstop_type){stored, TSTOP_SHAPE((int64_t)count)}, &read, err));
    tstop_status status =
        tstop_view_read(copy->view, selection->tensor, &selection->slice, first, count, read.data, err);
    if (status == TSTOP_OK) tstop_convert(copy->dtype, piece, stored, read.data, count);
    tstop_tensor_release(&read);
    return status;
}

static tstop_status copy_piece_locked(stream *copy, void *piece, tstop_error *err) {
    size_t offset = copy->claimed, length = tstop_size_min(copy->bytes - offset, PIECE_BYTES);
    copy->claimed += length;
    tstop_unlock(&copy->lock);
    tstop_status status =
        read_piece(copy, offset / copy->element_size, length / copy->element_size, piece, err);
    tstop_lock(&copy->lock);
    TSTOP_TRY(status);
    while (copy->written < offset && copy->failure.status == TSTOP_OK)
        (void)tstop_wait(&copy->lock, INFINITY);
    if (copy->failure.status != TSTOP_OK) return TSTOP_OK; /* the lane that failed has said why */
    copy->written += length;
    return tstop_file_write_all(copy->fd, piece, length, copy->path, err);
}

static void *run_lane(void *argument) {
    stream *copy = argument;
    void *piece = malloc(PIECE_BYTES);
    tstop_lock(&copy->lock);
    while (copy->claimed < copy->bytes && copy->failure.status == TSTOP_OK) {
        tstop_error err;
        tstop_status status = piece ? copy_piece_locked(copy, piece, &err) : tstop_fail_no_memory(&err);
        if (status != TSTOP_OK && copy->failure.status == TSTOP_OK) copy->failure = err;
        tstop_notify(&copy->lock);
    }
    tstop_unlock(&copy->lock);
    free(piece);
    return NULL;
}

tstop_status tstop_stream_selection(const tstop_view *view, const tstop_selection *selection,
                                    tstop_dtype dtype, int fd, const char *path, tstop_error *err) {
    size_t size = tstop_dtype_size(dtype);
    stream copy = {.view = view,
                   .selection = selection,
                   .dtype = dtype,
                   .element_size = size,
                   .bytes = size * tstop_slice_count(&selection->slice), /* the caller has checked it */
                   .fd = fd,
                   .path = path};
    TSTOP_TRY(tstop_monitor_init(&copy.lock, err));
    pthread_t helpers[LANES - 1];
    size_t started = 0, wanted = copy.bytes > PIECE_BYTES ? TSTOP_COUNT(helpers) : 0;
    tstop_error ignored; /* with fewer lanes it is only slower */
    while (started < wanted &&
           tstop_thread_start(&helpers[started], "tstop-export", run_lane, &copy, &ignored) == TSTOP_OK)
        started++;
    run_lane(&copy);
    while (started > 0) tstop_thread_join(helpers[--started]);
    tstop_monitor_destroy(&copy.lock);
    if (copy.failure.status != TSTOP_OK) *err = copy.failure;
    return copy.failure.status;
}
