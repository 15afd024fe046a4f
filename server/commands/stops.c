#include <stdio.h>
#include <string.h>

#include "base/bytes.h"
#include "server/console/command.h"

enum { REASON_COLUMN = 7, STEP_COLUMN = 19, SIZE_COLUMN = 27, VALUES_COLUMN = 39, RUN_COLUMN = 51 };

static const char *text_of(const json_t *stop, const char *field) {
    return json_string_value(json_object_get(stop, field));
}

static void write_cell(tstop_page *page, size_t column, tstop_style style, const char *text) {
    tstop_page_pad(page, column - 1);
    tstop_page_write(page, TSTOP_STYLE_PLAIN, " ");
    tstop_page_write(page, style, "%s", text);
}

static void write_heading(tstop_page *page) {
    tstop_page_write(page, TSTOP_STYLE_HEADING, "Stop");
    write_cell(page, REASON_COLUMN, TSTOP_STYLE_HEADING, "Reason");
    write_cell(page, STEP_COLUMN, TSTOP_STYLE_HEADING, "Step");
    write_cell(page, SIZE_COLUMN, TSTOP_STYLE_HEADING, "Size");
    write_cell(page, VALUES_COLUMN, TSTOP_STYLE_HEADING, "Values");
    write_cell(page, RUN_COLUMN, TSTOP_STYLE_HEADING, "Run");
    tstop_page_end_line(page);
}

static void write_stop(tstop_page *page, const json_t *stop) {
    char number[24];
    (void)snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT,
                   json_integer_value(json_object_get(stop, "id")));
    tstop_page_link(page, TSTOP_STYLE_NAME, number, "lt --stop", number);
    if (text_of(stop, "problem")) {
        write_cell(page, REASON_COLUMN, TSTOP_STYLE_ERROR, text_of(stop, "problem"));
        return;
    }
    bool is_incident = json_is_true(json_object_get(stop, "incident"));
    write_cell(page, REASON_COLUMN, is_incident ? TSTOP_STYLE_ERROR : TSTOP_STYLE_PLAIN,
               is_incident ? "incident" : text_of(stop, "reason"));
    (void)snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT,
                   json_integer_value(json_object_get(json_object_get(stop, "run"), "step")));
    write_cell(page, STEP_COLUMN, TSTOP_STYLE_NUMBER, number);
    uint64_t bytes = (uint64_t)json_integer_value(json_object_get(stop, "bytes"));
    write_cell(page, SIZE_COLUMN, TSTOP_STYLE_NUMBER, tstop_bytes_format(bytes).text);
    const char *values = text_of(stop, "values");
    write_cell(page, VALUES_COLUMN, strcmp(values, "complete") == 0 ? TSTOP_STYLE_PLAIN : TSTOP_STYLE_WARNING,
               values);
    write_cell(page, RUN_COLUMN, TSTOP_STYLE_DIM,
               json_is_true(json_object_get(stop, "computed")) ? "in" : "before");
    tstop_page_write(page, TSTOP_STYLE_DIM, " %s", text_of(stop, "description"));
    if (json_is_true(json_object_get(stop, "held")))
        tstop_page_write(page, TSTOP_STYLE_HEADING, " (held now)");
}

tstop_status tstop_cmd_stops(tstop_console *console, const tstop_stops_args *args, tstop_error *err) {
    (void)args;
    json_t *stops;
    TSTOP_TRY(tstop_session_list_stops(console->session, &stops, err));
    if (json_array_size(stops) == 0)
        tstop_page_line(&console->page, TSTOP_STYLE_DIM, "This session has kept no stops.");
    else
        write_heading(&console->page);
    for (size_t i = 0; i < json_array_size(stops); i++) {
        write_stop(&console->page, json_array_get(stops, i));
        tstop_page_end_line(&console->page);
    }
    console->data = json_pack("{s:o}", "stops", stops);
    return TSTOP_OK;
}
