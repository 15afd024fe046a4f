#include "server/console/change.h"

tstop_status tstop_cmd_rewind_to(tstop_console *console, const tstop_rewind_to_args *args, tstop_error *err) {
    Tstop__Change change = TSTOP__CHANGE__INIT;
    change.kind = TSTOP__CHANGE__KIND__REWIND;
    change.first_step = args->step;
    return tstop_console_change(console, &change, err);
}
