#include "base/series.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

#define NAME "%s%0*" PRIu64 "%s"

const char *tstop_series_path(const tstop_series_naming *naming, tstop_arena *arena, const char *folder,
                              uint64_t number) {
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    return tstop_arena_format(arena, "%s%s" NAME, folder, has_slash ? "" : "/", naming->prefix,
                              naming->digits, number, naming->suffix);
}

static bool read_name(const tstop_series_naming *naming, const char *name, uint64_t *number) {
    if (strncmp(name, naming->prefix, strlen(naming->prefix)) != 0) return false;
    *number = strtoull(name + strlen(naming->prefix), NULL, 10);
    char expected[NAME_MAX + 1];
    (void)snprintf(expected, sizeof expected, NAME, naming->prefix, naming->digits, *number, naming->suffix);
    return *number >= naming->least && *number <= INT64_MAX && strcmp(name, expected) == 0;
}

tstop_status tstop_series_add(tstop_series *series, uint64_t number, const char *path, tstop_error *err) {
    if (!path) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_reserve(series->files, series->capacity, series->count + 1, err));
    series->files[series->count++] = (tstop_series_file){number, path};
    return TSTOP_OK;
}

static int compare_numbers(const void *left, const void *right) {
    const tstop_series_file *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

tstop_status tstop_series_read(const tstop_series_naming *naming, const char *folder, tstop_series *series,
                               tstop_error *err) {
    *series = (tstop_series){0};
    DIR *stream = opendir(folder);
    if (!stream) return tstop_fail_errno(err, errno, "cannot list the folder %s", folder);
    tstop_status status = TSTOP_OK;
    while (status == TSTOP_OK) {
        errno = 0;
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream. */
        const struct dirent *entry = readdir(stream);
        if (!entry && errno) status = tstop_fail_errno(err, errno, "cannot list the folder %s", folder);
        if (!entry) break;
        uint64_t number;
        if (read_name(naming, entry->d_name, &number))
            status = tstop_series_add(series, number,
                                      tstop_series_path(naming, &series->arena, folder, number), err);
    }
    (void)closedir(stream);
    if (series->count) qsort(series->files, series->count, sizeof *series->files, compare_numbers);
    return status;
}

size_t tstop_series_count_before(const tstop_series *series, uint64_t number) {
    size_t count = series->count;
    while (count > 0 && series->files[count - 1].number >= number) count--;
    return count;
}

void tstop_series_release(tstop_series *series) {
    free(series->files);
    tstop_arena_release(&series->arena);
    *series = (tstop_series){0};
}
