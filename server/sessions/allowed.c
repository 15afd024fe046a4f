#include "server/sessions/allowed.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

/* Resolves the path, or else the nearest folder above it that exists. */
static tstop_status resolve(const char *path, char real[PATH_MAX], tstop_error *err) {
    char copy[PATH_MAX];
    if ((size_t)snprintf(copy, sizeof copy, "%s", path) >= sizeof copy)
        return tstop_fail(err, TSTOP_LIMIT, "a path may have %d bytes", PATH_MAX - 1);
    for (char *part = copy; !realpath(part, real); part = dirname(part))
        if (strcmp(part, ".") == 0 || strcmp(part, "/") == 0)
            return tstop_fail_errno(err, errno, "cannot find %s", path);
    return TSTOP_OK;
}

tstop_status tstop_allowed_check_place(const tstop_allowed *allowed, const char *path, tstop_error *err) {
    char real[PATH_MAX];
    TSTOP_TRY(resolve(path, real, err));
    size_t i = 0;
    while (i < allowed->count && !lies_in(real, allowed->folders[i])) i++;
    if (i == allowed->count)
        return tstop_fail(
            err, TSTOP_DENIED,
            "%s leads outside the server's working directory (%s) and the other folders that it may "
            "read. Move it there, or start the server with --allow-dir",
            path, allowed->folders[0]);
    return TSTOP_OK;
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
