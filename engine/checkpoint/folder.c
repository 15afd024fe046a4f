#include "engine/checkpoint/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "engine/checkpoint/safetensors.h"

enum { HOLDER_BYTES = HOST_NAME_MAX + 64 };
static const double seconds_per_hour = 3600;
static const tstop_series_naming naming = {"model.ckpt-", .suffix = TSTOP_SAFETENSORS_SUFFIX};

const char *tstop_checkpoint_path(tstop_arena *arena, const char *folder, int64_t step) {
    return tstop_series_path(&naming, arena, folder, (uint64_t)step);
}

tstop_status tstop_checkpoint_list_read(const char *folder, tstop_series *list, tstop_error *err) {
    return tstop_series_read(&naming, folder, list, err);
}

static double time_of(const struct stat *info) {
    return (double)info->st_mtim.tv_sec + 1e-9 * (double)info->st_mtim.tv_nsec;
}

/* A spared checkpoint has a mark beside it, which outlasts a restart, and a copy that loses the files' times.
 * `*since` is when the current period began. */
static tstop_status spare_or_delete(const char *path, double period, double *since, tstop_arena *arena,
                                    tstop_error *err) {
    const char *mark = tstop_arena_format(arena, "%s.keep", path);
    if (!mark) return tstop_fail_no_memory(err);
    struct stat info;
    if (lstat(path, &info) != 0) return tstop_fail_errno(err, errno, "cannot look at %s", path);
    if (access(mark, F_OK) != 0) {
        if (period <= 0 || time_of(&info) - *since < period)
            return unlink(path) == 0 ? TSTOP_OK : tstop_fail_errno(err, errno, "cannot delete %s", path);
        int fd = open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd < 0 || close(fd) != 0) return tstop_fail_errno(err, errno, "cannot write %s", mark);
    }
    if (time_of(&info) > *since) *since = time_of(&info);
    return TSTOP_OK;
}

tstop_status tstop_checkpoints_prune(const char *folder, const tstop_model_dir_options *options, int64_t step,
                                     double origin, tstop_error *err) {
    if (options->keep_max <= 0) return TSTOP_OK;
    tstop_series list;
    tstop_status status = tstop_checkpoint_list_read(folder, &list, err);
    size_t count = status == TSTOP_OK ? tstop_series_count_before(&list, (uint64_t)step + 1) : 0;
    double period = options->keep_every_n_hours * seconds_per_hour;
    /* One that cannot be deleted must not make all later ones stay. */
    for (size_t i = 0; i + (size_t)options->keep_max < count; i++)
        if (spare_or_delete(list.files[i].path, period, &origin, &list.arena, err) != TSTOP_OK)
            status = tstop_error_status(err);
    tstop_series_release(&list);
    return status;
}

static tstop_status set_aside(const char *path, tstop_arena *arena, tstop_error *err) {
    const char *aside = tstop_arena_format(arena, "%s.damaged", path);
    if (!aside) return tstop_fail_no_memory(err);
    if (rename(path, aside) != 0) return tstop_fail_errno(err, errno, "cannot rename the damaged %s", path);
    tstop_inform("the damaged file is now %s", aside);
    return TSTOP_OK;
}

tstop_status tstop_checkpoints_set_aside(const char *folder, int64_t step, tstop_error *err) {
    tstop_series list;
    tstop_status status = tstop_checkpoint_list_read(folder, &list, err);
    for (size_t i = tstop_series_count_before(&list, (uint64_t)step + 1);
         status == TSTOP_OK && i < list.count; i++)
        status = set_aside(list.files[i].path, &list.arena, err);
    tstop_series_release(&list);
    return status;
}

/* So that a job which rewinds again and again does not fill the disk. */
static tstop_status delete_checkpoints(const char *folder, tstop_error *err) {
    tstop_series list;
    tstop_status status = tstop_checkpoint_list_read(folder, &list, err);
    for (size_t i = 0; status == TSTOP_OK && i < list.count; i++)
        if (unlink(list.files[i].path) != 0)
            status = tstop_fail_errno(err, errno, "cannot delete %s", list.files[i].path);
    tstop_series_release(&list);
    return status;
}

