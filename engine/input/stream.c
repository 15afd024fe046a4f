#include "engine/input/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/thread.h"
#include "engine/input/inflow.h"
#include "engine/random.h"

enum {
    CHUNK = 64 * 1024,
    AHEAD_BYTES = 1024 * 1024,   /* a few milliseconds of inflating, which are worth a thread */
    GREATEST_COMPRESSION = 1032, /* of deflate */
};

struct tstop_stream {
    tstop_inflow inflow;
    tstop_landmarks *landmarks;

    uint8_t *buffer; /* [0, at) has been passed, and [at, end) is to come */
    size_t at, end, capacity;
    uint64_t buffer_offset;
    uint64_t run_start; /* where the inflow last started */

    /* While the thread runs, it alone has `ahead`, and what changes in the inflow. */
    bool is_running_ahead;
    pthread_t thread;
    uint8_t *ahead;
    size_t ahead_length;
};

static void *run_ahead(void *state) {
    tstop_stream *s = state;
    s->ahead_length = tstop_inflow_give(&s->inflow, s->ahead, AHEAD_BYTES);
    return NULL;
}

/* Only for a reader that has shown that it goes on. Without memory or a thread, it does the inflating itself.
 */
static void start_ahead(tstop_stream *s) {
    if (!s->landmarks->inflates_ahead || !s->inflow.coding || !tstop_inflow_goes_on(&s->inflow) ||
        s->inflow.given - s->run_start < AHEAD_BYTES)
        return;
    if (!s->ahead) s->ahead = malloc(AHEAD_BYTES);
    tstop_error ignored;
    s->is_running_ahead =
        s->ahead && tstop_thread_start(&s->thread, "tstop-inflate", run_ahead, s, &ignored) == TSTOP_OK;
}

static void join_ahead(tstop_stream *s) {
    if (s->is_running_ahead) tstop_thread_join(s->thread);
    s->is_running_ahead = false;
}

static tstop_status take_more(tstop_stream *s, tstop_error *err) {
    TSTOP_TRY(
        tstop_reserve(s->buffer, s->capacity, s->end + (s->is_running_ahead ? AHEAD_BYTES : CHUNK), err));
    if (s->is_running_ahead) {
        join_ahead(s);
        memcpy(s->buffer + s->end, s->ahead, s->ahead_length);
        s->end += s->ahead_length;
    } else if (s->inflow.failure.status == TSTOP_OK) {
        s->end += tstop_inflow_give(&s->inflow, s->buffer + s->end, CHUNK);
    } else {
        *err = s->inflow.failure;
        return tstop_error_status(err);
    }
    if (s->landmarks) {
        tstop_inflow_mark(&s->inflow, s->landmarks);
        start_ahead(s);
    }
    return TSTOP_OK;
}

static void drop_passed(tstop_stream *s) {
    memmove(s->buffer, s->buffer + s->at, s->end - s->at);
    s->buffer_offset += s->at;
    s->end -= s->at;
    s->at = 0;
}

tstop_status tstop_stream_peek(tstop_stream *s, size_t wanted, tstop_bytes *out, tstop_error *err) {
    while (s->end - s->at < wanted && (s->is_running_ahead || !s->inflow.has_ended)) {
        if (s->at > 0) drop_passed(s);
        TSTOP_TRY(take_more(s, err));
    }
    *out = (tstop_bytes){s->buffer + s->at, s->end - s->at};
    return TSTOP_OK;
}

void tstop_stream_advance(tstop_stream *s, size_t length) {
    s->at += length;
}

static tstop_status cut_off(uint64_t size, uint64_t needed, tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT,
                      "the file is cut off: its data ends after %" PRIu64 " of %" PRIu64
                      " bytes. Fetch it again",
                      size, needed);
}

/* Copies the bytes too, unless `out` is NULL. */
static tstop_status pass(tstop_stream *s, uint8_t *out, uint64_t length, tstop_error *err) {
    for (uint64_t done = 0; done < length;) {
        tstop_bytes next;
        TSTOP_TRY(tstop_stream_peek(s, 1, &next, err));
        if (next.length == 0)
            return cut_off(tstop_stream_offset(s), tstop_stream_offset(s) + length - done, err);
        if (next.length > length - done) next.length = (size_t)(length - done);
        if (out) memcpy(out + done, next.data, next.length);
        s->at += next.length;
        done += next.length;
    }
    return TSTOP_OK;
}

