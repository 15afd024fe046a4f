#include "engine/input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/input/tfrecord_frame.h"
#include "engine/random.h"

enum {
    CHUNK = 64 * 1024,
    SAMPLE = 4096,               /* of a file's start, to tell its compression */
    GREATEST_COMPRESSION = 1032, /* of deflate */
};

/* As inflateInit2 takes them, but for STORED. */
typedef enum { STORED = 0, RAW_DEFLATE = -MAX_WBITS, ZLIB = MAX_WBITS, GZIP = MAX_WBITS + 16 } coding;

struct tstop_stream {
    int fd;
    uint64_t start, size; /* the part of the file */
    uint64_t taken;       /* how much of that has been read */

    coding coding;
    z_stream inflater;
    uint8_t *packed; /* CHUNK bytes for the inflater, which is initialised if this is not NULL */
    bool is_between_members;
    tstop_landmarks *landmarks;
    uint64_t identity; /* among them */

    uint8_t *buffer; /* [0, at) has been passed, and [at, end) is to come */
    size_t at, end, capacity;
    uint64_t buffer_offset;
    bool has_ended;
    tstop_error failure; /* what lies after `end`, if its status is not TSTOP_OK */
};

static tstop_status take(tstop_stream *s, void *out, size_t room, size_t *got, tstop_error *err) {
    if (room > s->size - s->taken) room = (size_t)(s->size - s->taken);
    ssize_t length;
    do length = pread(s->fd, out, room, (off_t)(s->start + s->taken));
    while (length < 0 && errno == EINTR);
    if (length < 0) return tstop_fail_errno(err, errno, "cannot read the file");
    if (length == 0 && room > 0)
        return tstop_fail(err, TSTOP_CORRUPT, "the file became shorter while it was being read");
    *got = (size_t)length;
    s->taken += *got;
    return TSTOP_OK;
}

static tstop_status take_plain(tstop_stream *s, size_t room, tstop_error *err) {
    size_t got = 0;
    TSTOP_TRY(take(s, s->buffer + s->end, room, &got, err));
    s->end += got;
    s->has_ended = s->taken == s->size;
    return TSTOP_OK;
}

static tstop_status take_inflated(tstop_stream *s, size_t room, tstop_error *err) {
    z_stream *z = &s->inflater;
    if (z->avail_in == 0) {
        size_t got = 0;
        TSTOP_TRY(take(s, s->packed, CHUNK, &got, err));
        z->next_in = s->packed;
        z->avail_in = (uInt)got;
    }
    if (s->is_between_members) {
        /* Tapes and some archivers pad a file with zeros, which gzip passes over. */
        for (; z->avail_in > 0 && *z->next_in == 0; z->avail_in--) z->next_in++;
        s->has_ended = z->avail_in == 0 && s->taken == s->size;
        if (z->avail_in == 0) return TSTOP_OK;
        (void)inflateReset(z); /* it fails only for a stream that was never initialised */
    }
    z->next_out = s->buffer + s->end;
    z->avail_out = (uInt)room;
    int code = inflate(z, Z_NO_FLUSH);
    s->end += room - z->avail_out;
    s->is_between_members = code == Z_STREAM_END;
    if (code == Z_OK && s->landmarks)
        tstop_landmarks_offer(
            s->landmarks,
            (tstop_landmark_place){s->identity, s->buffer_offset + s->end, s->taken - z->avail_in}, z);
    if (code == Z_OK || code == Z_STREAM_END) return TSTOP_OK;
    if (code == Z_MEM_ERROR) return tstop_fail_no_memory(err);
    if (code == Z_BUF_ERROR)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "the compressed data is cut off after %" PRIu64 " bytes. Fetch the file again",
                          s->buffer_offset + s->end);
    return tstop_fail(err, TSTOP_CORRUPT,
                      "the compressed data is damaged within its first %" PRIu64
                      " bytes (%s). Fetch the file again",
                      s->buffer_offset + s->end, z->msg ? z->msg : "it needs a dictionary");
}

static void drop_passed(tstop_stream *s) {
    memmove(s->buffer, s->buffer + s->at, s->end - s->at);
    s->buffer_offset += s->at;
    s->end -= s->at;
    s->at = 0;
}

static tstop_status fill(tstop_stream *s, size_t wanted, tstop_error *err) {
    if (s->at > 0) drop_passed(s);
    while (s->end < wanted && !s->has_ended) {
        if (s->failure.status != TSTOP_OK) {
            *err = s->failure;
            return tstop_error_status(err);
        }
        if (s->capacity - s->end < CHUNK / 2)
            TSTOP_TRY(tstop_reserve(s->buffer, s->capacity, s->end + CHUNK, err));
        size_t room = tstop_size_min(s->capacity - s->end, CHUNK);
        tstop_status status = (s->coding == STORED ? take_plain : take_inflated)(s, room, &s->failure);
        s->failure.status = status;
    }
    return TSTOP_OK;
}

