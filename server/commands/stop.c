#include "server/console/control.h"

tstop_status tstop_cmd_stop(tstop_console *console, const tstop_stop_args *args, tstop_error *err) {
    (void)args;
    return console->view ? tstop_console_resume(console, TSTOP__RESUME__MODE__END, 0, err)
                         : tstop_console_end_running(console, err);
}