/* One that is marked to be kept gets a name outside the series, which nothing deletes or replaces. */
static tstop_status abandon(const tstop_series_file *file, const char *aside, tstop_arena *arena,
                            tstop_error *err) {
    const char *mark = tstop_arena_format(arena, "%s.keep", file->path);
    if (!mark) return tstop_fail_no_memory(err);
    bool is_kept = access(mark, F_OK) == 0;
    const char *moved = is_kept ? tstop_arena_format(arena, "%s/kept-%.0f-%s", aside,
                                                     1e3 * tstop_clock_wall(), strrchr(file->path, '/') + 1)
                                : tstop_checkpoint_path(arena, aside, (int64_t)file->number);
    if (!moved) return tstop_fail_no_memory(err);
    if (rename(file->path, moved) != 0)
        return tstop_fail_errno(err, errno, "cannot move %s to %s", file->path, aside);
    return is_kept && unlink(mark) != 0 ? tstop_fail_errno(err, errno, "cannot delete %s", mark) : TSTOP_OK;
}

static tstop_status abandon_from(const char *folder, tstop_series *list, size_t first, tstop_error *err) {
    const char *aside = tstop_arena_format(&list->arena, "%s/abandoned", folder);
    if (!aside) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_make_folders(aside, 0777, err));
    TSTOP_TRY(delete_checkpoints(aside, err));
    for (size_t i = list->count; i > first; i--)
        TSTOP_TRY(abandon(&list->files[i - 1], aside, &list->arena, err));
    return tstop_flush_folder(folder, err);
}

tstop_status tstop_checkpoints_abandon(const char *folder, int64_t step, tstop_error *err) {
    tstop_series list;
    tstop_status status = tstop_checkpoint_list_read(folder, &list, err);
    size_t first = tstop_series_count_before(&list, (uint64_t)step + 1);
    if (status == TSTOP_OK && first < list.count) status = abandon_from(folder, &list, first, err);
    tstop_series_release(&list);
    return status;
}

static tstop_status fail_held(const char *folder, int fd, tstop_error *err) {
    char holder[HOLDER_BYTES] = "";
    if (pread(fd, holder, sizeof holder - 1, 0) < 0) holder[0] = '\0';
    holder[strcspn(holder, "\n")] = '\0';
    return tstop_fail(
        err, TSTOP_STATE,
        "the model_dir %s is in use by another trainer (%s). Wait for it, stop it, or give another "
        "model_dir",
        folder, *holder ? holder : "which has only just started");
}

/* Only a message depends on this, so a full disk is no reason to fail. The file keeps its first time. */
static void sign(int fd, const struct stat *before) {
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, sizeof host - 1);
    if (ftruncate(fd, 0) == 0) (void)dprintf(fd, "process %ld on %s\n", (long)getpid(), host);
    (void)futimens(fd, (const struct timespec[]){before->st_atim, before->st_mtim});
}

tstop_status tstop_model_dir_lock(const char *folder, int *fd, double *origin, tstop_error *err) {
    *fd = -1;
    char *path;
    if (asprintf(&path, "%s/trainer.lock", folder) < 0) return tstop_fail_no_memory(err);
    *fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    struct stat info;
    int cause = *fd >= 0 && fstat(*fd, &info) == 0 ? 0 : errno;
    free(path);
    if (*fd < 0 || cause) return tstop_fail_errno(err, cause, "cannot write in the model_dir %s", folder);
    *origin = time_of(&info);
    /* This kind of lock holds over NFS, and between two trainers in one process. */
    if (fcntl(*fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        if (errno == EAGAIN || errno == EACCES) return fail_held(folder, *fd, err);
        tstop_warn("the file system of %s has no locks, so nothing keeps a second trainer out", folder);
    }
    sign(*fd, &info);
    return TSTOP_OK;
}
