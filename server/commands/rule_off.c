#include "server/console/rules.h"

tstop_status tstop_cmd_rule_off(tstop_console *console, const tstop_rule_off_args *args, tstop_error *err) {
    Tstop__Rule change = TSTOP__RULE__INIT;
    change.name = (char *)args->name;
    change.off = true;
    return tstop_console_change_rule(console, &change, err);
}
