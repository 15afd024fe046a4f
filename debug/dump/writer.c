#include "debug/dump/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <trainstop/version.h>

#include "base/checked.h"
#include "base/file.h"
#include "debug/dump/format.h"
#include "debug/dump/order.h"
#include "debug/trace/convert.h"

enum {
    TENSORS_PER_RECORD = 1024,
    SPARE_DISK_BYTES = 256 << 20, /* or a twentieth of a smaller disk, left for checkpoints and logs */
};

typedef struct {
    const tstop_view *view;
    const tstop_dump_options *options;
    const tstop_bundle_contents *bundle; /* NULL for a dump */
    tstop_bundle_seal seal;
    const char *path;
    tstop_arena arena;
    tstop_text scratch;
    char *chunk;
    tstop_quota_share *share; /* NULL for a bundle */
    int fd;
    uint64_t size, table;     /* of the file so far, and where its table starts */
    uint64_t room;            /* the size that the disk allows */
    uint64_t remaining;       /* bytes of values */
    bool is_gone;             /* the view no longer gives values */
    tstop_error view_failure; /* why not */
    tstop_error disk;         /* the latest trouble with it, or TSTOP_OK */
} writer;

static uint64_t measure_room(int fd) {
    uint64_t room = UINT64_MAX;
    struct statvfs disk;
    if (fstatvfs(fd, &disk) == 0 && disk.f_blocks > 0) {
        uint64_t available = disk.f_bavail * disk.f_frsize;
        room = available - tstop_size_min(available, tstop_size_min(SPARE_DISK_BYTES,
                                                                    disk.f_blocks / 20 * disk.f_frsize));
    }
    /* Writing past this limit would raise a signal that kills the job. */
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < room ? limit.rlim_cur : room;
}

static tstop_values_fate claim(writer *w, uint64_t bytes) {
    if (bytes <= w->room - w->size)
        return !w->share || tstop_quota_claim(w->options->quota, w->share, bytes) ? TSTOP_VALUES_KEPT
                                                                                  : TSTOP_VALUES_OVER_QUOTA;
    tstop_error_set(&w->disk, TSTOP_IO, "the disk has too little room for %s", w->path);
    return TSTOP_VALUES_NO_DISK;
}

static tstop_status write_at(const writer *w, uint64_t offset, const void *bytes, size_t length,
                             tstop_error *err) {
    if (lseek(w->fd, (off_t)offset, SEEK_SET) < 0)
        return tstop_fail_errno(err, errno, "cannot write %s", w->path);
    return tstop_file_write_all(w->fd, bytes, length, w->path, err);
}

/* Moves `w->scratch` to the end of the file. */
static tstop_status flush_scratch(writer *w, tstop_error *err) {
    TSTOP_TRY(tstop_text_status(&w->scratch, err));
    tstop_values_fate fate = claim(w, w->scratch.length);
    if (fate == TSTOP_VALUES_NO_DISK) return tstop_fail(err, TSTOP_IO, "%s", w->disk.message);
    if (fate == TSTOP_VALUES_OVER_QUOTA)
        return tstop_fail(err, TSTOP_LIMIT, "the quota for dumps has no room even for its list of tensors");
    TSTOP_TRY(write_at(w, w->size, w->scratch.bytes, w->scratch.length, err));
    w->size += w->scratch.length;
    tstop_text_truncate(&w->scratch, 0);
    return TSTOP_OK;
}

static tstop_status write_record(writer *w, Tstop__ProbeMessage message, tstop_error *err) {
    tstop_dump_record record = {0};
    tstop_text_append_bytes(&w->scratch, &record, sizeof record);
    size_t start = w->scratch.length;
    TSTOP_TRY(tstop_wire_pack(&message.base, TSTOP_WIRE_MAX_PROBE_MESSAGE, &w->scratch, err));
    TSTOP_TRY(tstop_text_status(&w->scratch, err));
    record.length = (uint32_t)(w->scratch.length - start);
    record.checksum = tstop_dump_checksum(w->scratch.bytes + start, record.length);
    memcpy(w->scratch.bytes + start - sizeof record, &record, sizeof record);
    return flush_scratch(w, err);
}

