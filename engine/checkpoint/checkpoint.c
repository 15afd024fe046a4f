/* Finds the file that a path stands for, and reads it. */
#include "engine/checkpoint/checkpoint.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/crc32c.h"
#include "base/file.h"
#include "base/log.h"
#include "engine/checkpoint/folder.h"

enum {
    CHUNK_BYTES = 256 << 10, /* stays in cache between the read and the checksum */
    MOST_LISTINGS = 8,       /* A trainer may delete what a reader has just listed. */
};

typedef enum { CHECK_HEADER, CHECK_ALL, CHECK_ALL_IF_OURS } checking;

/* `room` is for the whole tensor if it is to be kept, else for a chunk. */
static tstop_status read_verified(const tstop_checkpoint *checkpoint, const tstop_stored_tensor *tensor,
                                  char *room, bool is_kept, tstop_error *err) {
    uint32_t checksum = 0;
    for (size_t done = 0, length; done < tensor->bytes; done += length) {
        length = tstop_size_min(CHUNK_BYTES, tensor->bytes - done);
        char *chunk = is_kept ? room + done : room;
        TSTOP_TRY(tstop_safetensors_read_bytes(&checkpoint->file, tensor->offset + done, length, chunk, err));
        checksum = tstop_crc32c(checksum, chunk, length);
    }
    if (checksum == checkpoint->header.tensors[tensor - checkpoint->file.tensors].checksum) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT, "%s, from byte %" PRIu64 ", is damaged: its checksum is wrong",
                      tensor->name, tensor->offset);
}

tstop_status tstop_checkpoint_load(const tstop_checkpoint *checkpoint, const tstop_stored_tensor *tensor,
                                   void *out, tstop_error *err) {
    return tstop_context(err, read_verified(checkpoint, tensor, out, true, err), "checkpoint %s",
                         checkpoint->path);
}

static tstop_status verify(const tstop_checkpoint *checkpoint, tstop_error *err) {
    char *chunk = malloc(CHUNK_BYTES);
    tstop_status status = chunk ? TSTOP_OK : tstop_fail_no_memory(err);
    for (size_t i = 0; status == TSTOP_OK && i < checkpoint->file.count; i++)
        status = read_verified(checkpoint, &checkpoint->file.tensors[i], chunk, false, err);
    free(chunk);
    return status;
}

static tstop_status read_file(tstop_checkpoint *checkpoint, checking check, tstop_error *err) {
    TSTOP_TRY(tstop_safetensors_open(checkpoint->path, &checkpoint->file, err));
    if (check == CHECK_ALL_IF_OURS && !tstop_checkpoint_header_is_ours(&checkpoint->file))
        return tstop_safetensors_parse(&checkpoint->file, err);
    TSTOP_TRY(tstop_checkpoint_header_decode(&checkpoint->file, &checkpoint->header, err));
    return check == CHECK_HEADER ? TSTOP_OK : verify(checkpoint, err);
}

static tstop_status open_file(const char *path, checking check, tstop_checkpoint **out, tstop_error *err) {
    *out = NULL;
    size_t size = strlen(path) + 1;
    tstop_checkpoint *checkpoint = calloc(1, sizeof *checkpoint + size);
    if (!checkpoint) return tstop_fail_no_memory(err);
    checkpoint->header.info.path = memcpy(checkpoint->path, path, size);
    tstop_status status = read_file(checkpoint, check, err);
    if (status == TSTOP_OK)
        *out = checkpoint;
    else
        tstop_checkpoint_free(checkpoint);
    return tstop_context(err, status, "checkpoint %s", path);
}

tstop_status tstop_checkpoint_peek(const char *path, tstop_checkpoint **out, tstop_error *err) {
    return open_file(path, CHECK_HEADER, out, err);
}

/* Only damage is passed over. A file that cannot be read now, or by this release, may be the best there is.
 */
static tstop_status open_last_good(const char *folder, const tstop_series *list, tstop_checkpoint **out,
                                   tstop_error *err) {
    for (size_t i = list->count; i-- > 0;) {
        tstop_status status = open_file(list->files[i].path, CHECK_ALL, out, err);
        if (*out && (*out)->header.info.step != (int64_t)list->files[i].number) {
            status =
                tstop_fail(err, TSTOP_INVALID, "checkpoint %s holds step %" PRId64 ". Give it its old name",
                           list->files[i].path, (*out)->header.info.step);
            tstop_checkpoint_free(*out);
            *out = NULL;
        }
        if (status != TSTOP_CORRUPT) return status;
        if (i > 0) tstop_warn("%s. Trying the one before it", err->message);
    }
    if (list->count == 0) return TSTOP_OK;
    tstop_error_append(
        err, ". No checkpoint in %s is intact: bring one back, or move them away to start anew", folder);
    return tstop_error_status(err);
}

