#include "engine/input/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/crc32c.h"
#include "engine/random.h"

enum { HASHED_WHOLE_BYTES = 64 << 20, HASHED_END_BYTES = 16 << 10 };

static bool keep_string(const char **string, tstop_arena *arena) {
    if (!*string) return true;
    *string = tstop_arena_strdup(arena, *string);
    return *string != NULL;
}

bool tstop_strings_keep(tstop_strings *strings, tstop_arena *arena) {
    if (strings->count == 0) return true;
    const char **items =
        (const char **)tstop_arena_copy(arena, (const void *)strings->items, strings->count, sizeof *items);
    if (!items) return false;
    for (size_t i = 0; i < strings->count; i++)
        if (!keep_string(&items[i], arena)) return false;
    strings->items = items;
    return true;
}

static const tstop_format_options *keep_options(const tstop_format_options *options, tstop_arena *arena) {
    tstop_format_options *kept = tstop_arena_copy(arena, options, 1, sizeof *kept);
    bool is_kept = kept && keep_string(&kept->csv.encoding, arena) && keep_string(&kept->csv.dates, arena) &&
                   tstop_strings_keep(&kept->csv.column_names, arena) &&
                   tstop_strings_keep(&kept->csv.missing, arena) &&
                   tstop_strings_keep(&kept->csv.skip_rows_without, arena);
    return is_kept ? kept : NULL;
}

static tstop_status open_file(tstop_file_reader *reader, size_t file, tstop_source_layout *layout,
                              tstop_error *err) {
    const tstop_file_set *set = reader->set;
    const char *path = set->files.items[file];
    tstop_file_reader_close(reader);
    reader->request = set->request;
    reader->request.path = path;
    reader->request.first_features = set->stored;
    reader->open_file = file;
    *layout = (tstop_source_layout){0};
    if (set->format->open(&reader->request, &reader->handle, layout, err) == TSTOP_OK) {
        reader->has_met_compression |= layout->is_compressed;
        return TSTOP_OK;
    }
    tstop_file_reader_close(reader);
    if (path && !strstr(err->message, path)) tstop_error_prefix(err, "%s", path);
    return tstop_error_status(err);
}

static tstop_status keep_stored(tstop_file_set *set, const tstop_source_layout *layout, tstop_arena *arena,
                                tstop_error *err) {
    if (layout->feature_count == 0) return TSTOP_OK;
    set->stored = tstop_arena_copy(arena, layout->features, layout->feature_count, sizeof *set->stored);
    if (!set->stored) return tstop_fail_no_memory(err);
    set->stored_count = layout->feature_count;
    for (size_t i = 0; i < set->stored_count; i++)
        if (!keep_string(&set->stored[i].name, arena) ||
            !tstop_strings_keep(&set->stored[i].class_names, arena))
            return tstop_fail_no_memory(err);
    return TSTOP_OK;
}

/* Takes the features of the first file that has any. */
static tstop_status describe(tstop_file_set *set, tstop_arena *arena, tstop_error *err) {
    tstop_file_reader reader = {.set = set};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < set->files.count && status == TSTOP_OK && !set->stored; i++) {
        tstop_source_layout layout;
        status = open_file(&reader, i, &layout, err);
        if (status == TSTOP_OK) status = keep_stored(set, &layout, arena, err);
    }
    tstop_file_reader_close(&reader);
    return status;
}

static tstop_status count_file(tstop_file_set *set, tstop_file_reader *reader, size_t file,
                               tstop_arena *arena, tstop_error *err) {
    tstop_source_layout layout;
    TSTOP_TRY(open_file(reader, file, &layout, err));
    set->is_compressed |= layout.is_compressed;
    set->folder_hash = tstop_random_bits(set->folder_hash, layout.fingerprint);
    if (__builtin_add_overflow(set->starts[file], layout.record_count, &set->starts[file + 1]))
        return tstop_fail(err, TSTOP_LIMIT, "%s claims more records than can be counted",
                          set->files.items[file]);
    set->record_paths[file] = layout.record_paths;
    return tstop_strings_keep(&set->record_paths[file], arena) ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_file_set_take_count(tstop_file_set *set, tstop_arena *arena, tstop_error *err) {
    if (!set->format->is_counted) return TSTOP_OK;
    set->starts = tstop_arena_new(arena, int64_t, set->files.count + 1);
    set->record_paths = tstop_arena_new(arena, tstop_strings, set->files.count);
    if (!set->starts || !set->record_paths) return tstop_fail_no_memory(err);
    tstop_file_reader reader = {.set = set};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < set->files.count && status == TSTOP_OK; i++)
        status = count_file(set, &reader, i, arena, err);
    tstop_file_reader_close(&reader);
    return status;
}

tstop_status tstop_file_set_open(tstop_file_set *set, const char *format, tstop_strings patterns,
                                 const tstop_source_request *request, tstop_arena *arena, tstop_error *err) {
    if (patterns.count == 0)
        return tstop_fail(err, TSTOP_INVALID, "the input names no files. Give a path or a glob");
    tstop_strings files;
    TSTOP_TRY(tstop_files_expand(patterns, &files, err));
    *set = (tstop_file_set){.files = files, .request = *request};
    set->request.options = keep_options(request->options, arena);
    bool is_kept = set->request.options && tstop_strings_keep(&set->files, arena);
    tstop_files_release(&files);
    if (!is_kept) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_data_format_find(format, set->files.items[0], &set->format, err));
    return describe(set, arena, err);
}

