#include "debug/dump/values.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/file.h"
#include "debug/dump/format.h"

enum {
    WINDOW_BYTES = 32 << 10,
    NEAR_BYTES = 256, /* Reading across a gap of this size is cheaper than another system call. */
};

static tstop_status fail_cut_off(const tstop_dump_file *file, uint64_t wanted, tstop_error *err) {
    struct stat info;
    if (fstat(file->fd, &info) != 0) return tstop_fail_errno(err, errno, "cannot find its size");
    return tstop_fail(err, TSTOP_CORRUPT,
                      "it is cut off at byte %" PRId64 ", and should reach byte %" PRIu64 ". Copy it again",
                      (int64_t)info.st_size, wanted);
}

tstop_status tstop_dump_read_at(const tstop_dump_file *file, uint64_t offset, size_t length, void *out,
                                tstop_error *err) {
    size_t got;
    TSTOP_TRY(tstop_file_read_at(file->fd, offset, length, out, &got, err));
    return got == length ? TSTOP_OK : fail_cut_off(file, offset + length, err);
}

static const char *explain_fate(const tstop_dump_file *file, uint32_t fate) {
    if (file->is_bundle && fate == TSTOP_VALUES_FILTERED)
        return "a bundle holds the batch, the chain and small tensors. One made with bundle --weights has "
               "the "
               "weights too, and with --all everything";
    switch (fate) {
    case TSTOP_VALUES_PENDING: return "its writer was killed, or has not come to them yet";
    case TSTOP_VALUES_FILTERED: return "the dump's filters left them out";
    case TSTOP_VALUES_OVER_QUOTA:
        return "the quota had no room for them. Raise the server's --dump-quota, or the job's --dump-limit";
    case TSTOP_VALUES_NO_DISK: return "the disk was full, or refused them";
    case TSTOP_VALUES_GONE:
        return "the job had moved on before they were copied. Next time, wait until stops shows \"complete\"";
    default: return "its writer left them out";
    }
}

static tstop_status find_values(const tstop_dump_file *file, size_t position, uint64_t *offset,
                                tstop_error *err) {
    if (file->stored) {
        *offset = file->stored[position].offset;
        return TSTOP_OK;
    }
    const tstop_view_tensor *tensor = &file->view->tensors[position];
    size_t bytes = tstop_view_tensor_bytes(tensor);
    tstop_dump_entry entry;
    uint64_t place = file->table + position * sizeof entry;
    TSTOP_TRY(tstop_context(err, tstop_dump_read_at(file, place, sizeof entry, &entry, err), "%s %s",
                            tstop_dump_noun(file), file->path));
    bool is_pending = !entry.offset && !entry.fate && !entry.checksum;
    bool is_intact = entry.checksum == tstop_dump_checksum(&entry, offsetof(tstop_dump_entry, checksum));
    if (!is_pending && (!is_intact || bytes > INT64_MAX || entry.offset > INT64_MAX - bytes))
        return tstop_fail(err, TSTOP_CORRUPT, "%s %s: the entry of %s, at byte %" PRIu64 ", is damaged",
                          tstop_dump_noun(file), file->path, tensor->name, place);
    *offset = entry.offset;
    if (entry.fate == TSTOP_VALUES_KEPT) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_UNAVAILABLE, "stop %" PRIu64 " kept only the summary of %s, and not its %s of values: %s",
        file->view->stop->id, tensor->name, tstop_bytes_format(bytes).text, explain_fate(file, entry.fate));
}

/* Elements of `size` bytes, from `offset` on, and `stride` bytes apart, which may be negative. */
typedef struct {
    int64_t offset, stride;
    size_t size, count;
} row;

static tstop_status read_row(const tstop_dump_file *file, row line, char *out, tstop_error *err) {
    if (line.count == 1 || line.stride == (int64_t)line.size)
        return tstop_dump_read_at(file, (uint64_t)line.offset, line.count * line.size, out, err);
    size_t gap = (size_t)imaxabs(line.stride), most = gap <= NEAR_BYTES ? WINDOW_BYTES / gap : 1;
    char window[WINDOW_BYTES];
    for (size_t done = 0, count; done < line.count; done += count) {
        count = tstop_size_min(most, line.count - done);
        int64_t lowest = line.offset + (int64_t)(line.stride < 0 ? done + count - 1 : done) * line.stride;
        TSTOP_TRY(tstop_dump_read_at(file, (uint64_t)lowest, (count - 1) * gap + line.size, window, err));
        for (size_t i = 0; i < count; i++)
            memcpy(out + (done + i) * line.size, window + (line.stride < 0 ? count - 1 - i : i) * gap,
                   line.size);
    }
    return TSTOP_OK;
}

static tstop_status read_slice(void *state, size_t position, const tstop_slice *slice, size_t first,
                               size_t count, void *out, tstop_error *err) {
    const tstop_dump_file *file = state;
    const tstop_view_tensor *tensor = &file->view->tensors[position];
    uint64_t start = 0;
    TSTOP_TRY(find_values(file, position, &start, err));
    tstop_strided rows = tstop_slice_walk(slice, &tensor->type.shape);
    size_t size = tstop_dtype_size(tensor->type.dtype), length;
    ptrdiff_t stride;
    tstop_strided_pop_axis(&rows, &length, &stride);
    row line = {.stride = stride * (int64_t)size, .size = size};
    for (size_t done = 0; done < count; done += line.count) {
        size_t column = (first + done) % length;
        line.count = tstop_size_min(length - column, count - done);
        line.offset = (int64_t)(start + tstop_strided_offset(&rows, (first + done) / length) * size) +
                      (int64_t)column * line.stride;
        TSTOP_TRY(tstop_context(err, read_row(file, line, (char *)out + done * size, err),
                                "cannot read %s from %s %s", tensor->name, tstop_dump_noun(file),
                                file->path));
    }
    if (tensor->type.dtype == TSTOP_BOOL) /* Readers may assume 0 or 1. */
        for (unsigned char *byte = out; count > 0; count--, byte++) *byte = *byte != 0;
    return TSTOP_OK;
}

static tstop_status summarize_slice(void *state, size_t position, const tstop_slice *slice,
                                    tstop_summary *out, tstop_error *err) {
    const tstop_dump_file *file = state;
    tstop_dtype dtype = file->view->tensors[position].type.dtype;
    double block[WINDOW_BYTES / sizeof(double)];
    *out = tstop_summarize(&(tstop_tensor){{dtype, TSTOP_SHAPE(0)}, block});
    for (size_t total = tstop_slice_count(slice), done = 0, count; done < total; done += count) {
        count = tstop_size_min(sizeof block / tstop_dtype_size(dtype), total - done);
        TSTOP_TRY(read_slice(state, position, slice, done, count, block, err));
        tstop_summary part = tstop_summarize(&(tstop_tensor){{dtype, TSTOP_SHAPE((int64_t)count)}, block});
        *out = tstop_summary_merge(out, &part);
    }
    return TSTOP_OK;
}

tstop_view_source tstop_dump_source(tstop_dump_file *file) {
    return (tstop_view_source){.state = file, .read = read_slice, .summarize = summarize_slice};
}
