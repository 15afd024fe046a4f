#include <stdio.h>
#include <string.h>

#include "base/bytes.h"
#include "debug/inspect/table.h"
#include "server/console/command.h"
#include "server/rpc/json.h"

enum { ID, REASON, STEP, SIZE, VALUES, RUN, COLUMN_COUNT };
static const char *const heads[COLUMN_COUNT] = {"Stop", "Reason", "Step", "Size", "Values", "Run"};

static json_int_t integer_of(const json_t *object, const char *field) {
    return json_integer_value(json_object_get(object, field));
}

static bool is_set(const json_t *stop, const char *field) {
    return json_is_true(json_object_get(stop, field));
}

static void print_fact(tstop_page *page, const json_t *stop, int column) {
    if (column == REASON && is_set(stop, "incident"))
        tstop_page_write(page, TSTOP_STYLE_ERROR, "incident");
    else if (column == REASON)
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s", tstop_json_get_text(stop, "reason"));
    else if (column == STEP)
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%" JSON_INTEGER_FORMAT,
                         integer_of(json_object_get(stop, "run"), "step"));
    else if (column == SIZE)
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%s",
                         tstop_bytes_format((uint64_t)integer_of(stop, "bytes")).text);
    else
        tstop_page_write(page, TSTOP_STYLE_DIM, "%s%s %s", is_set(stop, "held") ? "held now, " : "",
                         is_set(stop, "computed") ? "in" : "before",
                         tstop_json_get_text(stop, "description"));
}

static void print_cell(tstop_page *page, const void *stops, size_t row, int column) {
    const json_t *stop = json_array_get(stops, row);
    const char *values = tstop_json_get_text(stop, "values"), *problem = tstop_json_get_text(stop, "problem");
    if (column == ID) {
        char id[24];
        (void)snprintf(id, sizeof id, "%" JSON_INTEGER_FORMAT, integer_of(stop, "id"));
        tstop_page_link(page, TSTOP_STYLE_NAME, id, "lt --stop", id);
    } else if (column == VALUES) {
        tstop_page_write(page, strcmp(values, "complete") == 0 ? TSTOP_STYLE_PLAIN : TSTOP_STYLE_WARNING,
                         "%s", values);
    } else if (!problem) {
        print_fact(page, stop, column);
    } else if (column == RUN) {
        tstop_page_write(page, TSTOP_STYLE_ERROR, "%s", problem);
    }
}

tstop_status tstop_cmd_stops(tstop_console *console, const tstop_stops_args *args, tstop_error *err) {
    (void)args;
    json_t *stops;
    TSTOP_TRY(tstop_session_list_stops(console->session, &stops, err));
    tstop_table table = {.rows = json_array_size(stops),
                         .columns = COLUMN_COUNT,
                         .heads = heads,
                         .print_cell = print_cell,
                         .state = stops};
    tstop_table_print(&console->page, &table);
    if (table.rows == 0) tstop_page_line(&console->page, TSTOP_STYLE_DIM, "This session has kept no stops.");
    console->data = json_pack("{s:o}", "stops", stops);
    return TSTOP_OK;
}
