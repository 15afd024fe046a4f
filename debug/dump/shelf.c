#include "debug/dump/shelf.h"

#include <sys/stat.h>

#include "debug/dump/dump.h"

static const tstop_series_naming naming = {"stop-", ".tsdump", .digits = 6, .least = 1};

const char *tstop_shelf_path(tstop_arena *arena, const char *folder, uint64_t id) {
    return tstop_series_path(&naming, arena, folder, id);
}

static tstop_status add_file(tstop_series *shelf, const char *path, tstop_error *err) {
    tstop_dump_label label;
    tstop_status status = tstop_dump_peek(path, &label, err);
    if (status == TSTOP_OK)
        status = tstop_series_add(shelf, label.stop->stop->id, tstop_arena_strdup(&shelf->arena, path), err);
    tstop_dump_label_release(&label);
    return status;
}

tstop_status tstop_shelf_read(const char *path, tstop_series *shelf, tstop_error *err) {
    *shelf = (tstop_series){0};
    struct stat info;
    if (stat(path, &info) == 0 && !S_ISDIR(info.st_mode)) return add_file(shelf, path, err);
    tstop_status status = tstop_series_read(&naming, path, shelf, err);
    return status == TSTOP_NOT_FOUND ? TSTOP_OK : status;
}
