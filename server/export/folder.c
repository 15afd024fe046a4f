#include "server/export/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"

static const char DRAFT_SUFFIX[] = ".part";

typedef struct entry {
    TAILQ_ENTRY(entry) links;
    char id[TSTOP_EXPORT_ID_LENGTH + 1], name[NAME_MAX + 1];
    uint64_t bytes;
    time_t written_at; /* only of those that earlier runs left */
    bool is_draft;
} entry;

typedef TAILQ_HEAD(, entry) entry_list;

struct tstop_exports {
    char folder[PATH_MAX - TSTOP_EXPORT_ID_LENGTH - sizeof DRAFT_SUFFIX - NAME_MAX - 2];
    uint64_t quota;

    tstop_monitor lock; /* guards the rest, and is not held across the disk */
    entry_list entries; /* oldest first */
    uint64_t bytes, draft_bytes;
    size_t count;
};

typedef struct {
    char folder[PATH_MAX], file[PATH_MAX];
} entry_paths;

static entry_paths paths_of(const tstop_exports *exports, const entry *file, bool is_draft) {
    entry_paths paths;
    const char *suffix = is_draft ? DRAFT_SUFFIX : "";
    (void)snprintf(paths.folder, PATH_MAX, "%s/%s%s", exports->folder, file->id, suffix);
    (void)snprintf(paths.file, PATH_MAX, "%s/%s%s/%s", exports->folder, file->id, suffix, file->name);
    return paths;
}

/* Its owner may have taken the file away already, and a download that has it open can finish. */
static void destroy(const tstop_exports *exports, entry *file) {
    entry_paths paths = paths_of(exports, file, file->is_draft);
    (void)unlink(paths.file);
    (void)rmdir(paths.folder);
    free(file);
}

/* Puts it before `next`, or last if that is NULL. */
static void insert_locked(tstop_exports *exports, entry *file, entry *next) {
    if (next)
        TAILQ_INSERT_BEFORE(next, file, links);
    else
        TAILQ_INSERT_TAIL(&exports->entries, file, links);
    exports->bytes += file->bytes;
    exports->draft_bytes += file->is_draft ? file->bytes : 0;
    exports->count++;
}

static void remove_locked(tstop_exports *exports, entry *file) {
    TAILQ_REMOVE(&exports->entries, file, links);
    exports->bytes -= file->bytes;
    exports->draft_bytes -= file->is_draft ? file->bytes : 0;
    exports->count--;
}

/* Takes the oldest whole file off the list if there are too many, or returns NULL. */
static entry *take_excess(tstop_exports *exports) {
    entry *oldest = NULL;
    tstop_lock(&exports->lock);
    if (exports->bytes > exports->quota || exports->count > TSTOP_MOST_EXPORTS)
        for (oldest = TAILQ_FIRST(&exports->entries); oldest && oldest->is_draft;)
            oldest = TAILQ_NEXT(oldest, links);
    if (oldest) remove_locked(exports, oldest);
    tstop_unlock(&exports->lock);
    return oldest;
}

static void keep_quota(tstop_exports *exports) {
    for (entry *excess; (excess = take_excess(exports));) destroy(exports, excess);
}

/* --- What earlier runs left */

static const struct dirent *next_name(DIR *folder) {
    const struct dirent *found;
    do found = readdir(folder); /* NOLINT(concurrency-mt-unsafe): no other thread has this stream */
    while (found && (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0));
    return found;
}

static bool find_file(const tstop_exports *exports, entry *file) {
    DIR *folder = opendir(paths_of(exports, file, file->is_draft).folder);
    if (!folder) return false;
    const struct dirent *found = next_name(folder);
    if (found) (void)snprintf(file->name, sizeof file->name, "%s", found->d_name);
    (void)closedir(folder);
    struct stat info;
    if (!file->name[0] || lstat(paths_of(exports, file, file->is_draft).file, &info) != 0) return false;
    file->bytes = (uint64_t)info.st_size;
    file->written_at = info.st_mtime;
    return true;
}