static void describe_tensor(tstop_view_tensor *tensor, Tstop__Tensor *out, Tstop__Summary *summary) {
    *summary = tstop_summary_to_wire(&tensor->summary);
    tstop__tensor__init(out);
    out->node = (uint32_t)tensor->node_position;
    out->output = (uint32_t)tensor->output;
    out->dtype = tensor->type.dtype;
    out->n_shape = (size_t)tensor->type.shape.rank;
    out->shape = tensor->type.shape.dims;
    out->summary = summary;
    out->start = tensor->start;
    out->duration = tensor->duration;
    out->in_run = tensor->in_run;
    out->matched = tensor->matched;
    out->injected = tensor->injected;
    out->unwatched = tensor->unwatched;
}

static tstop_status write_summaries(writer *w, tstop_error *err) {
    const tstop_view *view = w->view;
    size_t most = tstop_size_min(TENSORS_PER_RECORD, view->tensor_count);
    Tstop__Tensor *tensors = tstop_arena_new(&w->arena, Tstop__Tensor, most);
    Tstop__Summary *summaries = tstop_arena_new(&w->arena, Tstop__Summary, most);
    Tstop__Summaries part = TSTOP__SUMMARIES__INIT;
    part.stop_id = view->stop->id;
    part.tensors = tstop_arena_new(&w->arena, Tstop__Tensor *, most);
    if (!tensors || !summaries || !part.tensors) return tstop_fail_no_memory(err);
    for (size_t done = 0; done < view->tensor_count; done += part.n_tensors) {
        part.n_tensors = tstop_size_min(most, view->tensor_count - done);
        for (size_t i = 0; i < part.n_tensors; i++) {
            part.tensors[i] = &tensors[i];
            describe_tensor(&view->tensors[done + i], &tensors[i], &summaries[i]);
        }
        TSTOP_TRY(write_record(w, TSTOP_PROBE_MESSAGE(SUMMARIES, summaries, &part), err));
    }
    return TSTOP_OK;
}

static size_t record_size(const Tstop__ProbeMessage *message) {
    return sizeof(tstop_dump_record) + tstop__probe_message__get_packed_size(message);
}

/* After the table. It leaves the seal blank, and leaves out the first messages if they are too many bytes. */
static tstop_status write_annex(writer *w, tstop_error *err) {
    tstop_text_repeat(&w->scratch, '\0', sizeof w->seal);
    size_t first = w->bundle->annex_count, bytes = sizeof(tstop_dump_record);
    while (first > 0 && (bytes += record_size(&w->bundle->annex[first - 1])) <= TSTOP_MAX_ANNEX_BYTES)
        first--;
    for (size_t i = first; i < w->bundle->annex_count; i++)
        TSTOP_TRY(write_record(w, w->bundle->annex[i], err));
    tstop_text_repeat(&w->scratch, '\0', sizeof(tstop_dump_record));
    TSTOP_TRY(flush_scratch(w, err));
    w->seal.start = w->size;
    return TSTOP_OK;
}

static tstop_status write_seal(writer *w, tstop_error *err) {
    w->seal.end = w->size;
    w->seal.checksum = tstop_dump_checksum(&w->seal, offsetof(tstop_bundle_seal, checksum));
    return write_at(w, w->table + w->view->tensor_count * sizeof(tstop_dump_entry), &w->seal, sizeof w->seal,
                    err);
}