tstop_status tstop_stream_peek(tstop_stream *s, size_t wanted, tstop_bytes *out, tstop_error *err) {
    if (s->end - s->at < wanted && !s->has_ended) TSTOP_TRY(fill(s, wanted, err));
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

static void restart_at(tstop_stream *s, uint64_t offset) {
    s->taken = s->buffer_offset = offset;
    s->at = s->end = 0;
    s->has_ended = s->is_between_members = false;
    s->failure.status = TSTOP_OK;
}

static tstop_status approach(tstop_stream *s, uint64_t offset, tstop_error *err) {
    tstop_landmark_place place = {0};
    z_stream *saved = s->landmarks ? tstop_landmarks_find(s->landmarks, s->identity, offset, &place) : NULL;
    if (offset >= s->buffer_offset && place.offset <= s->buffer_offset + s->end) return TSTOP_OK;
    restart_at(s, place.offset);
    s->taken = place.taken;
    (void)inflateEnd(&s->inflater);
    s->inflater = (z_stream){0};
    if ((saved ? inflateCopy(&s->inflater, saved) : inflateInit2(&s->inflater, s->coding)) != Z_OK) {
        (void)tstop_fail_no_memory(&s->failure);
        return tstop_fail_no_memory(err);
    }
    s->inflater.avail_in = 0;
    return TSTOP_OK;
}

tstop_status tstop_stream_seek(tstop_stream *s, uint64_t offset, tstop_error *err) {
    if (offset >= s->buffer_offset && offset - s->buffer_offset <= s->end) {
        s->at = (size_t)(offset - s->buffer_offset);
        return TSTOP_OK;
    }
    if (s->coding == STORED) {
        if (offset > s->size) return cut_off(s->size, offset, err);
        restart_at(s, offset);
        return TSTOP_OK;
    }
    TSTOP_TRY(approach(s, offset, err));
    return pass(s, NULL, offset - tstop_stream_offset(s), err);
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

static tstop_status detect(tstop_stream *s, tstop_error *err) {
    uint8_t sample[SAMPLE];
    size_t length = 0;
    TSTOP_TRY(take(s, sample, sizeof sample, &length, err));
    s->taken = 0;
    /* A plain TFRecord file starts with a length, which can look like either. */
    if (length >= TSTOP_FRAME_HEADER && tstop_frame_header_is_sound(sample)) return TSTOP_OK;
    if (length >= 3 && memcmp(sample, "\x1F\x8B\x08", 3) == 0)
        s->coding = GZIP;
    else if (is_zlib(sample, length))
        s->coding = ZLIB;
    return TSTOP_OK;
}

static tstop_status start_buffers(tstop_stream *s, tstop_error *err) {
    TSTOP_TRY(tstop_reserve(s->buffer, s->capacity, CHUNK, err));
    if (s->coding == STORED) return TSTOP_OK;
    uint8_t *packed = malloc(CHUNK);
    if (!packed || inflateInit2(&s->inflater, s->coding) != Z_OK) {
        free(packed);
        return tstop_fail_no_memory(err);
    }
    s->packed = packed;
    return TSTOP_OK;
}

static tstop_status open_file(const char *path, tstop_stream **out, tstop_error *err) {
    tstop_stream *s = *out = calloc(1, sizeof *s);
    if (!s) return tstop_fail_no_memory(err);
    s->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would wait for its writer */
    struct stat info;
    if (s->fd < 0 || fstat(s->fd, &info) != 0) {
        tstop_error_set_errno(err, errno, "cannot open the data file %s", path);
        return tstop_file_suggest(path, err);
    }
    if (S_ISDIR(info.st_mode))
        return tstop_fail(err, TSTOP_INVALID, "%s is not a file but a folder. Name the data file itself",
                          path);
    if (!S_ISREG(info.st_mode))
        return tstop_fail(err, TSTOP_INVALID,
                          "%s is not a file that can be read more than once. Save the data to one", path);
    s->size = (uint64_t)info.st_size;
    const uint64_t facts[] = {info.st_dev, info.st_ino, s->size, (uint64_t)info.st_mtim.tv_sec,
                              (uint64_t)info.st_mtim.tv_nsec};
    for (size_t i = 0; i < TSTOP_COUNT(facts); i++) s->identity = tstop_random_bits(s->identity, facts[i]);
    return TSTOP_OK;
}

static tstop_status finish_opening(tstop_status status, tstop_stream **out, tstop_error *err) {
    if (status == TSTOP_OK) status = start_buffers(*out, err);
    if (status != TSTOP_OK) {
        tstop_stream_close(*out);
        *out = NULL;
    }
    return status;
}

tstop_status tstop_stream_open(const char *path, tstop_stream **out, tstop_error *err) {
    tstop_status status = open_file(path, out, err);
    if (status == TSTOP_OK) status = tstop_context(err, detect(*out, err), "%s", path);
    return finish_opening(status, out, err);
}

tstop_status tstop_stream_open_part(const char *path, uint64_t start, uint64_t length, bool is_deflated,
                                    tstop_stream **out, tstop_error *err) {
    tstop_status status = open_file(path, out, err);
    tstop_stream *s = *out;
    if (status == TSTOP_OK && (start > s->size || length > s->size - start))
        status = tstop_context(err, cut_off(s->size, start + length, err), "%s", path);
    if (status == TSTOP_OK) {
        s->identity = tstop_random_bits(s->identity, start);
        s->start = start;
        s->size = length;
        s->coding = is_deflated ? RAW_DEFLATE : STORED;
    }
    return finish_opening(status, out, err);
}

void tstop_stream_close(tstop_stream *s) {
    if (!s) return;
    if (s->fd >= 0) (void)close(s->fd); /* nothing was written, so nothing can be lost */
    if (s->packed) (void)inflateEnd(&s->inflater);
    free(s->packed);
    free(s->buffer);
    free(s);
}

void tstop_stream_use_landmarks(tstop_stream *s, tstop_landmarks *landmarks) {
    s->landmarks = landmarks;
}

bool tstop_stream_is_compressed(const tstop_stream *s) {
    return s->coding != STORED;
}

uint64_t tstop_stream_stored_size(const tstop_stream *s) {
    return s->size;
}

uint64_t tstop_stream_size_bound(const tstop_stream *s) {
    if (s->coding == STORED) return s->size;
    return s->size > UINT64_MAX / GREATEST_COMPRESSION ? UINT64_MAX : s->size * GREATEST_COMPRESSION;
}

uint64_t tstop_stream_offset(const tstop_stream *s) {
    return s->buffer_offset + s->at;
}
