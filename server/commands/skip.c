#include "server/console/control.h"

tstop_status tstop_cmd_skip(tstop_console *console, const tstop_skip_args *args, tstop_error *err) {
    (void)args;
    if (!console->view->stop->computed)
        return tstop_fail(err, TSTOP_STATE,
                          "there is no held step to skip: the run has not started. Type run first");
    return tstop_console_resume(console, TSTOP__RESUME__MODE__SKIP, 0, err);
}
