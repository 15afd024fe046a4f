/* "import": the other files whose blocks a spec uses. */
#include <string.h>
#include <sys/stat.h>

#include "engine/spec/blocks.h"

enum { MAX_IMPORTS = 32 };

typedef struct {
    tstop_spec *spec;
    const tstop_spec_options *options;
    struct stat seen[MAX_IMPORTS + 1]; /* the spec's own file, then the imports */
} importer;

/* It stays relative where it can, because each node shows it. */
static const char *path_of(const importer *in, const tstop_document *from, const tstop_json *json) {
    tstop_arena *arena = &in->spec->document.arena;
    const char *path = json_string_value(json->value), *slash = strrchr(from->path, '/');
    if (path[0] == '/' || tstop_document_is_patch(from, json)) return path;
    if (from == &in->spec->document && in->options->base_folder)
        return tstop_arena_format(arena, "%s/%s", in->spec->folder, path);
    return slash ? tstop_arena_format(arena, "%.*s/%s", (int)(slash - from->path), from->path, path) : path;
}

static bool is_seen(const importer *in, const struct stat *file) {
    for (size_t i = 0; i <= in->spec->import_count; i++)
        if (in->seen[i].st_dev == file->st_dev && in->seen[i].st_ino == file->st_ino) return true;
    return false;
}

/* A whole spec may be imported for its blocks, and its other keys are then its own affair. */
static tstop_status check_outline(const tstop_document *document, tstop_error *err) {
    static const char *const keys[] = {"$schema", "version", "description", "import", "blocks", NULL};
    const tstop_json *root = &document->root;
    TSTOP_TRY(tstop_spec_check_version(document, err));
    if (!tstop_json_member(root, "model")) TSTOP_TRY(tstop_json_expect_keys(document, root, keys, err));
    if (tstop_json_member(root, "version") &&
        (tstop_json_member(root, "blocks") || tstop_json_member(root, "import")))
        return TSTOP_OK;
    return tstop_fail_at(document, root->offset, err, TSTOP_INVALID,
                         "a file that is imported needs the keys \"version\" and \"blocks\"");
}

static tstop_status import_file(importer *in, const tstop_document *from, const tstop_json *json,
                                tstop_error *err) {
    tstop_spec *spec = in->spec;
    const tstop_spec_options *options = in->options;
    const char *path = "";
    TSTOP_TRY(tstop_json_string(from, json, &path, err));
    path = path_of(in, from, json);
    if (!path) return tstop_fail_no_memory(err);
    if (options->check_import)
        TSTOP_TRY(tstop_json_blame(from, json, options->check_import(options->context, path, err), err));
    struct stat file = {0};
    bool exists = stat(path, &file) == 0;
    if (exists && is_seen(in, &file)) return TSTOP_OK;
    if (spec->import_count == MAX_IMPORTS)
        return tstop_fail_at(from, json->offset, err, TSTOP_LIMIT, "a spec may import %d files. Merge some",
                             MAX_IMPORTS);
    tstop_document *document = &spec->imports[spec->import_count++];
    in->seen[spec->import_count] = file;
    tstop_status status = tstop_document_read(document, path, err);
    if (status != TSTOP_OK) return S_ISREG(file.st_mode) ? status : tstop_json_blame(from, json, status, err);
    TSTOP_TRY(tstop_spec_add_path(spec, NULL, path, TSTOP_SPEC_IMPORTS, &path, err));
    return check_outline(document, err);
}

static tstop_status import_all(importer *in, const tstop_document *from, tstop_error *err) {
    const tstop_json *json = tstop_json_member(&from->root, "import");
    size_t count = 0;
    const tstop_json *paths = json ? tstop_json_items(json, &count) : NULL;
    for (size_t i = 0; i < count; i++) TSTOP_TRY(import_file(in, from, &paths[i], err));
    return TSTOP_OK;
}

tstop_status tstop_spec_read_imports(tstop_spec *spec, const tstop_spec_options *options, tstop_error *err) {
    if (!tstop_json_member(&spec->document.root, "import")) return TSTOP_OK;
    importer in = {.spec = spec, .options = options};
    if (stat(spec->document.path, &in.seen[0]) != 0) in.seen[0] = (struct stat){0};
    spec->imports = tstop_arena_new(&spec->document.arena, tstop_document, MAX_IMPORTS);
    if (!spec->imports) return tstop_fail_no_memory(err);
    TSTOP_TRY(import_all(&in, &spec->document, err));
    for (size_t i = 0; i < spec->import_count; i++) TSTOP_TRY(import_all(&in, &spec->imports[i], err));
    return TSTOP_OK;
}
