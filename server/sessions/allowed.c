#include "server/sessions/allowed.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/names.h"
#include "base/text.h"

enum { SYSTEM_DATA_SETS = 1, MAX_DEPTH = 64 };

static tstop_status add_folder(tstop_allowed *allowed, const char *folder, tstop_arena *arena,
                               tstop_error *err) {
    char real[PATH_MAX];
    if (!realpath(folder, real)) return tstop_fail_errno(err, errno, "cannot allow the folder %s", folder);
    allowed->folders[allowed->count] = tstop_arena_strdup(arena, real);
    if (!allowed->folders[allowed->count]) return tstop_fail_no_memory(err);
    allowed->count++;
    return TSTOP_OK;
}

tstop_status tstop_allowed_init(tstop_allowed *allowed, const char *const *extra, size_t extra_count,
                                tstop_arena *arena, tstop_error *err) {
    *allowed = (tstop_allowed){.folders = tstop_arena_new(arena, const char *, extra_count + 2)};
    if (!allowed->folders) return tstop_fail_no_memory(err);
    TSTOP_TRY(add_folder(allowed, ".", arena, err));
    /* It may be installed while the server runs. */
    if (add_folder(allowed, TSTOP_SYSTEM_DATA_SETS, arena, err) != TSTOP_OK)
        allowed->folders[allowed->count++] = TSTOP_SYSTEM_DATA_SETS;
    for (size_t i = 0; i < extra_count; i++) TSTOP_TRY(add_folder(allowed, extra[i], arena, err));
    return TSTOP_OK;
}

static bool lies_in(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* Resolves the path, or else the nearest folder above it that exists. That says where the path leads only if
 * the rest can but go down from there, once it is made. Otherwise `real` is empty. */
static tstop_status resolve(const char *path, char real[PATH_MAX], tstop_error *err) {
    char copy[PATH_MAX];
    if ((size_t)snprintf(copy, sizeof copy, "%s", path) >= sizeof copy)
        return tstop_fail(err, TSTOP_LIMIT, "a path may have %d bytes", PATH_MAX - 1);
    for (char *part = copy; !realpath(part, real); part = dirname(part)) {
        if (strcmp(part, ".") == 0 || strcmp(part, "/") == 0)
            return tstop_fail_errno(err, errno, "cannot find %s", path);
        for (char *end = part + strlen(part); end > part + 1 && end[-1] == '/';) *--end = '\0';
        const char *slash = strrchr(part, '/');
        struct stat info;
        if (strcmp(slash ? slash + 1 : part, "..") == 0 || lstat(part, &info) == 0) {
            real[0] = '\0';
            break;
        }
    }
    return TSTOP_OK;
}

static tstop_status check_place(const tstop_allowed *allowed, const char *path, bool writes,
                                tstop_error *err) {
    char real[PATH_MAX];
    TSTOP_TRY(resolve(path, real, err));
    for (size_t i = 0; real[0] && i < allowed->count; i++)
        if (!(writes && i == SYSTEM_DATA_SETS) && lies_in(real, allowed->folders[i])) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_DENIED,
        "%s leads outside the server's working directory (%s) and the other folders that it may "
        "%s, or leads nowhere. Move it there, or start the server with --allow-dir",
        path, allowed->folders[0], writes ? "write" : "read");
}

tstop_status tstop_allowed_check_place(const tstop_allowed *allowed, const char *path, tstop_error *err) {
    return check_place(allowed, path, false, err);
}

tstop_status tstop_allowed_check(const tstop_allowed *allowed, const char *path, tstop_error *err) {
    TSTOP_TRY(tstop_allowed_check_place(allowed, path, err));
    /* Opening a pipe would wait for ever. */
    struct stat info;
    if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return tstop_fail(err, TSTOP_INVALID, "%s is %s", path,
                          S_ISDIR(info.st_mode) ? "a folder. Name a file in it" : "not a regular file");
    return TSTOP_OK;
}

typedef struct {
    const tstop_allowed *allowed;
    bool writes;
    tstop_text path;
    tstop_names seen; /* folders, since links can lead to one again */
    tstop_arena arena;
} walk;

static tstop_status visit(walk *w, int depth, tstop_error *err);

static tstop_status visit_entries(walk *w, int depth, tstop_error *err) {
    DIR *folder = opendir(w->path.bytes);
    if (!folder) return tstop_fail_errno(err, errno, "cannot read the folder %s", w->path.bytes);
    size_t length = w->path.length;
    tstop_status status = TSTOP_OK;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream. */
    for (const struct dirent *entry; status == TSTOP_OK && (entry = readdir(folder));) {
        if (entry->d_type == DT_REG || strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        tstop_text_format(&w->path, "/%s", entry->d_name);
        status = visit(w, depth + 1, err);
        tstop_text_truncate(&w->path, length);
    }
    (void)closedir(folder);
    return status;
}

static tstop_status visit(walk *w, int depth, tstop_error *err) {
    TSTOP_TRY(tstop_text_status(&w->path, err));
    const char *path = tstop_text_string(&w->path);
    TSTOP_TRY(check_place(w->allowed, path, w->writes, err));
    struct stat info;
    if (stat(path, &info) != 0 || S_ISREG(info.st_mode)) return TSTOP_OK;
    if (!S_ISDIR(info.st_mode)) return tstop_fail(err, TSTOP_INVALID, "%s is not a regular file", path);
    if (depth == MAX_DEPTH)
        return tstop_fail(err, TSTOP_LIMIT, "folders may nest %d deep, and %s is deeper", MAX_DEPTH, path);
    const char *key =
        tstop_arena_format(&w->arena, "%jx:%jx", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
    if (!key) return tstop_fail_no_memory(err);
    if (tstop_names_get(&w->seen, key, NULL)) return TSTOP_OK;
    TSTOP_TRY(tstop_names_put(&w->seen, key, 0, err));
    return visit_entries(w, depth, err);
}

static tstop_status check_tree(const tstop_allowed *allowed, const char *path, bool writes,
                               tstop_error *err) {
    walk w = {.allowed = allowed, .writes = writes};
    tstop_text_append(&w.path, path);
    tstop_status status = visit(&w, 0, err);
    tstop_text_release(&w.path);
    tstop_names_release(&w.seen);
    tstop_arena_release(&w.arena);
    return status;
}

tstop_status tstop_allowed_check_tree(const tstop_allowed *allowed, const char *path, tstop_error *err) {
    return check_tree(allowed, path, false, err);
}

tstop_status tstop_allowed_check_writing(const tstop_allowed *allowed, const char *path, tstop_error *err) {
    return check_tree(allowed, path, true, err);
}
