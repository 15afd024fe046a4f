#include "debug/probe/origins.h"

#include "base/names.h"
#include "debug/probe/describe.h"
#include "engine/trainer.h"

enum { MOST_ROWS = 1 << 16 };

static tstop_status add_row(const tstop_origin *origin, const char *path, tstop_names *files,
                            tstop_arena *arena, Tstop__Origins *out, tstop_error *err) {
    size_t file = out->n_files, row = out->n_file;
    if (!tstop_names_get(files, path, &file)) {
        file = out->n_files++;
        out->files[file] = tstop_describe_text(arena, path);
        if (!out->files[file]) return tstop_fail_no_memory(err);
        TSTOP_TRY(tstop_names_put(files, path, file, err));
    }
    out->file[row] = (uint32_t)file;
    out->record[row] = origin->record;
    out->line[row] = origin->line;
    out->number[row] = origin->number;
    out->n_file = out->n_record = out->n_line = out->n_number = row + 1;
    return TSTOP_OK;
}

tstop_status tstop_describe_origins(const tstop_run *run, tstop_arena *arena, Tstop__Origins **out,
                                    tstop_error *err) {
    *out = NULL;
    const tstop_dataset *input;
    const tstop_batch *batch = tstop_run_batch(run, &input);
    if (!batch || !batch->origins || batch->rows > MOST_ROWS) return TSTOP_OK;
    Tstop__Origins origins = TSTOP__ORIGINS__INIT;
    origins.files = tstop_arena_new(arena, char *, batch->rows);
    origins.file = tstop_arena_new(arena, uint32_t, batch->rows);
    origins.record = tstop_arena_new(arena, int64_t, batch->rows);
    origins.line = tstop_arena_new(arena, int64_t, batch->rows);
    origins.number = tstop_arena_new(arena, int64_t, batch->rows);
    if (!origins.files || !origins.file || !origins.record || !origins.line || !origins.number)
        return tstop_fail_no_memory(err);

    tstop_names files = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; status == TSTOP_OK && i < batch->rows; i++) {
        const char *path = tstop_dataset_record_file(input, &batch->origins[i]);
        status = add_row(&batch->origins[i], path ? path : "", &files, arena, &origins, err);
    }
    tstop_names_release(&files);
    TSTOP_TRY(status);
    *out = tstop_arena_copy(arena, &origins, 1, sizeof origins);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}
