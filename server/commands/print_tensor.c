#include "server/console/tensors.h"
#include "server/export/export.h"

tstop_status tstop_cmd_print_tensor(tstop_console *console, const tstop_print_tensor_args *args,
                                    tstop_error *err) {
    tstop_selection selection;
    TSTOP_TRY(tstop_select(console->view, args->tensor, &selection, err));
    if (args->number > 0)
        return tstop_fail(err, TSTOP_RANGE,
                          "this run made %s once, so -n can only be 0. For another run, use --stop",
                          selection.tensor->name);
    TSTOP_TRY(tstop_selection_highlight(&selection, args->ranges, &console->arena, err));
    bool all = tstop_export_prints_all(args->all, args->write_path, &selection.shape);
    TSTOP_TRY(tstop_show_values(console, "pt", &selection, all, args->numeric_summary, err));
    return args->write_path ? tstop_export_selection(console, &selection, args->write_path, err) : TSTOP_OK;
}
