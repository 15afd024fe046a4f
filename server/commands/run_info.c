#include "debug/trace/convert.h"
#include "server/console/report.h"
#include "server/sessions/describe.h"

static void write_filters(tstop_page *page, const json_t *filters) {
    tstop_page_end_line(page);
    tstop_page_line(page, TSTOP_STYLE_HEADING, "Filters:");
    if (json_array_size(filters) == 0) tstop_page_line(page, TSTOP_STYLE_DIM, "  none");
    for (size_t i = 0; i < json_array_size(filters); i++)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "  %s", json_string_value(json_array_get(filters, i)));
}

tstop_status tstop_cmd_run_info(tstop_console *console, const tstop_run_info_args *args, tstop_error *err) {
    (void)args;
    const Tstop__Stop *stop = console->view->stop;
    json_t *filters = tstop_session_filters(console->session);
    tstop_report_run(console);
    write_filters(&console->page, filters);

    tstop_text description = {0};
    tstop_run_describe(stop->run, &description);
    console->data = json_pack("{s:o, s:o, s:b, s:o}", "run", tstop_describe_run(stop->run), "description",
                              tstop_json_text(tstop_text_string(&description)), "computed", stop->computed,
                              "filters", filters);
    tstop_status status = tstop_text_status(&description, err);
    tstop_text_release(&description);
    return status;
}
