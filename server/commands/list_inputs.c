#include "server/console/node_tree.h"

tstop_status tstop_cmd_list_inputs(tstop_console *console, const tstop_list_inputs_args *args,
                                   tstop_error *err) {
    return tstop_show_tree(console, args, false, err);
}
