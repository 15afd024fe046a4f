#include "base/checked.h"
#include "server/console/stepper.h"

tstop_status tstop_cmd_step(tstop_console *console, const tstop_step_args *args, tstop_error *err) {
    const Tstop__Stepper *stepper = console->view->stop->stepper;
    if (stepper->position == stepper->n_steps)
        return tstop_fail(err, TSTOP_STATE,
                          "all %zu nodes are computed, and the stepper ends before the commit. Type exit to "
                          "leave it, or back to go back",
                          stepper->n_steps);
    size_t position = tstop_size_min(stepper->position + (size_t)args->num_times, stepper->n_steps);
    return tstop_stepper_send_to(console, (int64_t)position, err);
}
