#include "server/console/control.h"

tstop_status tstop_cmd_exit_stepper(tstop_console *console, const tstop_exit_stepper_args *args,
                                    tstop_error *err) {
    (void)args;
    return tstop_console_resume(console, TSTOP__RESUME__MODE__FINISH, 0, err);
}
