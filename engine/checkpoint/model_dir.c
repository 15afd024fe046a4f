/* A trainer's hold on a model_dir. A thread lives for each save. While it does, it alone uses the snapshot,
 * the allowances and the outcome. */
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/version.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/log.h"
#include "base/thread.h"
#include "engine/blas.h"
#include "engine/checkpoint/checkpoint.h"
#include "engine/checkpoint/folder.h"
#include "engine/checkpoint/snapshot.h"
#include "engine/node.h"

struct tstop_model_dir {
    tstop_arena arena;
    const char *path, *draft;
    tstop_model_dir_options options;
    int lock;
    double origin;
    tstop_checkpoint_info restored;
    const char *latest;

    /* The tensors of the first state that were not finite, such as masks. Those may stay so. */
    bool has_first_state;
    tstop_saved_tensor *allowances;
    size_t allowance_count, allowance_capacity;

    tstop_snapshot snapshot;
    tstop_error outcome; /* of the last save */
    pthread_t thread;
    bool has_thread;
    atomic_bool is_busy, is_awaited;
};

static tstop_status start(tstop_model_dir *dir, const char *path, tstop_error *err) {
    if (!*path) return tstop_fail(err, TSTOP_INVALID, "the model_dir is empty text. Name a folder");
    dir->path = tstop_arena_strdup(&dir->arena, path);
    dir->draft = tstop_arena_format(&dir->arena, "%s/.model.ckpt.partial", path);
    if (!dir->path || !dir->draft) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_make_folders(path, 0777, err));
    TSTOP_TRY(tstop_model_dir_lock(path, &dir->lock, &dir->origin, err));
    if (unlink(dir->draft) != 0 && errno != ENOENT)
        return tstop_fail_errno(err, errno, "cannot delete %s, which an earlier trainer left", dir->draft);
    /* Without a restore, nothing says that the checkpoints there hold any NaN. */
    tstop_series list;
    tstop_status status = tstop_checkpoint_list_read(path, &list, err);
    dir->has_first_state = list.count > 0;
    tstop_series_release(&list);
    return status;
}

tstop_status tstop_model_dir_open(const char *path, const tstop_model_dir_options *options,
                                  tstop_model_dir **out, tstop_error *err) {
    *out = NULL;
    tstop_model_dir *dir = calloc(1, sizeof *dir);
    if (!dir) return tstop_fail_no_memory(err);
    dir->lock = -1;
    if (options) dir->options = *options;
    tstop_status status = start(dir, path, err);
    if (status == TSTOP_OK)
        *out = dir;
    else
        tstop_model_dir_close(dir);
    return status;
}

static void join(tstop_model_dir *dir) {
    if (dir->has_thread) tstop_thread_join(dir->thread);
    dir->has_thread = false;
}

/* Where no thread can be had, the work is still done. */
static void launch(tstop_model_dir *dir, void *(*work)(void *)) {
    tstop_error ignored;
    dir->is_busy = true;
    dir->has_thread = tstop_thread_start(&dir->thread, "tstop-save", work, dir, &ignored) == TSTOP_OK;
    if (!dir->has_thread) work(dir);
}

void tstop_model_dir_close(tstop_model_dir *dir) {
    if (!dir) return;
    join(dir);
    if (dir->lock >= 0) (void)close(dir->lock); /* it holds only the trainer's name */
    tstop_snapshot_release(&dir->snapshot);
    free(dir->allowances);
    tstop_arena_release(&dir->arena);
    free(dir);
}

static tstop_status note_first_state(tstop_model_dir *dir, const tstop_checkpoint_header *header,
                                     tstop_error *err) {
    dir->has_first_state = true;
    dir->allowance_count = 0;
    for (size_t i = 0; i < header->count; i++) {
        tstop_saved_tensor tensor = header->tensors[i];
        if (tstop_summary_is_finite(&tensor.summary)) continue;
        tensor.name = tstop_arena_strdup(&dir->arena, tensor.name);
        if (!tensor.name) return tstop_fail_no_memory(err);
        TSTOP_TRY(tstop_reserve(dir->allowances, dir->allowance_capacity, dir->allowance_count + 1, err));
        dir->allowances[dir->allowance_count++] = tensor;
    }
    return TSTOP_OK;
}

static tstop_status check_health(const tstop_model_dir *dir, const tstop_saved_tensor *tensor,
                                 tstop_error *err) {
    const tstop_summary *now = &tensor->summary;
    if (tstop_summary_is_finite(now)) return TSTOP_OK;
    tstop_summary first = {0};
    for (size_t i = 0; i < dir->allowance_count; i++)
        if (strcmp(dir->allowances[i].name, tensor->name) == 0) first = dir->allowances[i].summary;
    uint64_t infinite = now->positive_inf + now->negative_inf;
    if (now->nan <= first.nan && infinite <= first.positive_inf + first.negative_inf) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE,
                      "%s holds %" PRIu64 " NaN and %" PRIu64
                      " Inf. The checkpoints before it are kept. Train "
                      "under the debugger to find the cause",
                      tensor->name, now->nan, infinite);
}

static tstop_status write_checkpoint(tstop_model_dir *dir, tstop_error *err) {
    const tstop_checkpoint_header *header = &dir->snapshot.header;
    tstop_snapshot_measure(&dir->snapshot);
    if (!dir->has_first_state) TSTOP_TRY(note_first_state(dir, header, err));
    for (size_t i = 0; i < header->count; i++) TSTOP_TRY(check_health(dir, &header->tensors[i], err));
    TSTOP_TRY(tstop_snapshot_write(&dir->snapshot, dir->draft, header->info.path, err));
    /* Only once the new one would outlast a power cut may an old one go. */
    TSTOP_TRY(tstop_flush_folder(dir->path, err));
    tstop_error pruning;
    if (tstop_checkpoints_prune(dir->path, &dir->options, header->info.step, dir->origin, &pruning) !=
        TSTOP_OK)
        tstop_warn("%s", pruning.message);
    return TSTOP_OK;
}

