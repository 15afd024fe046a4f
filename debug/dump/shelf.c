#include "debug/dump/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "debug/dump/dump.h"

#define PREFIX "stop-"
#define NAME PREFIX "%06" PRIu64 ".tsdump"

const char *tstop_shelf_path(tstop_arena *arena, const char *folder, uint64_t id) {
    return tstop_arena_format(arena, "%s/" NAME, folder, id);
}

/* 0 unless it is the very name of a stop. */
static uint64_t id_of(const char *name) {
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0) return 0;
    uint64_t id = strtoull(name + strlen(PREFIX), NULL, 10);
    char expected[64];
    (void)snprintf(expected, sizeof expected, NAME, id);
    return id <= INT64_MAX && strcmp(name, expected) == 0 ? id : 0;
}

static tstop_status add(tstop_shelf *shelf, uint64_t id, const char *path, tstop_error *err) {
    if (!path) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_reserve(shelf->dumps, shelf->capacity, shelf->count + 1, err));
    shelf->dumps[shelf->count++] = (tstop_shelved){id, path};
    return TSTOP_OK;
}

static tstop_status add_file(tstop_shelf *shelf, const char *path, tstop_error *err) {
    tstop_dump_label label;
    tstop_status status = tstop_dump_peek(path, &label, err);
    if (status == TSTOP_OK)
        status = add(shelf, label.stop->stop->id, tstop_arena_strdup(&shelf->arena, path), err);
    tstop_dump_label_release(&label);
    return status;
}

static int compare_ids(const void *left, const void *right) {
    const tstop_shelved *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

tstop_status tstop_shelf_read(const char *path, tstop_shelf *shelf, tstop_error *err) {
    *shelf = (tstop_shelf){0};
    DIR *folder = opendir(path);
    if (!folder && errno == ENOENT) return TSTOP_OK;
    if (!folder && errno == ENOTDIR) return add_file(shelf, path, err);
    if (!folder) return tstop_fail_errno(err, errno, "cannot list the dumps in %s", path);
    tstop_status status = TSTOP_OK;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream. */
    for (const struct dirent *entry; status == TSTOP_OK && (entry = readdir(folder));) {
        uint64_t id = id_of(entry->d_name);
        if (id) status = add(shelf, id, tstop_shelf_path(&shelf->arena, path, id), err);
    }
    (void)closedir(folder);
    if (shelf->count) qsort(shelf->dumps, shelf->count, sizeof *shelf->dumps, compare_ids);
    return status;
}

size_t tstop_shelf_count_before(const tstop_shelf *shelf, uint64_t id) {
    size_t count = shelf->count;
    while (count > 0 && shelf->dumps[count - 1].id >= id) count--;
    return count;
}

void tstop_shelf_release(tstop_shelf *shelf) {
    free(shelf->dumps);
    tstop_arena_release(&shelf->arena);
    *shelf = (tstop_shelf){0};
}