tstop_status tstop_checkpoint_open_latest(const char *folder, tstop_checkpoint **out, tstop_error *err) {
    *out = NULL;
    tstop_status status = TSTOP_NOT_FOUND;
    for (int listing = 0; status == TSTOP_NOT_FOUND && listing < MOST_LISTINGS; listing++) {
        tstop_series list;
        status = tstop_checkpoint_list_read(folder, &list, err);
        if (status == TSTOP_OK) status = open_last_good(folder, &list, out, err);
        tstop_series_release(&list);
    }
    return status;
}

/* The path with that ending, if there is such a file. */
static const char *existing(tstop_arena *arena, const char *path, const char *ending) {
    const char *whole = tstop_arena_format(arena, "%s%s", path, ending);
    return whole && access(whole, F_OK) == 0 ? whole : NULL;
}

static tstop_status open_folder(const char *folder, checking check, tstop_arena *arena,
                                tstop_checkpoint **out, tstop_error *err) {
    TSTOP_TRY(tstop_checkpoint_open_latest(folder, out, err));
    if (*out) return TSTOP_OK;
    const char *weights = existing(arena, folder, "/model" TSTOP_SAFETENSORS_SUFFIX);
    if (weights && check == CHECK_ALL_IF_OURS) return open_file(weights, check, out, err);
    const char *advice = "Train first, or name another folder";
    if (existing(arena, folder, "/checkpoint") || existing(arena, folder, "/pytorch_model.bin"))
        advice = "What it holds is TensorFlow's or PyTorch's own format: convert that to safetensors";
    if (existing(arena, folder, "/model" TSTOP_SAFETENSORS_SUFFIX ".index.json"))
        advice = "Its weights are in shards: join them into one file";
    if (weights) advice = "Give its model.safetensors as warm_start_from";
    return tstop_fail(err, TSTOP_NOT_FOUND, "there is no checkpoint in %s. %s", folder, advice);
}

static tstop_status open_path(const char *path, checking check, tstop_arena *arena, tstop_checkpoint **out,
                              tstop_error *err) {
    struct stat info;
    if (stat(path, &info) == 0)
        return S_ISDIR(info.st_mode) ? open_folder(path, check, arena, out, err)
                                     : open_file(path, check, out, err);
    int cause = errno;
    const char *whole = existing(arena, path, TSTOP_SAFETENSORS_SUFFIX);
    if (whole) return open_file(whole, check, out, err);
    if (existing(arena, path, ".index"))
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "%s is a checkpoint of TensorFlow's. Convert it to safetensors", path);
    tstop_error_set_errno(err, cause, "there is no checkpoint at %s", path);
    return tstop_file_suggest(path, err);
}

static tstop_status open_any(const char *path, checking check, tstop_checkpoint **out, tstop_error *err) {
    *out = NULL;
    tstop_arena arena = {0};
    tstop_status status = open_path(path, check, &arena, out, err);
    tstop_arena_release(&arena);
    return status;
}

tstop_status tstop_checkpoint_open(const char *path, tstop_checkpoint **out, tstop_error *err) {
    return open_any(path, CHECK_ALL, out, err);
}

tstop_status tstop_checkpoint_open_weights(const char *path, tstop_checkpoint **out, tstop_error *err) {
    return open_any(path, CHECK_ALL_IF_OURS, out, err);
}

void tstop_checkpoint_free(tstop_checkpoint *checkpoint) {
    if (!checkpoint) return;
    free(checkpoint->header.tensors);
    tstop_safetensors_close(&checkpoint->file);
    free(checkpoint);
}

const tstop_checkpoint_info *tstop_checkpoint_describe(const tstop_checkpoint *checkpoint) {
    return &checkpoint->header.info;
}

size_t tstop_checkpoint_count(const tstop_checkpoint *checkpoint) {
    return checkpoint->file.count;
}

const char *tstop_checkpoint_name(const tstop_checkpoint *checkpoint, size_t position) {
    return position < checkpoint->file.count ? checkpoint->file.tensors[position].name : NULL;
}

tstop_status tstop_checkpoint_read(const tstop_checkpoint *checkpoint, const char *name, tstop_tensor *out,
                                   tstop_error *err) {
    *out = (tstop_tensor){0};
    const tstop_stored_tensor *tensor = tstop_safetensors_find(&checkpoint->file, name);
    if (!tensor) {
        tstop_error_set(err, TSTOP_NOT_FOUND, "checkpoint %s has no tensor \"%s\"", checkpoint->path, name);
        return tstop_safetensors_suggest(&checkpoint->file, name, err);
    }
    TSTOP_TRY(tstop_tensor_alloc(&tensor->type, out, err));
    tstop_status status = tstop_checkpoint_load(checkpoint, tensor, out->data, err);
    if (status != TSTOP_OK) tstop_tensor_release(out);
    return status;
}

bool tstop_checkpoint_is_untrained(const tstop_checkpoint *checkpoint) {
    const tstop_checkpoint_header *header = &checkpoint->header;
    return header->info.step == 0 && !tstop_notes_find(&header->notes, TSTOP_WARM_START_NOTE);
}
