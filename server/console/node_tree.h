/* What list_inputs and list_outputs share. */
#ifndef SERVER_CONSOLE_NODE_TREE_H
#define SERVER_CONSOLE_NODE_TREE_H

#include "server/console/command.h"

/* Completes the reply with a NodeTree. */
TSTOP_MUST_USE tstop_status tstop_show_tree(tstop_console *console, const tstop_list_inputs_args *args,
                                            bool follows_outputs, tstop_error *err);

#endif