static void *save_snapshot(void *state) {
    tstop_model_dir *dir = state;
    tstop_error err;
    if (write_checkpoint(dir, &err) != TSTOP_OK) {
        tstop_error_prefix(&err, "step %" PRId64 " was not saved", dir->snapshot.header.info.step);
        dir->outcome = err;
        if (!dir->is_awaited) tstop_warn("%s", err.message);
    }
    dir->is_busy = false;
    return NULL;
}

static void *prepare_snapshot(void *state) {
    tstop_model_dir *dir = state;
    tstop_error err;
    if (tstop_snapshot_prepare(&dir->snapshot, dir->snapshot.bytes, &err) != TSTOP_OK)
        tstop_warn("%s", err.message);
    dir->is_busy = false;
    return NULL;
}

static void warn_of_other_bits(const tstop_checkpoint_info *info, const tstop_runner *runner) {
    uint64_t seed = tstop_graph_seed(tstop_runner_graph(runner));
    if (info->seed != seed)
        tstop_warn("%s was trained with the seed %" PRIu64 ", and goes on with %" PRIu64, info->path,
                   info->seed, seed);
    if (strcmp(info->build, tstop_build()) != 0 || strcmp(info->blas_core, tstop_blas_core()) != 0)
        tstop_warn("%s is from %s on %s, and this is %s on %s, so results may differ in their last bits",
                   info->path, info->build, info->blas_core, tstop_build(), tstop_blas_core());
}

static tstop_status resume(tstop_model_dir *dir, const tstop_checkpoint *checkpoint, tstop_runner *runner,
                           tstop_error *err) {
    const tstop_checkpoint_info *info = &checkpoint->header.info;
    TSTOP_TRY(tstop_checkpoint_restore(checkpoint, runner, err));
    TSTOP_TRY(tstop_checkpoints_set_aside(dir->path, info->step, err));
    TSTOP_TRY(note_first_state(dir, &checkpoint->header, err));
    dir->restored = *info;
    const char **texts[] = {&dir->restored.path, &dir->restored.cursor, &dir->restored.build,
                            &dir->restored.blas_core};
    for (size_t i = 0; i < TSTOP_COUNT(texts); i++) {
        *texts[i] = tstop_arena_strdup(&dir->arena, *texts[i]);
        if (!*texts[i]) return tstop_fail_no_memory(err);
    }
    dir->latest = dir->restored.path;
    tstop_inform("resuming at step %" PRId64 " from %s", info->step, info->path);
    warn_of_other_bits(info, runner);
    /* So that the next save stalls training for a copy, and not for page faults too. */
    dir->snapshot.bytes = checkpoint->file.size;
    launch(dir, prepare_snapshot);
    return TSTOP_OK;
}

tstop_status tstop_model_dir_restore(tstop_model_dir *dir, tstop_runner *runner,
                                     const tstop_checkpoint_info **restored, tstop_error *err) {
    *restored = NULL;
    join(dir);
    tstop_checkpoint *checkpoint;
    TSTOP_TRY(tstop_checkpoint_open_latest(dir->path, &checkpoint, err));
    if (!checkpoint) return TSTOP_OK;
    if (dir->options.skips_untrained && tstop_checkpoint_is_untrained(checkpoint)) {
        tstop_inform("starting afresh: the run before left no usable checkpoint after step 0");
        tstop_checkpoint_free(checkpoint);
        dir->has_first_state = false;
        return tstop_checkpoints_set_aside(dir->path, 0, err);
    }
    tstop_status status = resume(dir, checkpoint, runner, err);
    if (status == TSTOP_OK) *restored = &dir->restored;
    tstop_checkpoint_free(checkpoint);
    return status;
}

tstop_status tstop_model_dir_save(tstop_model_dir *dir, const tstop_runner *runner, const char *cursor,
                                  tstop_error *err) {
    join(dir);
    dir->outcome.status = TSTOP_OK;
    dir->latest = NULL;
    TSTOP_TRY(tstop_snapshot_take(&dir->snapshot, runner, cursor, err));
    tstop_checkpoint_info *info = &dir->snapshot.header.info;
    dir->latest = info->path = tstop_checkpoint_path(&dir->snapshot.arena, dir->path, info->step);
    if (!info->path) return tstop_fail_no_memory(err);
    launch(dir, save_snapshot);
    return TSTOP_OK;
}

bool tstop_model_dir_is_saving(tstop_model_dir *dir) {
    return dir->is_busy;
}

tstop_status tstop_model_dir_wait(tstop_model_dir *dir, tstop_error *err) {
    dir->is_awaited = true;
    join(dir);
    dir->is_awaited = false;
    if (dir->outcome.status != TSTOP_OK) *err = dir->outcome;
    return dir->outcome.status;
}

void tstop_model_dir_keep_all(tstop_model_dir *dir) {
    join(dir);
    dir->options.keep_max = 0;
}

tstop_status tstop_model_dir_abandon_after(tstop_model_dir *dir, int64_t step, tstop_error *err) {
    join(dir);
    return tstop_checkpoints_abandon(dir->path, step, err);
}

const char *tstop_model_dir_latest(const tstop_model_dir *dir) {
    return dir->latest;
}
