/* Makes a spec's paths absolute, and keeps a list of them. It looks at none of the files. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/checked.h"
#include "engine/spec/parts.h"

#define WILDCARDS "*?["

/* A NULL `folder` is the working directory. Before a glob, the folder's own name must match as it is. */
static tstop_status join(tstop_spec *spec, const char *folder, const char *path, bool is_glob,
                         const char **out, tstop_error *err) {
    char working[PATH_MAX];
    if (path[0] == '/') folder = "";
    if (!folder) folder = getcwd(working, sizeof working);
    if (!folder) return tstop_fail_errno(err, errno, "cannot find the working directory, for %s", path);
    tstop_text joined = {0};
    for (const char *next = folder; *next; next++) {
        if (is_glob && strchr(WILDCARDS "\\", *next)) tstop_text_append(&joined, "\\");
        tstop_text_append_bytes(&joined, next, 1);
        if (!next[1] && *next != '/') tstop_text_append(&joined, "/");
    }
    tstop_text_append(&joined, path);
    *out = joined.failed ? NULL : tstop_arena_strdup(&spec->document.arena, tstop_text_string(&joined));
    tstop_text_release(&joined);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_spec_find_folder(tstop_spec *spec, const char *given, tstop_error *err) {
    if (given) return join(spec, NULL, given, false, &spec->folder, err);
    char *path = tstop_arena_strdup(&spec->document.arena, spec->document.path);
    char *folder = tstop_arena_new(&spec->document.arena, char, PATH_MAX);
    if (!path || !folder) return tstop_fail_no_memory(err);
    spec->folder = realpath(dirname(path), folder);
    return spec->folder ? TSTOP_OK
                        : tstop_fail_errno(err, errno, "cannot find the folder of %s", spec->document.path);
}

tstop_status tstop_spec_add_path(tstop_spec *spec, const char *folder, const char *path,
                                 tstop_spec_access access, const char **out, tstop_error *err) {
    bool is_glob = access == TSTOP_SPEC_READS_PATTERN && strpbrk(path, WILDCARDS);
    TSTOP_TRY(join(spec, folder, path, is_glob, out, err));
    TSTOP_TRY(tstop_reserve(spec->paths, spec->path_capacity, spec->path_count + 1, err));
    spec->paths[spec->path_count++] = (tstop_spec_path){*out, access};
    return TSTOP_OK;
}

/* A path that was typed as an override starts at the working directory. */
static const char *start_of(const tstop_spec *spec, const tstop_json *json, const char *folder) {
    return tstop_document_is_patch(&spec->document, json) ? NULL : folder;
}

tstop_status tstop_spec_read_path(tstop_spec *spec, const tstop_json *json, tstop_spec_access access,
                                  const char **out, tstop_error *err) {
    if (!json) return TSTOP_OK;
    const char *path = "", *folder = access == TSTOP_SPEC_READS_PATTERN ? spec->input.folder : spec->folder;
    TSTOP_TRY(tstop_json_string(&spec->document, json, &path, err));
    return tstop_spec_add_path(spec, start_of(spec, json, folder), path, access, out, err);
}

tstop_status tstop_spec_read_folder(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    spec->input.folder = spec->folder;
    if (!json) return TSTOP_OK;
    const char *path = "";
    TSTOP_TRY(tstop_json_string(&spec->document, json, &path, err));
    return join(spec, start_of(spec, json, spec->folder), path, false, &spec->input.folder, err);
}

const char *tstop_mode_key(tstop_mode mode) {
    return mode == TSTOP_TRAIN ? "train" : mode == TSTOP_EVAL ? "eval" : "predict";
}

static tstop_status read_patterns(tstop_spec *spec, const tstop_json *json, tstop_strings *out,
                                  tstop_error *err) {
    if (!json) return TSTOP_OK;
    TSTOP_TRY(tstop_spec_check_files_described(&spec->document, json, err));
    TSTOP_TRY(tstop_json_strings(&spec->document, json, out, err));
    const tstop_json *items = tstop_json_items(json, &out->count);
    const char **patterns = tstop_arena_new(&spec->document.arena, const char *, out->count);
    if (!patterns) return tstop_fail_no_memory(err);
    out->items = patterns;
    for (size_t i = 0; i < out->count; i++)
        TSTOP_TRY(tstop_spec_read_path(spec, &items[i], TSTOP_SPEC_READS_PATTERN, &patterns[i], err));
    return TSTOP_OK;
}

tstop_status tstop_spec_read_files(tstop_spec *spec, const tstop_json *json,
                                   tstop_strings files[TSTOP_MODE_COUNT], tstop_error *err) {
    if (json_is_string(json->value)) return read_patterns(spec, json, &files[TSTOP_TRAIN], err);
    for (tstop_mode mode = TSTOP_TRAIN; mode <= TSTOP_PREDICT; mode++)
        TSTOP_TRY(read_patterns(spec, tstop_json_member(json, tstop_mode_key(mode)), &files[mode], err));
    return TSTOP_OK;
}

const tstop_spec_path *tstop_spec_paths(const tstop_spec *spec, size_t *count) {
    *count = spec->path_count;
    return spec->paths;
}
