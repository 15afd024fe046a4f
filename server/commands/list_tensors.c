#include "server/console/tensors.h"

tstop_status tstop_cmd_list_tensors(tstop_console *console, const tstop_list_tensors_args *args,
                                    tstop_error *err) {
    tstop_listing listing;
    TSTOP_TRY(tstop_show_tensors(console, args, &listing, err));
    if (listing.count == 0 && (args->node_name_filter || args->op_type_filter))
        tstop_page_line(&console->page, TSTOP_STYLE_DIM,
                        "A pattern matches from the start of a name. Begin it with .* to match anywhere.");
    if (!console->view->stop->computed) {
        tstop_page_end_line(&console->page);
        tstop_page_line(
            &console->page, TSTOP_STYLE_DIM,
            "The run has not started, so there are only variables and feeds. Type run for the rest.");
    }
    console->data = json_pack("{s:o}", "tensors", tstop_describe_listing(&listing));
    return TSTOP_OK;
}
