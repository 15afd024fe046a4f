#include "predictions/arrays.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/npy.h"

/* The rows are counted only at the end, so the header is first written with room for any number. */
static tstop_status write_header(cli_outfile *file, tstop_type type, tstop_error *err) {
    enum { LENGTH_OFFSET = 8, LENGTH_BYTES = 2 };
    tstop_text header = {0}, longest = {0};
    tstop_npy_header(&type, &header);
    type.shape.dims[0] = INT64_MAX;
    tstop_npy_header(&type, &longest);
    tstop_status status = header.failed || longest.failed ? tstop_fail_no_memory(err) : TSTOP_OK;
    if (status == TSTOP_OK) {
        size_t start = LENGTH_OFFSET + LENGTH_BYTES;
        memset(longest.bytes + start, ' ', longest.length - start - 1);
        memcpy(longest.bytes + start, header.bytes + start, header.length - start - 1);
        status = lseek(file->fd, 0, SEEK_SET) == 0
                     ? cli_outfile_write(file, longest.bytes, longest.length, err)
                     : tstop_fail_errno(err, errno, "cannot write %s", file->path.bytes);
    }
    tstop_text_release(&header);
    tstop_text_release(&longest);
    return status;
}

/* A name is the spec's text, and must not lead out of the folder, nor meet another. */
static void append_file_name(tstop_text *path, const char *name) {
    for (; *name; name++) {
        unsigned char byte = (unsigned char)*name;
        tstop_text_format(path, byte == '/' || byte == '%' || byte < ' ' ? "%%%02X" : "%c", byte);
    }
    tstop_text_append(path, ".npy");
}

static tstop_status open_file(cli_arrays *arrays, const cli_column *column, tstop_error *err) {
    TSTOP_TRY(tstop_make_folders(arrays->folder, 0777, err));
    tstop_text path = {0};
    tstop_text_format(&path, "%s/", arrays->folder);
    append_file_name(&path, column->name);
    size_t position = arrays->count++;
    tstop_type *type = &arrays->files[position].type;
    *type = column->values.type;
    type->shape.dims[0] = 0;
    tstop_status status = tstop_text_status(&path, err);
    if (status == TSTOP_OK) status = cli_outfile_open(&arrays->files[position].file, path.bytes, err);
    tstop_text_release(&path);
    return status == TSTOP_OK ? write_header(&arrays->files[position].file, *type, err) : status;
}

tstop_status cli_arrays_add(cli_arrays *arrays, const cli_columns *columns, tstop_error *err) {
    TSTOP_TRY(cli_columns_check_shapes(columns, err));
    for (size_t i = 0; columns->origin_count + i < columns->count; i++) {
        const cli_column *column = &columns->items[columns->origin_count + i];
        if (i == arrays->count) TSTOP_TRY(open_file(arrays, column, err));
        size_t bytes;
        TSTOP_TRY(tstop_type_bytes(&column->values.type, &bytes, err));
        TSTOP_TRY(cli_outfile_write(&arrays->files[i].file, column->values.data, bytes, err));
        arrays->files[i].type.shape.dims[0] += (int64_t)columns->rows;
    }
    return TSTOP_OK;
}

tstop_status cli_arrays_keep(cli_arrays *arrays, tstop_error *err) {
    for (size_t i = 0; i < arrays->count; i++)
        TSTOP_TRY(write_header(&arrays->files[i].file, arrays->files[i].type, err));
    for (size_t i = 0; i < arrays->count; i++) TSTOP_TRY(cli_outfile_keep(&arrays->files[i].file, err));
    return TSTOP_OK;
}

void cli_arrays_release(cli_arrays *arrays) {
    while (arrays->count > 0) cli_outfile_release(&arrays->files[--arrays->count].file);
}
