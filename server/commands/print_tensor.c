#include "server/console/tensors.h"

tstop_status tstop_cmd_print_tensor(tstop_console *console, const tstop_print_tensor_args *args,
                                    tstop_error *err) {
    tstop_selection selection;
    TSTOP_TRY(tstop_select(console->view, args->tensor, &selection, err));
    return tstop_show_values(console, "pt", &selection, args->all, args->numeric_summary, err);
}