/* Everything up to the values. */
static tstop_status write_lists(writer *w, tstop_error *err) {
    tstop_dump_header header = {.version = TSTOP_DUMP_VERSION, .state = TSTOP_DUMP_UNFINISHED};
    if (w->bundle) header.version = TSTOP_BUNDLE_VERSION;
    memcpy(header.magic, w->bundle ? TSTOP_BUNDLE_MAGIC : TSTOP_DUMP_MAGIC, sizeof header.magic);
    tstop_text_append_bytes(&w->scratch, &header, sizeof header);
    Tstop__Hello hello = TSTOP__HELLO__INIT;
    hello.protocol_version = TSTOP_WIRE_VERSION;
    hello.name = (char *)w->options->name;
    hello.framework = (char *)w->options->framework;
    hello.probe_version = (char *)tstop_version();
    TSTOP_TRY(write_record(w, TSTOP_PROBE_MESSAGE(HELLO, hello, &hello), err));
    TSTOP_TRY(write_record(w, TSTOP_PROBE_MESSAGE(STOP, stop, (Tstop__Stop *)w->view->stop), err));
    TSTOP_TRY(
        write_record(w, TSTOP_PROBE_MESSAGE(GRAPH, graph, (Tstop__Graph *)w->view->graph->message), err));
    TSTOP_TRY(write_summaries(w, err));
    w->table = w->size + sizeof(tstop_dump_record);
    tstop_text_repeat(&w->scratch, '\0',
                      sizeof(tstop_dump_record) + w->view->tensor_count * sizeof(tstop_dump_entry));
    return w->bundle ? write_annex(w, err) : flush_scratch(w, err);
}

static tstop_values_fate copy_values(writer *w, tstop_dump_turn turn) {
    const tstop_dump_options *options = w->options;
    if (options->is_wanted && !options->is_wanted[turn.position]) return TSTOP_VALUES_FILTERED;
    if (w->is_gone) return TSTOP_VALUES_GONE;
    tstop_values_fate fate = claim(w, turn.bytes);
    if (fate != TSTOP_VALUES_KEPT) return fate;

    const tstop_view_tensor *tensor = &w->view->tensors[turn.position];
    tstop_slice all = tstop_slice_all(&tensor->type.shape);
    size_t size = tstop_dtype_size(tensor->type.dtype);
    uLong checksum = w->seal.values_checksum;
    for (size_t done = 0, length; done < turn.bytes; done += length) {
        length = options->pace ? options->pace(options->state, w->remaining - done) : TSTOP_WIRE_MAX_CHUNK;
        length = tstop_size_min(length, turn.bytes - done);
        w->is_gone = tstop_view_read(w->view, tensor, &all, done / size, length / size, w->chunk,
                                     &w->view_failure) != TSTOP_OK;
        if (w->is_gone) return TSTOP_VALUES_GONE;
        if (w->bundle) checksum = crc32_z(checksum, (const Bytef *)w->chunk, length);
        if (write_at(w, w->size + done, w->chunk, length, &w->disk) != TSTOP_OK) {
            w->room = w->size;
            return TSTOP_VALUES_NO_DISK;
        }
    }
    w->seal.values_checksum = (uint32_t)checksum;
    return TSTOP_VALUES_KEPT;
}

static tstop_status write_values(writer *w, tstop_error *err) {
    const tstop_dump_turn *turns = tstop_dump_order(w->view, &w->arena);
    w->chunk = tstop_arena_new(&w->arena, char, TSTOP_WIRE_MAX_CHUNK);
    if (!turns || !w->chunk) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < w->view->tensor_count; i++) w->remaining += turns[i].bytes;
    uint32_t state = TSTOP_DUMP_COMPLETE;
    for (size_t i = 0; i < w->view->tensor_count; i++) {
        tstop_dump_entry entry = {.offset = w->size, .fate = copy_values(w, turns[i])};
        entry.checksum = tstop_dump_checksum(&entry, offsetof(tstop_dump_entry, checksum));
        w->remaining -= turns[i].bytes;
        if (entry.fate == TSTOP_VALUES_KEPT)
            w->size += turns[i].bytes;
        else
            state = TSTOP_DUMP_PARTIAL;
        TSTOP_TRY(write_at(w, w->table + turns[i].position * sizeof entry, &entry, sizeof entry, err));
    }
    /* Half a tensor is of no use. */
    if (ftruncate(w->fd, (off_t)w->size) != 0)
        return tstop_fail_errno(err, errno, "cannot write %s", w->path);
    TSTOP_TRY(write_at(w, offsetof(tstop_dump_header, state), &state, sizeof state, err));
    if (w->bundle && w->is_gone) {
        *err = w->view_failure;
        return tstop_error_status(err);
    }
    if (w->bundle) TSTOP_TRY(write_seal(w, err));
    if (w->disk.status != TSTOP_OK) *err = w->disk;
    return w->disk.status;
}

