#include "server/console/control.h"

tstop_status tstop_cmd_pause(tstop_console *console, const tstop_pause_args *args, tstop_error *err) {
    (void)args;
    return tstop_console_pause(console, err);
}
