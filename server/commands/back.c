#include "server/console/stepper.h"

static bool has_injection(const tstop_view *view) {
    for (size_t i = 0; i < view->tensor_count; i++)
        if (view->tensors[i].injected) return true;
    return false;
}

tstop_status tstop_cmd_back(tstop_console *console, const tstop_back_args *args, tstop_error *err) {
    int64_t position = console->view->stop->stepper->position;
    if (position > 0)
        return tstop_stepper_send_to(console, position > args->num_times ? position - args->num_times : 0,
                                     err);
    if (has_injection(console->view)) return tstop_stepper_send_to(console, -1, err);
    return tstop_fail(err, TSTOP_STATE, "the stepper is at the start of the run. Type step to go forwards");
}
