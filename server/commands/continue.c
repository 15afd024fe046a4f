#include "server/console/control.h"

tstop_status tstop_cmd_continue(tstop_console *console, const tstop_continue_args *args, tstop_error *err) {
    (void)args;
    return tstop_console_resume(console, TSTOP__RESUME__MODE__CONTINUE, 0, err);
}
