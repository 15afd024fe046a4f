/* Reads what a bundle has and a dump has not: the seal and the annex. */
#include "debug/dump/bundle.h"

#include <inttypes.h>

#include "base/checked.h"
#include "debug/dump/format.h"
#include "debug/dump/values.h"
#include "protocol/wire.h"

enum { MAX_ANNEX_RECORDS = 1 << 16 };

const tstop_series_naming tstop_bundle_naming = {"bundle-", ".tsbundle", .digits = 6, .least = 1};

static uint64_t seal_place(const tstop_dump_file *file) {
    return file->table + file->view->tensor_count * sizeof(tstop_dump_entry);
}

static tstop_status read_seal(const tstop_dump_file *file, tstop_bundle_seal *seal, tstop_error *err) {
    if (!file->is_bundle)
        return tstop_fail(
            err, TSTOP_INVALID,
            "it is no bundle. Open it with trainstop open, and make one with the command bundle");
    uint64_t place = seal_place(file);
    TSTOP_TRY(tstop_dump_read_at(file, place, sizeof *seal, seal, err));
    if (seal->checksum != tstop_dump_checksum(seal, offsetof(tstop_bundle_seal, checksum)) ||
        seal->start < place + sizeof *seal || seal->end < seal->start || seal->end > INT64_MAX)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "its seal, at byte %" PRIu64 ", is damaged or was never written. Copy it again",
                          place);
    return TSTOP_OK;
}

static tstop_status walk_annex(const tstop_dump_file *file, const tstop_bundle_seal *seal,
                               tstop_annex_visitor *visit, void *state, tstop_error *err) {
    uint64_t next = seal_place(file) + sizeof *seal;
    if (seal->start - next > TSTOP_MAX_ANNEX_BYTES)
        return tstop_fail(err, TSTOP_LIMIT, "its history passes the limit of %d MiB",
                          TSTOP_MAX_ANNEX_BYTES >> 20);
    for (size_t count = 0; next < seal->start; count++) {
        if (count > MAX_ANNEX_RECORDS)
            return tstop_fail(err, TSTOP_LIMIT, "its history passes the limit of %d records",
                              MAX_ANNEX_RECORDS);
        uint64_t place = next;
        Tstop__ProbeMessage *message;
        tstop_status status = tstop_dump_read_record(file, &next, &message, err);
        if (status == TSTOP_OK && message && visit) status = visit(state, message, err);
        tstop_wire_free(message);
        TSTOP_TRY(tstop_context(err, status, "the record at byte %" PRIu64, place));
    }
    return TSTOP_OK;
}

/* So that what the table promises is bounded by the size of the file. */
static tstop_status check_table(const tstop_dump_file *file, const tstop_bundle_seal *seal,
                                tstop_error *err) {
    uint64_t unclaimed = seal->end - seal->start;
    for (size_t i = 0; i < file->view->tensor_count; i++) {
        const tstop_view_tensor *tensor = &file->view->tensors[i];
        tstop_dump_entry entry;
        TSTOP_TRY(tstop_dump_read_at(file, file->table + i * sizeof entry, sizeof entry, &entry, err));
        uint64_t bytes = entry.fate == TSTOP_VALUES_KEPT ? tstop_view_tensor_bytes(tensor) : 0;
        if (entry.checksum != tstop_dump_checksum(&entry, offsetof(tstop_dump_entry, checksum)) ||
            bytes > unclaimed || entry.offset < seal->start || entry.offset > seal->end - bytes)
            return tstop_fail(err, TSTOP_CORRUPT, "the entry of %s is damaged. Copy it again", tensor->name);
        unclaimed -= bytes;
    }
    return TSTOP_OK;
}

static tstop_status check_values(const tstop_dump_file *file, const tstop_bundle_seal *seal,
                                 tstop_error *err) {
    Bytef block[64 << 10];
    uLong checksum = 0;
    for (uint64_t place = seal->start, length; place < seal->end; place += length) {
        length = tstop_size_min(sizeof block, seal->end - place);
        TSTOP_TRY(tstop_dump_read_at(file, place, length, block, err));
        checksum = crc32_z(checksum, block, length);
    }
    if (checksum == seal->values_checksum) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "its values are damaged: their checksum is wrong. Copy it again");
}

tstop_status tstop_bundle_verify(const tstop_dump *bundle, tstop_error *err) {
    const tstop_dump_file *file = tstop_dump_get_file(bundle);
    tstop_bundle_seal seal;
    tstop_status status = read_seal(file, &seal, err);
    if (status == TSTOP_OK) status = check_table(file, &seal, err);
    if (status == TSTOP_OK) status = walk_annex(file, &seal, NULL, NULL, err);
    if (status == TSTOP_OK) status = check_values(file, &seal, err);
    return tstop_context(err, status, "%s %s", tstop_dump_noun(file), file->path);
}

tstop_status tstop_bundle_read_annex(const tstop_dump *bundle, tstop_annex_visitor *visit, void *state,
                                     tstop_error *err) {
    const tstop_dump_file *file = tstop_dump_get_file(bundle);
    tstop_bundle_seal seal;
    tstop_status status = read_seal(file, &seal, err);
    if (status == TSTOP_OK) status = walk_annex(file, &seal, visit, state, err);
    return tstop_context(err, status, "%s %s", tstop_dump_noun(file), file->path);
}
