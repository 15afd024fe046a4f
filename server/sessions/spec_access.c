#include "server/sessions/spec_access.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define CHECKPOINT_ENDING ".safetensors"

static tstop_status check_length(const char *path, tstop_error *err) {
    if (strlen(path) < PATH_MAX) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "a path may have %d bytes", PATH_MAX - 1);
}

tstop_status tstop_checkpoint_check_access(const char *path, const tstop_allowed *allowed, tstop_error *err) {
    TSTOP_TRY(check_length(path, err));
    TSTOP_TRY(tstop_allowed_check_tree(allowed, path, err));
    struct stat info;
    if (stat(path, &info) == 0) return TSTOP_OK;
    char whole[PATH_MAX + sizeof CHECKPOINT_ENDING];
    (void)snprintf(whole, sizeof whole, "%s" CHECKPOINT_ENDING, path); /* it fits */
    return tstop_allowed_check_tree(allowed, whole, err);
}

typedef tstop_status checker(const tstop_allowed *allowed, const char *path, tstop_error *err);

/* That nothing matches is for the job to say, and only if its mode reads these files. */
static tstop_status check_matches(const char *pattern, checker *check, const tstop_allowed *allowed,
                                  tstop_error *err) {
    tstop_strings files;
    tstop_status status = tstop_files_expand(TSTOP_STRINGS(pattern), &files, err);
    if (status != TSTOP_OK) return status == TSTOP_NOT_FOUND ? TSTOP_OK : status;
    for (size_t i = 0; i < files.count && status == TSTOP_OK; i++)
        status = check(allowed, files.items[i], err);
    tstop_files_release(&files);
    return status;
}

/* Copies the folders before the first wildcard, or all of a pattern that has none, without escapes. Returns
 * the wildcard, or NULL. */
static const char *copy_fixed_part(const char *pattern, char fixed[PATH_MAX]) {
    size_t length = 0;
    for (; *pattern && !strchr("*?[", *pattern); pattern++) {
        if (*pattern == '\\' && pattern[1]) pattern++;
        fixed[length++] = *pattern;
    }
    while (*pattern && length > 0 && fixed[length - 1] != '/') length--;
    fixed[length] = '\0';
    return *pattern ? pattern : NULL;
}

/* Whether the wildcard's name, or a later one, can match "..". The job may make folders that are missing now,
 * so the present matches do not tell where that would lead. */
static bool climbs(const char *pattern, const char *wildcard) {
    while (wildcard > pattern && wildcard[-1] != '/') wildcard--;
    char copy[PATH_MAX], *rest = copy;
    (void)snprintf(copy, sizeof copy, "%s", wildcard); /* it fits */
    for (char *name; (name = strsep(&rest, "/"));) {
        size_t length = strlen(name);
        if (length > 0 && name[length - 1] == '\\') name[length - 1] = '\0'; /* It may escape the slash. */
        if (fnmatch(name, "..", FNM_PERIOD) == 0) return true;
    }
    return false;
}

/* It goes one folder at a time, so that no folder outside is ever listed, and no answer tells what is there.
 */
static tstop_status check_pattern(const char *pattern, const tstop_allowed *allowed, tstop_error *err) {
    TSTOP_TRY(check_length(pattern, err));
    tstop_status as_a_name = tstop_allowed_check_tree(allowed, pattern, err);
    struct stat info;
    if (as_a_name == TSTOP_OK && lstat(pattern, &info) == 0) return TSTOP_OK;

    char part[PATH_MAX];
    const char *wildcard = copy_fixed_part(pattern, part);
    if (!wildcard && strcmp(part, pattern) == 0) return as_a_name;
    TSTOP_TRY(tstop_allowed_check_place(allowed, part, err));
    if (wildcard && climbs(pattern, wildcard))
        return tstop_fail(err, TSTOP_DENIED,
                          "%s could reach .. by or after a wildcard. Write the path without that", pattern);
    for (const char *slash = wildcard; slash && (slash = strchr(slash + 1, '/'));) {
        (void)snprintf(part, sizeof part, "%.*s", (int)(slash - pattern), pattern); /* it fits */
        TSTOP_TRY(check_matches(part, tstop_allowed_check_place, allowed, err));
    }
    return check_matches(pattern, tstop_allowed_check_tree, allowed, err);
}

tstop_status tstop_spec_check_access(const tstop_spec *spec, const tstop_allowed *allowed, tstop_error *err) {
    size_t count;
    const tstop_spec_path *paths = tstop_spec_paths(spec, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = paths[i].path;
        switch (paths[i].access) {
        case TSTOP_SPEC_READS_PATTERN: TSTOP_TRY(check_pattern(path, allowed, err)); break;
        case TSTOP_SPEC_READS: TSTOP_TRY(tstop_checkpoint_check_access(path, allowed, err)); break;
        case TSTOP_SPEC_IMPORTS: TSTOP_TRY(tstop_allowed_check(allowed, path, err)); break;
        case TSTOP_SPEC_WRITES: TSTOP_TRY(tstop_allowed_check_writing(allowed, path, err)); break;
        }
    }
    return TSTOP_OK;
}
