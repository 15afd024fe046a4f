#include "debug/dump/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "debug/dump/checkpoint.h"
#include "debug/dump/format.h"
#include "debug/dump/values.h"
#include "protocol/wire.h"

enum { MAX_SUMMARY_BYTES = 256 << 20, MAX_PARTS = 1 << 16 };

struct tstop_dump {
    tstop_dump_file file; /* until the table is reached, `table` is the place of the next record */
    tstop_dump_label label;
    Tstop__ProbeMessage *graph;
    tstop_graph_index index;
    tstop_view view;
    tstop_checkpoint *checkpoint; /* if the file is one, this owns its descriptor */
    char path[];
};

tstop_status tstop_dump_read_record(const tstop_dump_file *file, uint64_t *place, Tstop__ProbeMessage **out,
                                    tstop_error *err) {
    *out = NULL;
    tstop_dump_record record;
    TSTOP_TRY(tstop_dump_read_at(file, *place, sizeof record, &record, err));
    if (record.length > TSTOP_WIRE_MAX_PROBE_MESSAGE)
        return tstop_fail(err, TSTOP_CORRUPT, "its length is damaged");
    char *bytes = malloc(record.length + 1);
    if (!bytes) return tstop_fail_no_memory(err);
    tstop_status status = tstop_dump_read_at(file, *place + sizeof record, record.length, bytes, err);
    if (status == TSTOP_OK && tstop_dump_checksum(bytes, record.length) != record.checksum)
        status = tstop_fail(err, TSTOP_CORRUPT, "it is damaged: its checksum is wrong");
    if (status == TSTOP_OK && record.length > 0)
        status = tstop_wire_unpack_probe(bytes, record.length, out, err);
    free(bytes);
    *place += sizeof record + record.length;
    return status;
}

/* The caller frees `*out`, after a failure too. Only a list of Summaries may end in an empty record. */
static tstop_status read_record(tstop_dump_file *file, Tstop__ProbeMessage__BodyCase expected,
                                Tstop__ProbeMessage **out, tstop_error *err) {
    uint64_t place = file->table;
    tstop_status status = tstop_dump_read_record(file, &file->table, out, err);
    if (status == TSTOP_OK &&
        (*out ? (*out)->body_case != expected : expected != TSTOP__PROBE_MESSAGE__BODY_SUMMARIES))
        status = tstop_fail(err, TSTOP_CORRUPT, "it holds the wrong kind of message");
    return tstop_context(err, status, "the record at byte %" PRIu64, place);
}

static tstop_status read_header(tstop_dump_file *file, tstop_dump_label *label, tstop_error *err) {
    tstop_dump_header header;
    size_t length = tstop_size_min(label->bytes, sizeof header.magic);
    TSTOP_TRY(tstop_dump_read_at(file, 0, length, &header, err));
    bool is_dump = memcmp(header.magic, TSTOP_DUMP_MAGIC, length) == 0;
    if (!is_dump && memcmp(header.magic, TSTOP_BUNDLE_MAGIC, length) != 0)
        return tstop_fail(err, TSTOP_CORRUPT, "it does not start as a trainstop dump does, nor as a bundle");
    label->is_bundle = file->is_bundle = !is_dump;
    uint32_t latest = is_dump ? TSTOP_DUMP_VERSION : TSTOP_BUNDLE_VERSION;
    TSTOP_TRY(tstop_dump_read_at(file, 0, sizeof header, &header, err));
    if (header.version > latest)
        return tstop_fail(err, TSTOP_VERSION,
                          "it has format version %u, and this release reads version %u. Upgrade trainstop",
                          header.version, latest);
    if (header.version == 0 || header.state > TSTOP_DUMP_PARTIAL)
        return tstop_fail(err, TSTOP_CORRUPT, "the header at byte 0 is damaged");
    label->is_complete = header.state == TSTOP_DUMP_COMPLETE;
    file->table = sizeof header;
    return TSTOP_OK;
}

static tstop_status read_label(tstop_dump_file *file, tstop_dump_label *label, tstop_error *err) {
    struct stat info;
    /* Without O_NONBLOCK, opening a pipe would wait for ever. */
    file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file->fd < 0 && errno == ELOOP)
        return tstop_fail(err, TSTOP_DENIED, "it is a link. Put the file itself there");
    if (file->fd < 0 || fstat(file->fd, &info) != 0) return tstop_fail_errno(err, errno, "cannot open it");
    if (!S_ISREG(info.st_mode)) return tstop_fail(err, TSTOP_INVALID, "it is not a regular file");
    label->bytes = (uint64_t)info.st_size;
    TSTOP_TRY(read_header(file, label, err));
    TSTOP_TRY(read_record(file, TSTOP__PROBE_MESSAGE__BODY_HELLO, &label->hello, err));
    uint64_t place = file->table;
    TSTOP_TRY(read_record(file, TSTOP__PROBE_MESSAGE__BODY_STOP, &label->stop, err));
    const Tstop__Stop *stop = label->stop->stop;
    if (stop->run && stop->id > 0 && stop->id <= INT64_MAX) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "the stop at byte %" PRIu64 " lacks its run or a valid id", place);
}

static tstop_status peek_checkpoint(const char *path, tstop_dump_label *label, tstop_error *err) {
    tstop_checkpoint *checkpoint;
    TSTOP_TRY(tstop_checkpoint_peek(path, &checkpoint, err));
    tstop_status status = tstop_checkpoint_label(checkpoint, label, err);
    tstop_checkpoint_free(checkpoint);
    return status;
}

