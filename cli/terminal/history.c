#include "terminal/history.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "server/folder.h"

enum { KEPT_LINES = 1000, LARGEST_FILE = 64 << 20 };

static void give_up(cli_history *kept, const tstop_error *err) {
    tstop_warn("%s. The history will not be saved", err->message);
    kept->path = NULL;
}

/* Where the last `count` lines begin. */
static size_t start_of_last(const tstop_text *text, size_t count) {
    for (size_t at = text->length; at > 0; at--)
        if (text->bytes[at - 1] == '\n' && count-- == 0) return at;
    return 0;
}

static tstop_status read_file(cli_history *kept, tstop_text *text, tstop_error *err) {
    const char *folder;
    TSTOP_TRY(tstop_folder_choose(NULL, &kept->arena, &folder, err));
    kept->path = tstop_arena_format(&kept->arena, "%s/history", folder);
    if (!kept->path) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_make_folders(folder, 0700, err));
    tstop_status status = tstop_file_read(kept->path, LARGEST_FILE, text, err);
    if (status != TSTOP_OK) return status == TSTOP_NOT_FOUND ? TSTOP_OK : status;

    size_t start = start_of_last(text, KEPT_LINES);
    if (start > text->length / 2)
        status = tstop_file_replace(kept->path, text->bytes + start, text->length - start, 0600, err);
    HistEvent event;
    for (char *rest = text->bytes + start, *line; (line = strsep(&rest, "\r\n"));)
        if (*line) (void)history(kept->lines, &event, H_ENTER, line);
    return status;
}

tstop_status cli_history_load(cli_history *kept, tstop_error *err) {
    HistEvent event;
    *kept = (cli_history){.lines = history_init()};
    if (!kept->lines || history(kept->lines, &event, H_SETSIZE, KEPT_LINES) < 0 ||
        history(kept->lines, &event, H_SETUNIQUE, 1) < 0)
        return tstop_fail_no_memory(err);
    tstop_text text = {0};
    tstop_error problem;
    if (read_file(kept, &text, &problem) != TSTOP_OK) give_up(kept, &problem);
    tstop_text_release(&text);
    return TSTOP_OK;
}

static tstop_status append(const char *path, const char *line, tstop_error *err) {
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) return tstop_fail_errno(err, errno, "cannot write %s", path);
    int cause = dprintf(file, "%s\n", line) < 0 ? errno : 0;
    if (close(file) != 0) cause = errno;
    return cause ? tstop_fail_errno(err, cause, "cannot write %s", path) : TSTOP_OK;
}

void cli_history_add(cli_history *kept, const char *line) {
    HistEvent event;
    tstop_error err;
    bool is_new = line[strspn(line, " \t")] && history(kept->lines, &event, H_ENTER, line) > 0;
    if (is_new && kept->path && append(kept->path, line, &err) != TSTOP_OK) give_up(kept, &err);
}

void cli_history_release(cli_history *kept) {
    if (kept->lines) history_end(kept->lines);
    tstop_arena_release(&kept->arena);
}
