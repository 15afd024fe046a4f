/* Where a stream's bytes come from: a part of a file, inflated if need be. It knows nothing of buffers, so a
 * thread can run it while the stream's reader works on earlier bytes. Only stream.c uses it. */
#ifndef ENGINE_INPUT_INFLOW_H
#define ENGINE_INPUT_INFLOW_H

#include <stdbool.h>
#include <zlib.h>

#include <trainstop/error.h>

#include "engine/input/landmarks.h"

/* As inflateInit2 takes them, but for the first. */
typedef enum {
    TSTOP_CODING_NONE = 0,
    TSTOP_CODING_DEFLATE = -MAX_WBITS,
    TSTOP_CODING_ZLIB = MAX_WBITS,
    TSTOP_CODING_GZIP = MAX_WBITS + 16,
} tstop_coding;

/* It must not move once it has started. */
typedef struct {
    int fd;
    uint64_t start, size; /* the part of the file */
    uint64_t identity;    /* of that, among landmarks */
    tstop_coding coding;

    uint64_t taken, given; /* bytes from the file, and to the stream */
    z_stream inflater;
    uint8_t *packed; /* for the inflater */
    bool is_between_members, has_ended;
    tstop_error failure; /* what follows the bytes that were given, if its status is not TSTOP_OK */
} tstop_inflow;

/* Takes a zeroed inflow to the whole of a file, not yet started. The caller releases it even after a failure.
 */
TSTOP_MUST_USE tstop_status tstop_inflow_open(tstop_inflow *in, const char *path, tstop_error *err);
/* Sets the coding from the first bytes. */
TSTOP_MUST_USE tstop_status tstop_inflow_detect(tstop_inflow *in, tstop_error *err);
/* Starts anew at `place`: any in a plain file, and else the start, or a landmark with its saved inflater. */
void tstop_inflow_start(tstop_inflow *in, tstop_landmark_place place, z_stream *saved);
void tstop_inflow_release(tstop_inflow *in);

static inline bool tstop_inflow_goes_on(const tstop_inflow *in) {
    return !in->has_ended && in->failure.status == TSTOP_OK;
}
/* Fills the room, unless it ends or fails first. Returns the length. */
size_t tstop_inflow_give(tstop_inflow *in, uint8_t *out, size_t room);
/* Offers the present place. */
void tstop_inflow_mark(tstop_inflow *in, tstop_landmarks *landmarks);

#endif
