#include "server/console/rules.h"

tstop_status tstop_cmd_rule_list(tstop_console *console, const tstop_rule_list_args *args, tstop_error *err) {
    (void)args;
    return tstop_console_list_rules(console, err);
}
