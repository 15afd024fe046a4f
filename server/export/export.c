#include "server/export/export.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"
#include "debug/inspect/excerpt.h"
#include "engine/npy.h"
#include "engine/vector/convert.h"
#include "server/export/folder.h"
#include "server/export/stream.h"
#include "server/rpc/json.h"

/* A file is its head, then `bytes` bytes that lie at `data` or else come from the selection. */
typedef struct {
    tstop_text head;
    size_t bytes;
    const void *data;
    const tstop_view *view;
    const tstop_selection *selection;
} contents;

/* A backslash divides too, since the client may run on Windows. */
static const char *base_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\') name--;
    return name;
}

static bool has_control_character(const char *name) {
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++)
        if (*byte < ' ' || *byte == 0x7f || (byte[0] == 0xc2 && byte[1] < 0xa0)) return true; /* or a C1 */
    return false;
}

tstop_status tstop_export_check(const char *requested, tstop_error *err) {
    const char *name = base_name(requested);
    if (strlen(name) > NAME_MAX || strlen(requested) >= PATH_MAX)
        return tstop_fail(err, TSTOP_LIMIT,
                          "a file's name may have %d bytes and its path %d. Give a shorter one", NAME_MAX,
                          PATH_MAX - 1);
    if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return tstop_fail(err, TSTOP_INVALID, "\"%s\" names no file. End it with a name, such as out.npy",
                          requested);
    if (has_control_character(name))
        return tstop_fail(err, TSTOP_INVALID, "the file's name holds a control character. Give another");
    return TSTOP_OK;
}

bool tstop_export_prints_all(bool all, const char *requested, const tstop_shape *shape) {
    return all && (!requested || tstop_shape_count(shape) <= TSTOP_EXCERPT_LIMIT);
}

static tstop_status write_contents(const void *source, int fd, const char *path, tstop_error *err) {
    const contents *file = source;
    TSTOP_TRY(tstop_file_write_all(fd, file->head.bytes, file->head.length, path, err));
    if (file->selection)
        return tstop_stream_selection(file->view, file->selection,
                                      tstop_npy_dtype(file->selection->tensor->type.dtype), fd, path, err);
    return tstop_file_write_all(fd, file->data, file->bytes, path, err);
}

static json_t *describe(const char *requested, size_t bytes, const tstop_export_place *place) {
    tstop_text url = {0};
    tstop_text_format(&url, TSTOP_EXPORT_ROUTE "%s/", place->id);
    tstop_http_append_escaped(&url, base_name(requested));
    json_t *export = json_pack("{s:o, s:o, s:I, s:o, s:s}", "requested", tstop_json_text(requested), "name",
                               tstop_json_text(base_name(requested)), "bytes", (json_int_t)bytes, "path",
                               tstop_json_text(place->path), "url", url.failed ? NULL : url.bytes);
    tstop_text_release(&url);
    return export;
}

static void add_to_data(json_t **data, json_t *export) {
    bool is_first = !json_object_get(*data, "export");
    if (is_first) {
        tstop_json_put(data, "path", json_incref(json_object_get(export, "path")));
        tstop_json_put(data, "url", json_incref(json_object_get(export, "url")));
    }
    tstop_json_put(data, is_first ? "export" : "text_export", export);
}

static void announce(tstop_console *console, const char *requested, size_t bytes,
                     const tstop_export_place *place) {
    add_to_data(&console->data, describe(requested, bytes, place));
    tstop_page_line(&console->page, TSTOP_STYLE_DIM, "Exported %s, %zu bytes.", base_name(requested), bytes);
}

