/* What files hold, for people and for a starting spec. */
#include <stdlib.h>

#include "engine/input/file_set.h"

typedef struct {
    tstop_data_description shown; /* first, so that the two share an address */
    tstop_arena arena;
} description;

static tstop_status count_records(tstop_file_set *set, tstop_arena *arena, int64_t *count, tstop_error *err) {
    TSTOP_TRY(tstop_file_set_take_count(set, arena, err));
    *count = tstop_file_set_count(set);
    if (*count >= 0) return TSTOP_OK;
    /* With nothing wanted, it would survey each file again. */
    static const tstop_wanted any = {.key = ""};
    if (set->format->is_schemaless)
        set->request =
            (tstop_source_request){.options = set->request.options, .wanted = &any, .wanted_count = 1};
    tstop_file_reader reader = {.set = set};
    tstop_raw_record raw = {0};
    tstop_status status = TSTOP_OK;
    while (status == TSTOP_OK && !raw.is_end) status = tstop_file_reader_next(&reader, &raw, err);
    *count = reader.next.number;
    tstop_file_reader_close(&reader);
    return status;
}

tstop_status tstop_data_describe(const tstop_data *data, tstop_data_description **out, tstop_error *err) {
    *out = NULL;
    description *made = calloc(1, sizeof *made);
    if (!made) return tstop_fail_no_memory(err);
    tstop_file_set set;
    int64_t count;
    tstop_status status = tstop_file_set_open(
        &set, data->format, data->files,
        &(tstop_source_request){.options = &data->options, .is_thorough = true}, &made->arena, err);
    if (status == TSTOP_OK) status = count_records(&set, &made->arena, &count, err);
    if (status != TSTOP_OK) {
        tstop_data_description_free(&made->shown);
        return status;
    }
    made->shown = (tstop_data_description){set.format->name, set.files, count, set.stored, set.stored_count};
    *out = &made->shown;
    return TSTOP_OK;
}

void tstop_data_description_free(tstop_data_description *shown) {
    if (!shown) return;
    tstop_arena_release(&((description *)shown)->arena);
    free(shown);
}
