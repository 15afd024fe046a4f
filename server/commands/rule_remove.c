#include "server/console/rules.h"

tstop_status tstop_cmd_rule_remove(tstop_console *console, const tstop_rule_remove_args *args,
                                   tstop_error *err) {
    return tstop_console_remove_rule(console, args->name, err);
}