tstop_status tstop_dump_peek(const char *path, tstop_dump_label *label, tstop_error *err) {
    *label = (tstop_dump_label){0};
    if (tstop_dump_is_checkpoint(path)) return peek_checkpoint(path, label, err);
    tstop_dump_file file = {.path = path};
    tstop_status status = read_label(&file, label, err);
    if (file.fd >= 0) (void)close(file.fd); /* nothing was written */
    return tstop_context(err, status, "%s %s", tstop_dump_noun(&file), path);
}

void tstop_dump_label_release(tstop_dump_label *label) {
    tstop_wire_free(label->hello);
    tstop_wire_free(label->stop);
    *label = (tstop_dump_label){0};
}

typedef struct {
    Tstop__ProbeMessage **messages;
    const Tstop__Summaries **bodies;
    size_t count, message_capacity, body_capacity;
} summary_parts;

static tstop_status read_summaries(tstop_dump_file *file, summary_parts *parts, tstop_error *err) {
    for (uint64_t start = file->table, tensors = 0;;) {
        if (tensors > TSTOP_WIRE_MAX_TENSORS || file->table - start > MAX_SUMMARY_BYTES ||
            parts->count > MAX_PARTS)
            return tstop_fail(err, TSTOP_LIMIT,
                              "by byte %" PRIu64 " its summaries pass the limits of %d tensors, %d records "
                              "and %d MiB",
                              file->table, TSTOP_WIRE_MAX_TENSORS, MAX_PARTS, MAX_SUMMARY_BYTES >> 20);
        TSTOP_TRY(tstop_reserve(parts->messages, parts->message_capacity, parts->count + 1, err));
        TSTOP_TRY(tstop_reserve(parts->bodies, parts->body_capacity, parts->count + 1, err));
        Tstop__ProbeMessage *message;
        tstop_status status = read_record(file, TSTOP__PROBE_MESSAGE__BODY_SUMMARIES, &message, err);
        if (status != TSTOP_OK || !message) {
            tstop_wire_free(message);
            return status;
        }
        parts->messages[parts->count] = message;
        parts->bodies[parts->count++] = message->summaries;
        tensors += message->summaries->n_tensors;
    }
}

static tstop_status read_lists(tstop_dump *dump, tstop_error *err) {
    TSTOP_TRY(read_label(&dump->file, &dump->label, err));
    TSTOP_TRY(read_record(&dump->file, TSTOP__PROBE_MESSAGE__BODY_GRAPH, &dump->graph, err));
    TSTOP_TRY(tstop_context(err, tstop_graph_index_init(&dump->index, dump->graph->graph, err), "its graph"));
    summary_parts parts = {0};
    tstop_status status = read_summaries(&dump->file, &parts, err);
    if (status == TSTOP_OK)
        status = tstop_view_init(&dump->view, &dump->index, dump->label.stop->stop, parts.bodies, parts.count,
                                 tstop_dump_source(&dump->file), err);
    for (size_t i = 0; i < parts.count; i++) tstop_wire_free(parts.messages[i]);
    free(parts.messages);
    free(parts.bodies);
    return status;
}

static tstop_status read_checkpoint(tstop_dump *dump, tstop_error *err) {
    TSTOP_TRY(tstop_checkpoint_peek(dump->path, &dump->checkpoint, err));
    TSTOP_TRY(tstop_checkpoint_label(dump->checkpoint, &dump->label, err));
    dump->file.fd = dump->checkpoint->file.fd;
    dump->file.stored = dump->checkpoint->file.tensors;
    Tstop__ProbeMessage *summaries;
    tstop_status status = tstop_checkpoint_lists(dump->checkpoint, &dump->graph, &summaries, err);
    if (status == TSTOP_OK) status = tstop_graph_index_init(&dump->index, dump->graph->graph, err);
    if (status == TSTOP_OK)
        status = tstop_view_init(&dump->view, &dump->index, dump->label.stop->stop,
                                 &(const Tstop__Summaries *){summaries->summaries}, 1,
                                 tstop_dump_source(&dump->file), err);
    tstop_wire_free(summaries);
    return status;
}

tstop_status tstop_dump_open(const char *path, tstop_dump **out, tstop_error *err) {
    *out = NULL;
    size_t size = strlen(path) + 1;
    tstop_dump *dump = calloc(1, sizeof *dump + size);
    if (!dump) return tstop_fail_no_memory(err);
    dump->file = (tstop_dump_file){.path = memcpy(dump->path, path, size), .fd = -1, .view = &dump->view};
    bool is_checkpoint = tstop_dump_is_checkpoint(path);
    tstop_status status = is_checkpoint ? read_checkpoint(dump, err) : read_lists(dump, err);
    if (!is_checkpoint) status = tstop_context(err, status, "%s %s", tstop_dump_noun(&dump->file), path);
    if (status == TSTOP_OK)
        *out = dump;
    else
        tstop_dump_free(dump);
    return status;
}

const tstop_view *tstop_dump_view(const tstop_dump *dump) {
    return &dump->view;
}

const tstop_dump_file *tstop_dump_get_file(const tstop_dump *dump) {
    return &dump->file;
}

void tstop_dump_free(tstop_dump *dump) {
    if (!dump) return;
    tstop_view_release(&dump->view);
    tstop_graph_index_release(&dump->index);
    tstop_wire_free(dump->graph);
    tstop_dump_label_release(&dump->label);
    if (!dump->checkpoint && dump->file.fd >= 0) (void)close(dump->file.fd); /* nothing was written */
    tstop_checkpoint_free(dump->checkpoint);
    free(dump);
}
