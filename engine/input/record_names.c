#include "engine/input/record_names.h"

#include <inttypes.h>
#include <string.h>

#include "base/nearest.h"
#include "engine/input/file_set.h"

typedef struct {
    const char *typed, *path, *rival;
    tstop_origin origin;
    tstop_nearest nearest;
} file_search;

static void consider(file_search *search, const char *path, size_t file, int64_t record) {
    if (!path || (search->path && strcmp(search->path, search->typed) == 0)) return;
    size_t length = strlen(path), typed = strlen(search->typed);
    if (length < typed || strcmp(path + length - typed, search->typed) != 0 ||
        (length > typed && path[length - typed - 1] != '/'))
        return;
    search->rival = length > typed ? search->path : NULL;
    search->path = path;
    search->origin = (tstop_origin){.record = record, .offset = -1, .file = file};
}

static tstop_status find_file(const tstop_file_set *set, const char *typed, int64_t record, tstop_origin *out,
                              tstop_error *err) {
    file_search search = {.typed = typed, .nearest = {.typed = typed}};
    for (size_t file = 0; file < set->files.count; file++) {
        consider(&search, set->files.items[file], file, record);
        if (set->files.items[file]) tstop_nearest_offer(&search.nearest, set->files.items[file]);
        for (size_t i = 0; set->record_paths && i < set->record_paths[file].count; i++)
            consider(&search, set->record_paths[file].items[i], file, (int64_t)i);
    }
    if (search.rival)
        return tstop_fail(err, TSTOP_INVALID, "%.200s could be %s or %s. Give more of its path", typed,
                          search.rival, search.path);
    *out = search.origin;
    if (search.path) return TSTOP_OK;
    tstop_error_set(err, TSTOP_NOT_FOUND, "the training input has no file \"%.200s\"", typed);
    return tstop_nearest_suggest(&search.nearest, err);
}

static tstop_status fail_past_end(const char *name, int64_t count, int64_t record, tstop_error *err) {
    return tstop_fail(err, TSTOP_RANGE, "there is no record %" PRId64 ": %s has %" PRId64 ", numbered from 0",
                      record, name, count);
}

static tstop_status number_record(const tstop_file_set *set, const tstop_batch *batch, tstop_origin *origin,
                                  tstop_error *err) {
    const char *path = set->files.items[origin->file];
    int64_t start = origin->file == 0 ? 0 : -1;
    if (set->starts) {
        start = set->starts[origin->file];
        int64_t count = set->starts[origin->file + 1] - start;
        if (origin->record >= count) return fail_past_end(path, count, origin->record, err);
    }
    for (size_t row = 0; start < 0 && batch && row < batch->rows; row++)
        if (batch->origins[row].file == origin->file)
            start = batch->origins[row].number - batch->origins[row].record;
    if (start >= 0 && !__builtin_add_overflow(start, origin->record, &origin->number)) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_STATE,
        "%s is read as a stream, and the job's batch has no row of it, so its records cannot be "
        "numbered now. Give the record's number among those of all the files",
        path);
}

static tstop_status place_number(const tstop_file_set *set, const tstop_batch *batch, int64_t number,
                                 tstop_origin *out, tstop_error *err) {
    *out = (tstop_origin){.number = number, .record = set->files.count == 1 ? number : -1, .offset = -1};
    for (size_t row = 0; batch && row < batch->rows; row++)
        if (batch->origins[row].number == number) *out = batch->origins[row];
    if (!set->starts) return TSTOP_OK;
    int64_t count = set->starts[set->files.count];
    if (number >= count) return fail_past_end("the training input", count, number, err);
    for (out->file = 0; set->starts[out->file + 1] <= number;) out->file++;
    out->record = number - set->starts[out->file];
    return TSTOP_OK;
}

tstop_status tstop_dataset_find_record(const tstop_dataset *dataset, const tstop_batch *batch,
                                       const char *file, int64_t record, tstop_origin *out,
                                       tstop_error *err) {
    const tstop_file_set *set = tstop_dataset_origin_files(dataset);
    if (record < 0 && !*file)
        return tstop_fail(err, TSTOP_RANGE, "there is no record %" PRId64 ": they are numbered from 0",
                          record);
    if (!*file) return place_number(set, batch, record, out, err);
    TSTOP_TRY(find_file(set, file, record, out, err));
    if (out->record < 0)
        return tstop_fail(err, TSTOP_INVALID, "%.200s holds many records. Name one, as in %.200s:17", file,
                          file);
    return number_record(set, batch, out, err);
}
