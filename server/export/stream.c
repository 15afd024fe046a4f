/* Each lane asks for a piece, waits for its turn and writes it, so the job has a request to answer while the
 * last answer travels and reaches the disk. */
#include "server/export/stream.h"

#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/thread.h"
#include "protocol/wire.h"

/* Another client's request waits behind as many pieces as there are lanes. */
enum { LANES = 3, PIECE_BYTES = TSTOP_WIRE_MAX_CHUNK };

typedef struct {
    const tstop_view *view;
    const tstop_selection *selection;
    size_t element_size, bytes;
    int fd;
    const char *path;

    tstop_monitor lock;      /* guards the rest */
    size_t claimed, written; /* in bytes */
    tstop_error failure;     /* the first; TSTOP_OK until there is one */
} stream;

static tstop_status copy_piece_locked(stream *copy, void *piece, tstop_error *err) {
    size_t offset = copy->claimed, length = tstop_size_min(copy->bytes - offset, PIECE_BYTES);
    copy->claimed += length;
    tstop_unlock(&copy->lock);
    tstop_status status =
        tstop_view_read(copy->view, copy->selection->tensor, &copy->selection->slice,
                        offset / copy->element_size, length / copy->element_size, piece, err);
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

tstop_status tstop_stream_selection(const tstop_view *view, const tstop_selection *selection, int fd,
                                    const char *path, tstop_error *err) {
    size_t size = tstop_dtype_size(selection->tensor->type.dtype);
    stream copy = {.view = view,
                   .selection = selection,
                   .element_size = size,
                   .bytes = size * tstop_slice_count(&selection->slice), /* no more than its tensor has */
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