static tstop_status export_contents(tstop_console *console, const contents *file, const char *requested,
                                    tstop_error *err) {
    TSTOP_TRY(tstop_export_check(requested, err));
    TSTOP_TRY(tstop_text_status(&file->head, err));
    const char *name = base_name(requested);
    size_t bytes;
    if (!tstop_size_add(file->head.length, file->bytes, &bytes)) bytes = SIZE_MAX; /* past any quota */
    tstop_export_place place;
    tstop_status status = tstop_exports_add(tstop_session_exports(console->session), name, bytes,
                                            write_contents, file, &place, err);
    TSTOP_TRY(tstop_context(err, status, "cannot export %s", name));
    announce(console, requested, bytes, &place);
    return TSTOP_OK;
}

static tstop_status export_npy(tstop_console *console, const tstop_type *type, contents file,
                               const char *requested, tstop_error *err) {
    TSTOP_TRY(tstop_type_bytes(type, &file.bytes, err));
    tstop_npy_header(type, &file.head);
    tstop_status status = export_contents(console, &file, requested, err);
    tstop_text_release(&file.head);
    return status;
}

tstop_status tstop_export_selection(tstop_console *console, const tstop_selection *selection,
                                    const char *requested, tstop_error *err) {
    tstop_type type = {tstop_npy_dtype(selection->tensor->type.dtype), selection->shape};
    return export_npy(console, &type, (contents){.view = console->view, .selection = selection}, requested,
                      err);
}

tstop_status tstop_export_tensor(tstop_console *console, const tstop_tensor *tensor, const char *requested,
                                 tstop_error *err) {
    tstop_type type = {tstop_npy_dtype(tensor->type.dtype), tensor->type.shape};
    if (type.dtype == tensor->type.dtype)
        return export_npy(console, &type, (contents){.data = tensor->data}, requested, err);
    tstop_tensor wide;
    TSTOP_TRY(tstop_tensor_alloc(&type, &wide, err));
    tstop_convert(type.dtype, wide.data, tensor->type.dtype, tensor->data, tstop_shape_count(&type.shape));
    tstop_status status = export_npy(console, &type, (contents){.data = wide.data}, requested, err);
    tstop_tensor_release(&wide);
    return status;
}

typedef struct {
    const tstop_view *view;
    const tstop_bundle_contents *contents;
    size_t *bytes; /* that it came to */
} bundle_file;

static tstop_status write_bundle(const void *source, int fd, const char *path, tstop_error *err) {
    const bundle_file *file = source;
    /* The writer measures the disk's room itself, which must not count what the folder has set aside. */
    if (ftruncate(fd, 0) != 0) return tstop_fail_errno(err, errno, "cannot write %s", path);
    TSTOP_TRY(tstop_bundle_write(file->view, file->contents, fd, path, err));
    struct stat info;
    if (fstat(fd, &info) != 0) return tstop_fail_errno(err, errno, "cannot find the size of %s", path);
    *file->bytes = (size_t)info.st_size;
    return TSTOP_OK;
}

tstop_status tstop_export_bundle(tstop_console *console, const tstop_bundle_contents *bundle,
                                 const char *requested, tstop_error *err) {
    TSTOP_TRY(tstop_export_check(requested, err));
    size_t bytes = 0;
    tstop_export_place place;
    tstop_status status = tstop_exports_add(tstop_session_exports(console->session), base_name(requested),
                                            tstop_bundle_size_bound(console->view, bundle), write_bundle,
                                            &(bundle_file){console->view, bundle, &bytes}, &place, err);
    TSTOP_TRY(tstop_context(err, status, "cannot export %s", base_name(requested)));
    announce(console, requested, bytes, &place);
    return TSTOP_OK;
}

tstop_status tstop_export_text(tstop_console *console, const tstop_text *text, const char *requested,
                               tstop_error *err) {
    TSTOP_TRY(tstop_text_status(text, err));
    return export_contents(console, &(contents){.data = text->bytes, .bytes = text->length}, requested, err);
}

tstop_status tstop_export_page(tstop_console *console, const char *requested, tstop_error *err) {
    TSTOP_TRY(tstop_page_status(&console->page, err));
    return tstop_export_text(console, &console->page.text, requested, err);
}