tstop_status tstop_file_set_of_memory(tstop_file_set *set, const tstop_tensor *values, tstop_arena *arena,
                                      tstop_error *err) {
    static const char *const no_path[] = {NULL};
    *set = (tstop_file_set){.format = &tstop_format_memory, .files = {no_path, 1}, .request.values = values};
    return describe(set, arena, err);
}

int64_t tstop_file_set_count(const tstop_file_set *set) {
    return set->starts ? set->starts[set->files.count] : -1;
}

static bool hash_range(int fd, off_t start, off_t end, uint32_t *crc) {
    char buffer[HASHED_END_BYTES];
    while (start < end) {
        ssize_t got = pread(fd, buffer, tstop_size_min(sizeof buffer, (size_t)(end - start)), start);
        if (got == 0) break;
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return false;
        *crc = tstop_crc32c(*crc, buffer, (size_t)got);
        start += got;
    }
    return true;
}

static tstop_status hash_file(const char *path, off_t size, bool whole, uint64_t *hash, tstop_error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return tstop_fail_errno(err, errno, "cannot open the data file %s", path);
    uint32_t crc = 0;
    bool is_read = whole || size <= (off_t)2 * HASHED_END_BYTES
                       ? hash_range(fd, 0, size, &crc)
                       : hash_range(fd, 0, HASHED_END_BYTES, &crc) &&
                             hash_range(fd, size - HASHED_END_BYTES, size, &crc);
    int cause = errno;
    (void)close(fd);
    *hash = tstop_random_bits(tstop_random_bits(*hash, (uint64_t)size), crc);
    return is_read ? TSTOP_OK : tstop_fail_errno(err, cause, "cannot read %s", path);
}

/* It is 0 for a folder, and for a path whose fault opening it will report. */
static off_t file_size(const char *path) {
    struct stat info;
    return path && stat(path, &info) == 0 && S_ISREG(info.st_mode) ? info.st_size : 0;
}

tstop_status tstop_file_set_identify(const tstop_file_set *set, uint64_t *hash, uint64_t *bytes,
                                     tstop_error *err) {
    uint64_t total = 0;
    for (size_t i = 0; i < set->files.count; i++) total += (uint64_t)file_size(set->files.items[i]);
    *bytes += total;
    *hash = tstop_random_bits(*hash, set->folder_hash);
    for (size_t i = 0; i < set->files.count; i++) {
        off_t size = file_size(set->files.items[i]);
        if (size > 0) TSTOP_TRY(hash_file(set->files.items[i], size, total <= HASHED_WHOLE_BYTES, hash, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_file_set_locate(const tstop_file_set *set, const tstop_origin *origin, tstop_error *err) {
    const char *path = set->files.items[origin->file];
    if (origin->line > 0)
        tstop_error_prefix(err, "record %" PRId64 " at line %" PRId64, origin->record, origin->line);
    else if (origin->offset >= 0)
        tstop_error_prefix(err, "record %" PRId64 " at byte %" PRId64, origin->record, origin->offset);
    else
        tstop_error_prefix(err, "record %" PRId64, origin->record);
    if (path) tstop_error_prefix(err, "%s", path);
    return tstop_error_status(err);
}

static tstop_status take_position(tstop_file_reader *reader, tstop_error *err) {
    const tstop_file_set *set = reader->set;
    const tstop_origin *next = &reader->next;
    bool is_open = reader->handle && reader->open_file == next->file;
    if (is_open && !reader->must_seek) return TSTOP_OK;
    /* Only opening finds the first record of a file that is not counted. */
    if (!is_open || (next->record == 0 && !set->starts)) {
        tstop_source_layout layout;
        TSTOP_TRY(open_file(reader, next->file, &layout, err));
        is_open = false;
    }
    if ((is_open || next->record > 0) && set->format->seek(reader->handle, next, err) != TSTOP_OK)
        return tstop_file_set_locate(set, next, err);
    reader->must_seek = false;
    return TSTOP_OK;
}

tstop_status tstop_file_reader_next(tstop_file_reader *reader, tstop_raw_record *out, tstop_error *err) {
    const tstop_file_set *set = reader->set;
    tstop_origin *next = &reader->next;
    for (; next->file < set->files.count;
         *next = (tstop_origin){.number = next->number, .file = next->file + 1}) {
        TSTOP_TRY(take_position(reader, err));
        *out = (tstop_raw_record){.origin = {next->number, next->record, -1, 0, next->file}};
        if (set->format->read(reader->handle, out, err) != TSTOP_OK)
            return tstop_file_set_locate(set, &out->origin, err);
        if (out->is_end) continue;
        next->number++;
        next->record++;
        return TSTOP_OK;
    }
    *out = (tstop_raw_record){.is_end = true};
    return TSTOP_OK;
}

void tstop_file_reader_seek(tstop_file_reader *reader, const tstop_origin *origin) {
    const int64_t *starts = reader->set->starts;
    reader->next = *origin;
    reader->must_seek = true;
    if (!starts) return;
    size_t low = 0;
    for (size_t high = reader->set->files.count + 1; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(starts[middle] <= origin->number ? &low : &high) = middle;
    }
    reader->next = (tstop_origin){origin->number, origin->number - starts[low], -1, 0, low};
}

void tstop_file_reader_close(tstop_file_reader *reader) {
    if (reader->handle) reader->set->format->close(reader->handle);
    reader->handle = NULL;
}
