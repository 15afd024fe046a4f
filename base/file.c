#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nearest.h"

/* Enough for a forgotten ".gz". Files that are further apart are siblings, such as train-* and t10k-*. */
enum { MOST_EDITS_OF_A_NAME = 3 };

static tstop_status read_all(int fd, const char *path, size_t limit, tstop_text *out, tstop_error *err) {
    for (size_t total = 0;;) {
        char chunk[16 * 1024];
        ssize_t length = read(fd, chunk, sizeof chunk);
        if (length < 0 && errno == EINTR) continue;
        if (length < 0) return tstop_fail_errno(err, errno, "cannot read %s", path);
        if ((size_t)length > limit - total)
            return tstop_fail(err, TSTOP_LIMIT, "%s is larger than the limit of %zu bytes", path, limit);
        total += (size_t)length;
        tstop_text_append_bytes(out, chunk, (size_t)length);
        if (length == 0 || out->failed) return tstop_text_status(out, err);
    }
}

tstop_status tstop_file_read(const char *path, size_t limit, tstop_text *out, tstop_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return tstop_fail_errno(err, errno, "cannot open %s", path);
    tstop_status status = read_all(fd, path, limit, out, err);
    (void)close(fd); /* nothing was written, so nothing can be lost */
    return status;
}

tstop_status tstop_file_read_at(int fd, uint64_t offset, size_t length, void *out, size_t *got,
                                tstop_error *err) {
    for (*got = 0; *got < length;) {
        ssize_t count = pread(fd, (char *)out + *got, length - *got, (off_t)(offset + *got));
        if (count == 0) break;
        if (count < 0 && errno != EINTR)
            return tstop_fail_errno(err, errno, "cannot read byte %" PRIu64, offset + *got);
        if (count > 0) *got += (size_t)count;
    }
    return TSTOP_OK;
}

tstop_status tstop_file_write_all(int fd, const void *bytes, size_t length, const char *path,
                                  tstop_error *err) {
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR) return tstop_fail_errno(err, errno, "cannot write %s", path);
        if (written > 0) done += (size_t)written;
    }
    return TSTOP_OK;
}

/* Some file systems cannot: EINVAL. */
tstop_status tstop_flush_folder(const char *folder, tstop_error *err) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return tstop_fail_errno(err, errno, "cannot open the folder %s", folder);
    int cause = fsync(fd) == 0 || errno == EINVAL ? 0 : errno;
    (void)close(fd);
    return cause ? tstop_fail_errno(err, cause, "cannot flush the folder %s", folder) : TSTOP_OK;
}

tstop_status tstop_file_replace(const char *path, const void *bytes, size_t length, mode_t mode,
                                tstop_error *err) {
    char *draft;
    if (asprintf(&draft, "%s.XXXXXX", path) < 0) return tstop_fail_no_memory(err);
    int fd = mkostemp(draft, O_CLOEXEC);
    tstop_status status = fd < 0 ? tstop_fail_errno(err, errno, "cannot write %s", path)
                                 : tstop_file_write_all(fd, bytes, length, path, err);
    if (status == TSTOP_OK && (fchmod(fd, mode) != 0 || fsync(fd) != 0))
        status = tstop_fail_errno(err, errno, "cannot write %s", path);
    if (fd >= 0 && close(fd) != 0 && status == TSTOP_OK)
        status = tstop_fail_errno(err, errno, "cannot write %s", path);
    if (status == TSTOP_OK && rename(draft, path) != 0)
        status = tstop_fail_errno(err, errno, "cannot replace %s", path);
    if (status == TSTOP_OK)
        status = tstop_flush_folder(dirname(draft), err);
    else if (fd >= 0)
        (void)unlink(draft); /* the first error is the one to report */
    free(draft);
    return status;
}

static void suggest_entry(DIR *folder, const char *name, tstop_error *err) {
    char best[NAME_MAX + 1];
    tstop_nearest nearest = {.typed = name};
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream. */
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.') continue;
        tstop_nearest_offer(&nearest, entry->d_name);
        if (nearest.best != entry->d_name) continue;
        (void)snprintf(best, sizeof best, "%s", entry->d_name); /* the entry does not last */
        nearest.best = best;
    }
    /* The very name is there if it is a link that leads nowhere. */
    if (nearest.best && nearest.distance <= MOST_EDITS_OF_A_NAME && strcmp(nearest.best, name) != 0)
        (void)tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_file_suggest(const char *path, tstop_error *err) {
    char *rest = err->status == TSTOP_NOT_FOUND ? strdup(path) : NULL;
    /* Cuts names off the end until what is left is a folder. */
    for (bool is_done = !rest; !is_done;) {
        char *slash = strrchr(rest, '/');
        if (slash) *slash = '\0';
        DIR *folder = opendir(!slash ? "." : *rest ? rest : "/");
        is_done = folder || !slash;
        if (!folder) continue;
        suggest_entry(folder, slash ? slash + 1 : rest, err);
        (void)closedir(folder);
    }
    free(rest);
    return tstop_error_status(err);
}

static tstop_status make_folder(const char *path, mode_t mode, tstop_error *err) {
    if (mkdir(path, mode) == 0) return TSTOP_OK;
    int cause = errno;
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode)) return TSTOP_OK;
    return tstop_fail_errno(err, cause == EEXIST ? ENOTDIR : cause, "cannot make the folder %s", path);
}

tstop_status tstop_make_folders(const char *path, mode_t mode, tstop_error *err) {
    char *parent = strdup(path);
    if (!parent) return tstop_fail_no_memory(err);
    tstop_status status = TSTOP_OK;
    for (char *slash = strchr(parent, '/'); slash && status == TSTOP_OK; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash != parent) status = make_folder(parent, mode, err);
        *slash = '/';
    }
    free(parent);
    return status == TSTOP_OK ? make_folder(path, mode, err) : status;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info;
    (void)kind;
    (void)place;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

tstop_status tstop_remove_tree(const char *path, tstop_error *err) {
    enum { OPEN_FOLDERS = 8 };
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT) return TSTOP_OK;
    return tstop_fail_errno(err, errno, "cannot remove %s", path);
}
