#include "debug/probe/journal/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "protocol/journal.h"

enum { MAX_LINE_BYTES = 1 << 20 };

tstop_status tstop_journal_file_init(tstop_journal_file *file, const char *folder, tstop_error *err) {
    tstop_text_append(&file->folder, folder);
    tstop_text_format(&file->path, "%s/journal.jsonl", folder);
    TSTOP_TRY(tstop_text_status(&file->folder, err));
    return tstop_text_status(&file->path, err);
}

void tstop_journal_file_release(tstop_journal_file *file) {
    tstop_text_release(&file->folder);
    tstop_text_release(&file->path);
    tstop_text_release(&file->unwritten);
    *file = (tstop_journal_file){0};
}

void tstop_journal_file_add(tstop_journal_file *file, const json_t *line) {
    if (file->path.bytes) tstop_journal_write_line(line, &file->unwritten);
}

static tstop_status fail_errno(const char *verb, const char *path, tstop_error *err) {
    return tstop_fail(err, errno == ENOENT ? TSTOP_NOT_FOUND : TSTOP_IO, "cannot %s %s: %s", verb, path,
                      strerror(errno));
}

/* It cuts off what is torn, and writes the last line break again, which may be all that was missing. */
static tstop_status append(const tstop_journal_file *file, int fd, tstop_error *err) {
    const char *path = file->path.bytes;
    if (ftruncate(fd, (off_t)(file->length ? file->length - 1 : 0)) != 0)
        return fail_errno("write", path, err);
    if (file->length) TSTOP_TRY(tstop_file_write_all(fd, "\n", 1, path, err));
    TSTOP_TRY(tstop_file_write_all(fd, file->unwritten.bytes, file->unwritten.length, path, err));
    if (fsync(fd) != 0) return fail_errno("flush", path, err);
    return file->length ? TSTOP_OK : tstop_flush_folder(file->folder.bytes, err);
}

static tstop_status write_lines(const tstop_journal_file *file, tstop_error *err) {
    TSTOP_TRY(tstop_text_status(&file->unwritten, err));
    int fd = open(file->path.bytes, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) return fail_errno("write", file->path.bytes, err);
    tstop_status status = append(file, fd, err);
    (void)close(fd); /* fsync has told of any failure */
    return status;
}

void tstop_journal_file_flush(tstop_journal_file *file) {
    if (file->unwritten.length == 0 && !file->unwritten.failed) return;
    tstop_error err;
    bool is_written = write_lines(file, &err) == TSTOP_OK;
    if (!is_written && !file->has_warned)
        tstop_warn("%s. Changes hold, but a restart would lose them until the journal can be written",
                   err.message);
    file->has_warned = !is_written;
    if (!is_written) return;
    file->length += file->unwritten.length;
    tstop_text_release(&file->unwritten);
}

typedef struct {
    FILE *stream;
    char *bytes; /* with room for MAX_LINE_BYTES */
    size_t length;
    bool is_ended; /* by a line break */
} line_reader;

static tstop_status next_line(line_reader *line, tstop_error *err) {
    int c;
    for (line->length = 0; (c = getc_unlocked(line->stream)) != EOF && c != '\n';) {
        if (line->length == MAX_LINE_BYTES)
            return tstop_fail(err, TSTOP_LIMIT, "it is longer than the %d MiB that an entry may take",
                              MAX_LINE_BYTES >> 20);
        line->bytes[line->length++] = (char)c;
    }
    line->is_ended = c == '\n';
    return ferror(line->stream) ? tstop_fail(err, TSTOP_IO, "%s", strerror(errno)) : TSTOP_OK;
}

static tstop_status take_line(const line_reader *line, tstop_journal_reader *take, void *state, bool *is_torn,
                              tstop_error *err) {
    size_t start = line->length >= 3 && memcmp(line->bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    while (start < line->length && line->bytes[start] && strchr(" \t\r", line->bytes[start])) start++;
    if (start == line->length) return TSTOP_OK;
    json_error_t problem;
    json_t *object = json_loadb(line->bytes + start, line->length - start, 0, &problem);
    *is_torn = !object && !line->is_ended && json_error_code(&problem) != json_error_out_of_memory;
    if (*is_torn) return TSTOP_OK;
    if (!object)
        return tstop_fail(err, TSTOP_CORRUPT, "%s. A journal has one JSON object on each line, in UTF-8",
                          problem.text);
    tstop_status status = take(state, object, err);
    json_decref(object);
    return status;
}

tstop_status tstop_journal_file_read(const char *path, tstop_journal_reader *take, void *state,
                                     uint64_t *whole, tstop_error *err) {
    *whole = 0;
    line_reader line = {.stream = fopen(path, "rbe"), .is_ended = true};
    if (!line.stream) {
        (void)fail_errno("read", path, err);
        return tstop_file_suggest(path, err);
    }
    line.bytes = malloc(MAX_LINE_BYTES);
    tstop_status status = line.bytes ? TSTOP_OK : tstop_fail_no_memory(err);
    for (size_t number = 1; status == TSTOP_OK && line.is_ended; number++) {
        bool is_torn = false;
        status = next_line(&line, err);
        if (status == TSTOP_OK) status = take_line(&line, take, state, &is_torn, err);
        status = tstop_context(err, status, "%s:%zu", path, number);
        if (is_torn)
            tstop_warn("%s:%zu is cut short, as after a kill. It is passed over", path, number);
        else if (line.is_ended || line.length > 0)
            *whole += line.length + 1;
    }
    free(line.bytes);
    (void)fclose(line.stream); /* it was only read */
    return status;
}
