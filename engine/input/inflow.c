#include "engine/input/inflow.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/input/tfrecord_frame.h"
#include "engine/random.h"

enum {
    PACKED_BYTES = 64 * 1024,
    SAMPLE = 4096, /* of a file's start, to tell its compression */
};

static tstop_status take(tstop_inflow *in, void *out, size_t room, size_t *got, tstop_error *err) {
    if (room > in->size - in->taken) room = (size_t)(in->size - in->taken);
    TSTOP_TRY(tstop_file_read_at(in->fd, in->start + in->taken, room, out, got, err));
    if (*got == 0 && room > 0)
        return tstop_fail(err, TSTOP_CORRUPT, "the file became shorter while it was being read");
    in->taken += *got;
    return TSTOP_OK;
}

static tstop_status take_plain(tstop_inflow *in, uint8_t *out, size_t room, tstop_error *err) {
    size_t got = 0;
    TSTOP_TRY(take(in, out, room, &got, err));
    in->given += got;
    in->has_ended = in->taken == in->size;
    return TSTOP_OK;
}

static tstop_status take_inflated(tstop_inflow *in, uint8_t *out, size_t room, tstop_error *err) {
    z_stream *z = &in->inflater;
    if (z->avail_in == 0) {
        size_t got = 0;
        TSTOP_TRY(take(in, in->packed, PACKED_BYTES, &got, err));
        z->next_in = in->packed;
        z->avail_in = (uInt)got;
    }
    if (in->is_between_members) {
        /* Tapes and some archivers pad a file with zeros, which gzip passes over. */
        for (; z->avail_in > 0 && *z->next_in == 0; z->avail_in--) z->next_in++;
        in->has_ended = z->avail_in == 0 && in->taken == in->size;
        if (z->avail_in == 0) return TSTOP_OK;
        (void)inflateReset(z); /* it fails only for a stream that was never initialised */
    }
    z->next_out = out;
    z->avail_out = (uInt)room;
    int code = inflate(z, Z_NO_FLUSH);
    in->given += room - z->avail_out;
    in->is_between_members = code == Z_STREAM_END;
    if (code == Z_OK || code == Z_STREAM_END) return TSTOP_OK;
    if (code == Z_MEM_ERROR) return tstop_fail_no_memory(err);
    if (code == Z_BUF_ERROR)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "the compressed data is cut off after %" PRIu64 " bytes. Fetch the file again",
                          in->given);
    return tstop_fail(err, TSTOP_CORRUPT,
                      "the compressed data is damaged within its first %" PRIu64
                      " bytes (%s). Fetch the file again",
                      in->given, z->msg ? z->msg : "it needs a dictionary");
}

size_t tstop_inflow_give(tstop_inflow *in, uint8_t *out, size_t room) {
    size_t done = 0;
    for (uint64_t first = in->given; done < room && tstop_inflow_goes_on(in);
         done = (size_t)(in->given - first))
        in->failure.status =
            (in->coding ? take_inflated : take_plain)(in, out + done, room - done, &in->failure);
    return done;
}

void tstop_inflow_mark(tstop_inflow *in, tstop_landmarks *landmarks) {
    if (!in->coding || in->is_between_members || !tstop_inflow_goes_on(in)) return;
    tstop_landmark_place place = {in->identity, in->given, in->taken - in->inflater.avail_in};
    tstop_landmarks_offer(landmarks, place, &in->inflater);
}

void tstop_inflow_start(tstop_inflow *in, tstop_landmark_place place, z_stream *saved) {
    in->taken = place.taken;
    in->given = place.offset;
    in->has_ended = in->is_between_members = false;
    in->failure.status = TSTOP_OK;
    if (!in->coding) return;
    (void)inflateEnd(&in->inflater); /* it accepts a zeroed one */
    in->inflater = (z_stream){0};
    if (!in->packed) in->packed = malloc(PACKED_BYTES);
    if (!in->packed ||
        (saved ? inflateCopy(&in->inflater, saved) : inflateInit2(&in->inflater, in->coding)) != Z_OK)
        (void)tstop_fail_no_memory(&in->failure);
    in->inflater.avail_in = 0;
}

/* Text such as "x^2,y" starts as a zlib stream does, so the sample must inflate too. */
static bool is_zlib(uint8_t *sample, size_t length) {
    if (length < 2 || (sample[0] & 0x8F) != Z_DEFLATED || (sample[0] << 8 | sample[1]) % 31 != 0)
        return false;
    if (sample[0] == 0x78 && (sample[1] == 0x01 || sample[1] == 0x9C || sample[1] == 0xDA)) return true;
    z_stream z = {.next_in = sample, .avail_in = (uInt)length};
    int code = inflateInit(&z);
    if (code != Z_OK) return false;
    for (uint8_t scratch[SAMPLE]; code == Z_OK; code = inflate(&z, Z_NO_FLUSH)) {
        z.next_out = scratch;
        z.avail_out = sizeof scratch;
    }
    (void)inflateEnd(&z);
    return code == Z_STREAM_END || (code == Z_BUF_ERROR && length == SAMPLE);
}

tstop_status tstop_inflow_detect(tstop_inflow *in, tstop_error *err) {
    uint8_t sample[SAMPLE];
    size_t length = 0;
    TSTOP_TRY(take(in, sample, sizeof sample, &length, err));
    /* A plain TFRecord file starts with a length, which can look like either. */
    if (length >= TSTOP_FRAME_HEADER && tstop_frame_header_is_sound(sample)) return TSTOP_OK;
    if (length >= 3 && memcmp(sample, "\x1F\x8B\x08", 3) == 0)
        in->coding = TSTOP_CODING_GZIP;
    else if (is_zlib(sample, length))
        in->coding = TSTOP_CODING_ZLIB;
    return TSTOP_OK;
}

tstop_status tstop_inflow_open(tstop_inflow *in, const char *path, tstop_error *err) {
    in->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would wait for its writer */
    struct stat info;
    if (in->fd < 0 || fstat(in->fd, &info) != 0) {
        tstop_error_set_errno(err, errno, "cannot open the data file %s", path);
        return tstop_file_suggest(path, err);
    }
    if (S_ISDIR(info.st_mode))
        return tstop_fail(err, TSTOP_INVALID, "%s is not a file but a folder. Name the data file itself",
                          path);
    if (!S_ISREG(info.st_mode))
        return tstop_fail(err, TSTOP_INVALID,
                          "%s is not a file that can be read more than once. Save the data to one", path);
    in->size = (uint64_t)info.st_size;
    const uint64_t facts[] = {info.st_dev, info.st_ino, in->size, (uint64_t)info.st_mtim.tv_sec,
                              (uint64_t)info.st_mtim.tv_nsec};
    for (size_t i = 0; i < TSTOP_COUNT(facts); i++) in->identity = tstop_random_bits(in->identity, facts[i]);
    return TSTOP_OK;
}

void tstop_inflow_release(tstop_inflow *in) {
    if (in->fd >= 0) (void)close(in->fd); /* nothing was written, so nothing can be lost */
    (void)inflateEnd(&in->inflater);
    free(in->packed);
}
