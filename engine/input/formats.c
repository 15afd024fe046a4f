/* Finds a format, by its name or by a file's content. */
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/checked.h"
#include "engine/input/source.h"
#include "engine/input/stream.h"

enum { HEAD_BYTES = 4096 };

static const tstop_data_format *const formats[] = {
#define TSTOP_FORMAT(name) &tstop_format_##name,
#include "engine/input/formats.def"
#undef TSTOP_FORMAT
};

static tstop_status list_formats(tstop_error *err) {
    for (size_t i = 0; i < TSTOP_COUNT(formats); i++)
        tstop_error_append(err, "%s%s", i ? ", " : "", formats[i]->name);
    return tstop_error_status(err);
}

static tstop_status recognise(const char *path, const uint8_t *head, size_t length,
                              const tstop_data_format **out, tstop_error *err) {
    const char *ending = strrchr(path, '.');
    bool is_binary = head && !tstop_format_csv.recognises(path, head, length);
    if (is_binary && ending && (strncasecmp(ending, ".xls", 4) == 0 || strcasecmp(ending, ".ods") == 0))
        return tstop_fail(err, TSTOP_UNSUPPORTED, "%s is a workbook. In the spreadsheet, save it as CSV",
                          path);
    for (size_t i = 0; i < TSTOP_COUNT(formats); i++) {
        *out = formats[i];
        if (formats[i]->recognises(path, head, length)) return TSTOP_OK;
    }
    *out = NULL;
    if (head && length == 0)
        return tstop_fail(err, TSTOP_INVALID, "%s is empty, so it holds no records", path);
    tstop_error_set(err, TSTOP_UNSUPPORTED,
                    "cannot tell the format of %s. Name its format, or save it as one of: ", path);
    return list_formats(err);
}

static tstop_status recognise_file(const char *path, const tstop_data_format **out, tstop_error *err) {
    tstop_stream *stream;
    tstop_bytes head;
    TSTOP_TRY(tstop_stream_open(path, &stream, err));
    tstop_status status = tstop_context(err, tstop_stream_peek(stream, HEAD_BYTES, &head, err), "%s", path);
    if (status == TSTOP_OK)
        status = recognise(path, head.length ? (const uint8_t *)head.data : (const uint8_t *)"",
                           tstop_size_min(head.length, HEAD_BYTES), out, err);
    tstop_stream_close(stream);
    return status;
}

tstop_status tstop_data_format_find(const char *name, const char *path, const tstop_data_format **out,
                                    tstop_error *err) {
    *out = NULL;
    if (!name) {
        struct stat info;
        bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
        return is_folder ? recognise(path, NULL, 0, out, err) : recognise_file(path, out, err);
    }
    for (size_t i = 0; i < TSTOP_COUNT(formats); i++) {
        if (strcasecmp(formats[i]->name, name) != 0) continue;
        *out = formats[i];
        return TSTOP_OK;
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no format \"%s\". Use one of: ", name);
    return list_formats(err);
}
