#include "engine/checkpoint/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/version.h>

#include "base/crc32c.h"
#include "base/file.h"
#include "engine/blas.h"
#include "engine/exec/operation.h"
#include "engine/exec/state.h"

static tstop_status reserve(tstop_snapshot *snapshot, size_t bytes, tstop_error *err) {
    if (snapshot->buffer.data && tstop_tensor_bytes(&snapshot->buffer) >= bytes) return TSTOP_OK;
    tstop_tensor_release(&snapshot->buffer);
    tstop_status status =
        tstop_tensor_alloc(&(tstop_type){TSTOP_U8, TSTOP_SHAPE((int64_t)bytes)}, &snapshot->buffer, err);
    return tstop_context(err, status, "a checkpoint needs a copy of the variables and the optimiser's state");
}

tstop_status tstop_snapshot_prepare(tstop_snapshot *snapshot, size_t bytes, tstop_error *err) {
    TSTOP_TRY(reserve(snapshot, bytes, err));
    memset(snapshot->buffer.data, 0, bytes);
    return TSTOP_OK;
}

static tstop_status list_tensors(tstop_snapshot *snapshot, const tstop_state *state, tstop_error *err) {
    tstop_checkpoint_header *header = &snapshot->header;
    size_t count = 0;
    for (size_t id = 0; id < state->node_count; id++)
        count += tstop_node_is_saved(tstop_graph_node(state->graph, id));
    header->tensors = tstop_arena_new(&snapshot->arena, tstop_saved_tensor, count);
    if (!header->tensors) return tstop_fail_no_memory(err);
    for (size_t id = 0; id < state->node_count; id++) {
        const tstop_node *node = tstop_graph_node(state->graph, id);
        if (!tstop_node_is_saved(node)) continue;
        const char *name = tstop_arena_strdup(&snapshot->arena, node->name);
        if (!name) return tstop_fail_no_memory(err);
        header->tensors[header->count++] =
            (tstop_saved_tensor){name, node->outputs[0], .is_slot = node->kind == TSTOP_NODE_SLOT};
    }
    return TSTOP_OK;
}

/* The format allows no gaps, so the widest dtypes go first, which leaves every tensor aligned. The sum cannot
 * overflow, since all the tensors are in memory. */
static size_t place_tensors(tstop_checkpoint_header *header) {
    size_t end = 0;
    for (size_t size = sizeof(double); size > 0; size /= 2) {
        for (size_t i = 0; i < header->count; i++) {
            tstop_saved_tensor *tensor = &header->tensors[i];
            if (tstop_dtype_size(tensor->type.dtype) != size) continue;
            tensor->begin = end;
            tensor->end = end += size * tstop_shape_count(&tensor->type.shape);
        }
    }
    return end;
}

static char *data_of(const tstop_snapshot *snapshot, const tstop_saved_tensor *tensor) {
    return (char *)snapshot->buffer.data + tensor->begin;
}

tstop_status tstop_snapshot_take(tstop_snapshot *snapshot, const tstop_runner *runner, const char *cursor,
                                 tstop_error *err) {
    const tstop_state *state = tstop_runner_state(runner);
    tstop_arena_release(&snapshot->arena);
    tstop_checkpoint_header *header = &snapshot->header;
    *header = (tstop_checkpoint_header){
        .info = {.step = tstop_runner_step(runner),
                 .seed = tstop_graph_seed(state->graph),
                 .cursor = tstop_arena_strdup(&snapshot->arena, cursor ? cursor : ""),
                 .build = tstop_build(),
                 .blas_core = tstop_blas_core()},
        .notes = *tstop_runner_notes(runner)};
    if (!header->info.cursor) return tstop_fail_no_memory(err);
    TSTOP_TRY(list_tensors(snapshot, state, err));
    snapshot->bytes = place_tensors(header);
    TSTOP_TRY(reserve(snapshot, snapshot->bytes, err));
    const tstop_saved_tensor *tensor = header->tensors;
    for (size_t id = 0; id < state->node_count; id++) {
        if (!tstop_node_is_saved(tstop_graph_node(state->graph, id))) continue;
        memcpy(data_of(snapshot, tensor), state->by_node[id].tensor.data, tensor->end - tensor->begin);
        tensor++;
    }
    return TSTOP_OK;
}

void tstop_snapshot_measure(tstop_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->header.count; i++) {
        tstop_saved_tensor *tensor = &snapshot->header.tensors[i];
        tensor->checksum = tstop_crc32c(0, data_of(snapshot, tensor), tensor->end - tensor->begin);
        tensor->summary = tstop_summarize(&(tstop_tensor){tensor->type, data_of(snapshot, tensor)});
    }
}

static tstop_status write_draft(const tstop_snapshot *snapshot, const tstop_text *header, const char *draft,
                                tstop_error *err) {
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) return tstop_fail_errno(err, errno, "cannot write %s", draft);
    tstop_status status = tstop_file_write_all(fd, header->bytes, header->length, draft, err);
    if (status == TSTOP_OK)
        status = tstop_file_write_all(fd, snapshot->buffer.data, snapshot->bytes, draft, err);
    if (status == TSTOP_OK && fsync(fd) != 0) status = tstop_fail_errno(err, errno, "cannot write %s", draft);
    if (close(fd) != 0 && status == TSTOP_OK) status = tstop_fail_errno(err, errno, "cannot write %s", draft);
    return status;
}

tstop_status tstop_snapshot_write(const tstop_snapshot *snapshot, const char *draft, const char *path,
                                  tstop_error *err) {
    tstop_text header = {0};
    tstop_status status = tstop_checkpoint_header_encode(&snapshot->header, &header, err);
    if (status == TSTOP_OK) status = write_draft(snapshot, &header, draft, err);
    if (status == TSTOP_OK && rename(draft, path) != 0)
        status = tstop_fail_errno(err, errno, "cannot write %s", path);
    if (status != TSTOP_OK) (void)unlink(draft); /* the first error is the one to report */
    tstop_text_release(&header);
    return status;
}

void tstop_snapshot_release(tstop_snapshot *snapshot) {
    tstop_tensor_release(&snapshot->buffer);
    tstop_arena_release(&snapshot->arena);
    *snapshot = (tstop_snapshot){0};
}