/* The file gets its name once it can be read. */
static tstop_status start_file(writer *w, tstop_error *err) {
    const char *draft = tstop_arena_format(&w->arena, "%s.part", w->path);
    if (!draft) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_make_folders(w->options->folder, 0777, err));
    w->fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (w->fd < 0) return tstop_fail_errno(err, errno, "cannot write %s", w->path);
    w->room = measure_room(w->fd);
    tstop_status status = write_lists(w, err);
    if (status == TSTOP_OK && rename(draft, w->path) != 0)
        status = tstop_fail_errno(err, errno, "cannot write %s", w->path);
    if (status != TSTOP_OK) {
        (void)unlink(draft); /* the first error is the one to report */
        w->size = 0;
    }
    return status;
}

tstop_status tstop_dump_write(const tstop_view *view, const tstop_dump_options *options, tstop_error *err) {
    writer w = {.view = view, .options = options, .fd = -1};
    w.path = tstop_shelf_path(&w.arena, options->folder, view->stop->id);
    w.share = w.path ? tstop_quota_open(options->quota, w.path, view->stop->incident != NULL) : NULL;
    tstop_status status = w.share ? start_file(&w, err) : tstop_fail_no_memory(err);
    if (status == TSTOP_OK) status = write_values(&w, err);
    if (w.fd >= 0 && close(w.fd) != 0 && status == TSTOP_OK)
        status = tstop_fail_errno(err, errno, "cannot write %s", w.path);
    if (w.share) tstop_quota_close(options->quota, w.share, w.size);
    tstop_text_release(&w.scratch);
    tstop_arena_release(&w.arena);
    return status;
}

tstop_status tstop_bundle_write(const tstop_view *view, const tstop_bundle_contents *contents, int fd,
                                const char *path, tstop_error *err) {
    const tstop_dump_options options = {
        .name = contents->name, .framework = contents->framework, .is_wanted = contents->is_wanted};
    writer w = {.view = view,
                .options = &options,
                .bundle = contents,
                .path = path,
                .fd = fd,
                .room = measure_room(fd)};
    tstop_status status = write_lists(&w, err);
    if (status == TSTOP_OK) status = write_values(&w, err);
    tstop_text_release(&w.scratch);
    tstop_arena_release(&w.arena);
    return status;
}

uint64_t tstop_bundle_size_bound(const tstop_view *view, const tstop_bundle_contents *contents) {
    enum { FIXED_BYTES = 1024, BYTES_PER_TENSOR = 256 };
    size_t bytes = FIXED_BYTES + strlen(contents->name) + strlen(contents->framework) +
                   tstop__stop__get_packed_size(view->stop) +
                   tstop__graph__get_packed_size(view->graph->message) +
                   view->tensor_count * BYTES_PER_TENSOR;
    for (size_t i = 0; i < contents->annex_count; i++) bytes += record_size(&contents->annex[i]);
    for (size_t i = 0; i < view->tensor_count; i++)
        if ((!contents->is_wanted || contents->is_wanted[i]) &&
            !tstop_size_add(bytes, tstop_view_tensor_bytes(&view->tensors[i]), &bytes))
            return UINT64_MAX;
    return bytes;
}
