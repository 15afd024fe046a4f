#include <math.h>
#include <stdlib.h>

#include "server/console/rules.h"

tstop_status tstop_cmd_rule_set(tstop_console *console, const tstop_rule_set_args *args, tstop_error *err) {
    Tstop__Rule change = TSTOP__RULE__INIT;
    change.name = (char *)args->name;
    change.window = args->window;
    if (args->threshold) {
        char *end;
        change.threshold = strtod(args->threshold, &end);
        if (*end || !isfinite(change.threshold) || change.threshold <= 0)
            return tstop_fail(err, TSTOP_INVALID, "--threshold takes a number above 0, not \"%.100s\"",
                              args->threshold);
    }
    return tstop_console_change_rule(console, &change, err);
}
