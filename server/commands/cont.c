#include "server/console/stepper.h"

/* The position just after the node. That is 0 for one that is given, and the end for one, such as a train op,
 * that stands for the commit. */
static size_t position_after(const tstop_view *view, size_t node) {
    const Tstop__Stepper *stepper = view->stop->stepper;
    for (size_t i = 0; i < stepper->n_steps; i++)
        if (stepper->steps[i] == node) return i + 1;
    return view->graph->message->nodes[node]->outputs == 0 ? stepper->n_steps : 0;
}

tstop_status tstop_cmd_cont(tstop_console *console, const tstop_cont_args *args, tstop_error *err) {
    tstop_stepper_target target;
    TSTOP_TRY(tstop_stepper_find(console, args->target_name, &target, err));
    size_t position = position_after(console->view, target.node);
    if (position > console->view->stop->stepper->position)
        return tstop_stepper_send_to(console, (int64_t)position, err);
    return tstop_stepper_report_value(console, tstop_view_output(console->view, target.node, target.output),
                                      err);
}
