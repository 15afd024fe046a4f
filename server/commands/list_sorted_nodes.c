#include "server/console/report.h"
#include "server/console/stepper.h"

tstop_status tstop_cmd_list_sorted_nodes(tstop_console *console, const tstop_list_sorted_nodes_args *args,
                                         tstop_error *err) {
    size_t count = console->view->stop->stepper->n_nodes, first = (size_t)args->lower_bound;
    size_t end = args->upper_bound ? (size_t)args->upper_bound : count;
    if (first >= count || first > end)
        return tstop_fail(err, TSTOP_RANGE,
                          "the lower bound, %zu, must lie before the upper one and among the run's %zu nodes",
                          first, count);
    tstop_report_header(console);
    tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "%zu node(s), in the order of execution:", count);
    tstop_page_end_line(&console->page);
    json_t *nodes = NULL;
    TSTOP_TRY(tstop_stepper_list(console, first, end, &nodes, err));
    tstop_page_end_line(&console->page);
    tstop_page_line(
        &console->page, TSTOP_STYLE_DIM,
        "P feed, U no value, H computed, I by the last move, O injected, D update waits for the commit");
    console->data = json_pack("{s:o, s:I}", "nodes", nodes, "count", (json_int_t)count);
    return TSTOP_OK;
}
