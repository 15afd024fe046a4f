#include "server/console/filters.h"
#include "server/console/instruments.h"
#include "server/console/tensors.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"
#include "server/sessions/instruments.h"

tstop_status tstop_cmd_list_tensors(tstop_console *console, const tstop_list_tensors_args *args,
                                    tstop_error *err) {
    tstop_listing listing;
    tstop_verdicts verdicts = {.untested = TSTOP__UNTESTED__INIT};
    if (args->tensor_filter)
        TSTOP_TRY(tstop_console_apply_filter(console, args->tensor_filter, &verdicts, err));
    TSTOP_TRY(tstop_show_tensors(console, args, verdicts.matches, SIZE_MAX, &listing, err));
    tstop_report_untested(&console->page, &verdicts.untested);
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
    if (*verdicts.untested.failure)
        tstop_json_put(&console->data, "untested", tstop_describe_untested(&verdicts.untested));
    return TSTOP_OK;
}
