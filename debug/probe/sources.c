#include "debug/probe/sources.h"

#include <sys/stat.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/names.h"

enum { MOST_BYTES_EACH = 1 << 20, MOST_BYTES_IN_ALL = 4 << 20 };

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Appends the file as valid UTF-8, if it can. Returns the problem, or "". */
static const char *read_source(const char *path, size_t limit, struct timespec started, tstop_text *out) {
    struct stat file;
    if (stat(path, &file) != 0)
        return path[0] == '/'
                   ? "the file is not on the job's machine, so only its line numbers are known"
                   : "the path is relative, and the job's working folder has no such file. Start the job "
                     "where it was compiled, or compile it with a full path";
    if (!S_ISREG(file.st_mode)) return "it is not a plain file, so the job cannot read it again";
    tstop_text bytes = {0};
    tstop_error err;
    tstop_status status = tstop_file_read(path, limit, &bytes, &err);
    if (status == TSTOP_OK) tstop_text_append_utf8(out, tstop_text_string(&bytes), bytes.length);
    tstop_text_release(&bytes);
    if (status == TSTOP_LIMIT)
        return "its text is left out: a job sends at most 1 MiB of a file, and 4 MiB in all";
    if (status != TSTOP_OK) return "the job could not read the file";
    return is_later(file.st_mtim, started)
               ? "the file has changed since the job started, so its lines may have moved"
               : "";
}

static tstop_status describe(char *path, struct timespec started, size_t *room, tstop_arena *arena,
                             Tstop__Source **out, tstop_error *err) {
    Tstop__Source *source = *out = tstop_arena_new(arena, Tstop__Source, 1);
    if (!source) return tstop_fail_no_memory(err);
    tstop_text text = {0};
    tstop__source__init(source);
    source->path = path;
    source->problem = (char *)read_source(path, tstop_size_min(*room, MOST_BYTES_EACH), started, &text);
    source->text = text.failed ? NULL : tstop_arena_strdup(arena, tstop_text_string(&text));
    *room -= tstop_size_min(*room, text.length);
    tstop_text_release(&text);
    return source->text ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_attach_sources(Tstop__Graph *graph, struct timespec started, tstop_arena *arena,
                                  tstop_error *err) {
    graph->sources = tstop_arena_new(arena, Tstop__Source *, graph->n_nodes);
    if (!graph->sources) return tstop_fail_no_memory(err);
    tstop_status status = TSTOP_OK;
    tstop_names seen = {0};
    size_t room = MOST_BYTES_IN_ALL;
    for (size_t i = 0; status == TSTOP_OK && i < graph->n_nodes; i++) {
        char *path = graph->nodes[i]->file;
        if (!path[0] || tstop_names_get(&seen, path, NULL)) continue;
        status = tstop_names_put(&seen, path, i, err);
        if (status == TSTOP_OK)
            status = describe(path, started, &room, arena, &graph->sources[graph->n_sources], err);
        if (status == TSTOP_OK) graph->n_sources++;
    }
    tstop_names_release(&seen);
    return status;
}
