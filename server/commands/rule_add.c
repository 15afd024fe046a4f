#include "server/console/instruments.h"
#include "server/console/rules.h"

tstop_status tstop_cmd_rule_add(tstop_console *console, const tstop_rule_add_args *args, tstop_error *err) {
    Tstop__Expression expression;
    TSTOP_TRY(tstop_console_parse_for_job(console, args->expression, &expression, err));
    Tstop__Rule change = TSTOP__RULE__INIT;
    change.name = (char *)args->name;
    change.expression = &expression;
    return tstop_console_change_rule(console, &change, err);
}