tstop_status tstop_stream_read(tstop_stream *s, void *out, size_t length, tstop_error *err) {
    return pass(s, out, length, err);
}

static void restart(tstop_stream *s, tstop_landmark_place place, z_stream *saved) {
    join_ahead(s);
    tstop_inflow_start(&s->inflow, place, saved);
    s->buffer_offset = s->run_start = place.offset;
    s->at = s->end = 0;
}

tstop_status tstop_stream_seek(tstop_stream *s, uint64_t offset, tstop_error *err) {
    if (offset >= s->buffer_offset && offset - s->buffer_offset <= s->end) {
        s->at = (size_t)(offset - s->buffer_offset);
        return TSTOP_OK;
    }
    if (!s->inflow.coding) {
        if (offset > s->inflow.size) return cut_off(s->inflow.size, offset, err);
        restart(s, (tstop_landmark_place){.offset = offset, .taken = offset}, NULL);
        return TSTOP_OK;
    }
    tstop_landmark_place place = {0};
    z_stream *saved =
        s->landmarks ? tstop_landmarks_find(s->landmarks, s->inflow.identity, offset, &place) : NULL;
    if (offset < s->buffer_offset || place.offset > s->buffer_offset + s->end) restart(s, place, saved);
    return pass(s, NULL, offset - tstop_stream_offset(s), err);
}

static tstop_status open_file(const char *path, tstop_stream **out, tstop_error *err) {
    *out = calloc(1, sizeof **out);
    return *out ? tstop_inflow_open(&(*out)->inflow, path, err) : tstop_fail_no_memory(err);
}

static tstop_status finish_opening(tstop_status status, tstop_stream **out, tstop_error *err) {
    tstop_stream *s = *out;
    if (status == TSTOP_OK) status = tstop_reserve(s->buffer, s->capacity, CHUNK, err);
    if (status == TSTOP_OK) {
        restart(s, (tstop_landmark_place){0}, NULL);
    } else {
        tstop_stream_close(s);
        *out = NULL;
    }
    return status;
}

tstop_status tstop_stream_open(const char *path, tstop_stream **out, tstop_error *err) {
    tstop_status status = open_file(path, out, err);
    if (status == TSTOP_OK)
        status = tstop_context(err, tstop_inflow_detect(&(*out)->inflow, err), "%s", path);
    return finish_opening(status, out, err);
}

static tstop_status narrow_to(tstop_inflow *in, uint64_t start, uint64_t length, bool is_deflated,
                              tstop_error *err) {
    if (start > in->size || length > in->size - start) return cut_off(in->size, start + length, err);
    in->identity = tstop_random_bits(in->identity, start);
    in->start = start;
    in->size = length;
    in->coding = is_deflated ? TSTOP_CODING_DEFLATE : TSTOP_CODING_NONE;
    return TSTOP_OK;
}

tstop_status tstop_stream_open_part(const char *path, uint64_t start, uint64_t length, bool is_deflated,
                                    tstop_stream **out, tstop_error *err) {
    tstop_status status = open_file(path, out, err);
    if (status == TSTOP_OK)
        status = tstop_context(err, narrow_to(&(*out)->inflow, start, length, is_deflated, err), "%s", path);
    return finish_opening(status, out, err);
}

void tstop_stream_close(tstop_stream *s) {
    if (!s) return;
    join_ahead(s);
    tstop_inflow_release(&s->inflow);
    free(s->ahead);
    free(s->buffer);
    free(s);
}

void tstop_stream_use_landmarks(tstop_stream *s, tstop_landmarks *landmarks) {
    s->landmarks = landmarks;
}

bool tstop_stream_is_compressed(const tstop_stream *s) {
    return s->inflow.coding != TSTOP_CODING_NONE;
}

uint64_t tstop_stream_stored_size(const tstop_stream *s) {
    return s->inflow.size;
}

uint64_t tstop_stream_size_bound(const tstop_stream *s) {
    if (s->inflow.coding == TSTOP_CODING_NONE) return s->inflow.size;
    return s->inflow.size > UINT64_MAX / GREATEST_COMPRESSION ? UINT64_MAX
                                                              : s->inflow.size * GREATEST_COMPRESSION;
}

uint64_t tstop_stream_offset(const tstop_stream *s) {
    return s->buffer_offset + s->at;
}