/* Leaves alone whatever is not named as ours are. */
static tstop_status adopt(tstop_exports *exports, const char *name, tstop_error *err) {
    if (strspn(name, "0123456789abcdef") != TSTOP_EXPORT_ID_LENGTH) return TSTOP_OK;
    const char *suffix = name + TSTOP_EXPORT_ID_LENGTH;
    if (*suffix && strcmp(suffix, DRAFT_SUFFIX) != 0) return TSTOP_OK;
    entry *file = calloc(1, sizeof *file);
    if (!file) return tstop_fail_no_memory(err);
    memcpy(file->id, name, TSTOP_EXPORT_ID_LENGTH);
    file->is_draft = *suffix;
    if (!find_file(exports, file) || file->is_draft) {
        destroy(exports, file);
        return TSTOP_OK;
    }
    entry *next = TAILQ_FIRST(&exports->entries);
    while (next && next->written_at <= file->written_at) next = TAILQ_NEXT(next, links);
    insert_locked(exports, file, next);
    return TSTOP_OK;
}

static tstop_status take_stock(tstop_exports *exports, const char *data_dir, tstop_error *err) {
    if ((size_t)snprintf(exports->folder, sizeof exports->folder, "%s/exports", data_dir) >=
        sizeof exports->folder)
        return tstop_fail(err, TSTOP_LIMIT, "the data folder's path is too long. Give another --data-dir");
    DIR *folder = opendir(exports->folder);
    if (!folder) return errno == ENOENT ? TSTOP_OK : tstop_fail_errno(err, errno, "%s", exports->folder);
    tstop_status status = TSTOP_OK;
    for (const struct dirent *found; status == TSTOP_OK && (found = next_name(folder));)
        status = adopt(exports, found->d_name, err);
    (void)closedir(folder);
    keep_quota(exports);
    return status;
}

tstop_status tstop_exports_open(const char *data_dir, uint64_t quota, tstop_exports **out, tstop_error *err) {
    *out = NULL;
    tstop_exports *exports = calloc(1, sizeof *exports);
    tstop_status status = exports ? tstop_monitor_init(&exports->lock, err) : tstop_fail_no_memory(err);
    if (status != TSTOP_OK) {
        free(exports);
        return status;
    }
    exports->quota = quota;
    TAILQ_INIT(&exports->entries);
    status = take_stock(exports, data_dir, err);
    if (status == TSTOP_OK)
        *out = exports;
    else
        tstop_exports_free(exports);
    return status;
}

void tstop_exports_free(tstop_exports *exports) {
    if (!exports) return;
    for (entry *each = TAILQ_FIRST(&exports->entries), *next; each; each = next) {
        next = TAILQ_NEXT(each, links);
        free(each);
    }
    tstop_monitor_destroy(&exports->lock);
    free(exports);
}

/* --- Adding and reading */

static tstop_status reserve(tstop_exports *exports, entry *draft, tstop_error *err) {
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id) return tstop_fail_errno(err, errno, "cannot make an id");
    (void)snprintf(draft->id, sizeof draft->id, "%016" PRIx64, id);
    if (draft->bytes > exports->quota)
        return tstop_fail(err, TSTOP_LIMIT,
                          "it has %" PRIu64 " bytes, and the export folder may hold %" PRIu64
                          ". Export a slice, or start the server with a larger --export-quota",
                          draft->bytes, exports->quota);
    tstop_lock(&exports->lock);
    bool fits = draft->bytes <= exports->quota - exports->draft_bytes;
    if (fits) insert_locked(exports, draft, NULL);
    tstop_unlock(&exports->lock);
    if (fits) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "other exports are filling the folder. Try again when they are done");
}

