#include "server/console/node_tree.h"

tstop_status tstop_cmd_list_outputs(tstop_console *console, const tstop_list_outputs_args *args,
                                    tstop_error *err) {
    tstop_list_inputs_args same = {.node = args->node,
                                   .recursive = args->recursive,
                                   .depth = args->depth,
                                   .control = args->control,
                                   .op_type = args->op_type};
    return tstop_show_tree(console, &same, true, err);
}
