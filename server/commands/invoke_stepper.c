#include "server/console/control.h"
#include "server/console/stepper.h"

tstop_status tstop_cmd_invoke_stepper(tstop_console *console, const tstop_invoke_stepper_args *args,
                                      tstop_error *err) {
    (void)args;
    if (tstop_console_is_stepping(console)) return tstop_stepper_report(console, err);
    return tstop_console_resume(console, TSTOP__RESUME__MODE__STEP, 0, err);
}