/* A disk that has no room says so now, rather than after the job has sent most of the file. */
static tstop_status claim_space(int fd, uint64_t bytes, const char *path, tstop_error *err) {
    if (bytes == 0 || fallocate(fd, 0, 0, (off_t)bytes) == 0) return TSTOP_OK;
    if (errno != ENOSPC && errno != EDQUOT && errno != EFBIG) return TSTOP_OK; /* it cannot tell */
    tstop_error_set_errno(err, errno, "the server's disk has no room for the %" PRIu64 " bytes of %s", bytes,
                          path);
    tstop_error_append(err, ". Free some space there, or export a slice");
    return tstop_error_status(err);
}

static tstop_status write_draft(const tstop_exports *exports, const entry *draft, tstop_export_writer *write,
                                const void *source, tstop_error *err) {
    entry_paths paths = paths_of(exports, draft, true);
    TSTOP_TRY(tstop_make_folders(paths.folder, S_IRWXU, err));
    int fd = open(paths.file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0) return tstop_fail_errno(err, errno, "cannot write %s", paths.file);
    tstop_status status = claim_space(fd, draft->bytes, paths.file, err);
    if (status == TSTOP_OK) status = write(source, fd, paths.file, err);
    if (status == TSTOP_OK && fdatasync(fd) != 0)
        status = tstop_fail_errno(err, errno, "cannot write %s", paths.file);
    if (close(fd) != 0 && status == TSTOP_OK)
        status = tstop_fail_errno(err, errno, "cannot write %s", paths.file);
    if (status == TSTOP_OK && rename(paths.folder, paths_of(exports, draft, false).folder) != 0)
        status = tstop_fail_errno(err, errno, "cannot rename %s", paths.folder);
    return status;
}

tstop_status tstop_exports_add(tstop_exports *exports, const char *name, uint64_t bytes,
                               tstop_export_writer *write, const void *source, tstop_export_place *out,
                               tstop_error *err) {
    entry *file = malloc(sizeof *file);
    if (!file) return tstop_fail_no_memory(err);
    *file = (entry){.bytes = bytes, .is_draft = true};
    (void)snprintf(file->name, sizeof file->name, "%s", name);
    tstop_status status = reserve(exports, file, err);
    if (status != TSTOP_OK) {
        free(file);
        return status;
    }
    memcpy(out->id, file->id, sizeof out->id);
    (void)snprintf(out->path, sizeof out->path, "%s", paths_of(exports, file, false).file);
    keep_quota(exports);
    status = write_draft(exports, file, write, source, err);

    tstop_lock(&exports->lock);
    remove_locked(exports, file);
    file->is_draft = status != TSTOP_OK;
    if (status == TSTOP_OK) insert_locked(exports, file, NULL); /* as the newest, however long it took */
    tstop_unlock(&exports->lock);
    if (status != TSTOP_OK) destroy(exports, file);
    return status;
}

static bool find(tstop_exports *exports, const char *path, entry *out) {
    if (strcspn(path, "/") != TSTOP_EXPORT_ID_LENGTH) return false;
    tstop_lock(&exports->lock);
    const entry *each = TAILQ_FIRST(&exports->entries);
    while (each && (each->is_draft || memcmp(each->id, path, TSTOP_EXPORT_ID_LENGTH) != 0))
        each = TAILQ_NEXT(each, links);
    if (each) *out = *each;
    tstop_unlock(&exports->lock);
    return each != NULL;
}

tstop_status tstop_exports_open_file(void *context, const char *path, tstop_http_file *out,
                                     tstop_error *err) {
    tstop_exports *exports = context;
    entry file;
    bool is_listed = find(exports, path, &file);
    out->fd = is_listed ? open(paths_of(exports, &file, false).file, O_RDONLY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (!is_listed || (out->fd < 0 && errno == ENOENT))
        return tstop_fail(err, TSTOP_NOT_FOUND,
                          "there is no such export. Old ones make room for new ones: export it again");
    if (out->fd < 0) return tstop_fail_errno(err, errno, "cannot open the export %s", file.name);
    memcpy(out->name, file.name, sizeof out->name);
    return TSTOP_OK;
}
