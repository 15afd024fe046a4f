/* From patterns to paths. */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <trainstop/dataset.h>

#include "base/checked.h"
#include "base/file.h"

typedef struct {
    char **paths;
    size_t count, capacity;
} path_list;

static tstop_status add_path(path_list *list, const char *path, tstop_error *err) {
    TSTOP_TRY(tstop_reserve(list->paths, list->capacity, list->count + 1, err));
    list->paths[list->count] = strdup(path);
    if (!list->paths[list->count]) return tstop_fail_no_memory(err);
    list->count++;
    return TSTOP_OK;
}

/* By bytes, because the order of the records must not depend on the locale. */
static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static tstop_status add_matches(path_list *list, const char *pattern, tstop_error *err) {
    struct stat info;
    if (!pattern || !*pattern) return tstop_fail(err, TSTOP_INVALID, "the path of a data file is empty");
    if (stat(pattern, &info) == 0) return add_path(list, pattern, err);
    if (!strpbrk(pattern, "*?[")) {
        tstop_error_set_errno(err, errno, "cannot open the data file %s", pattern);
        return tstop_file_suggest(pattern, err);
    }
    glob_t found = {0};
    int result =
        glob(pattern, GLOB_NOSORT, NULL, &found); /* NOLINT(concurrency-mt-unsafe): only for a tilde */
    tstop_status status = TSTOP_OK;
    if (result == GLOB_NOSPACE)
        status = tstop_fail_no_memory(err);
    else if (result != 0)
        status =
            tstop_fail(err, TSTOP_NOT_FOUND, "no file matches %s. Check the folder and the pattern", pattern);
    else
        qsort((void *)found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, compare_paths);
    for (size_t i = 0; i < found.gl_pathc && status == TSTOP_OK; i++)
        status = add_path(list, found.gl_pathv[i], err);
    globfree(&found);
    return status;
}

tstop_status tstop_files_expand(tstop_strings patterns, tstop_strings *out, tstop_error *err) {
    path_list list = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < patterns.count && status == TSTOP_OK; i++)
        status = add_matches(&list, patterns.items[i], err);
    *out = (tstop_strings){(const char *const *)list.paths, list.count};
    if (status != TSTOP_OK) tstop_files_release(out);
    return status;
}

void tstop_files_release(tstop_strings *files) {
    for (size_t i = 0; i < files->count; i++) free((void *)files->items[i]);
    free((void *)files->items);
    *files = (tstop_strings){0};
}
