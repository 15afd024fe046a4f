#include "server/console/ways_out.h"

#include <inttypes.h>

size_t tstop_list_ways_out(const tstop_console *console, tstop_way_out ways[TSTOP_MOST_WAYS_OUT]) {
    const Tstop__Stop *stop = console->view->stop;
    /* The stepper takes no change, and has a way out of its own. */
    bool repairs = !stop->stepper && tstop_session_can(console->session, "repair");
    bool rewinds = repairs && stop->run->step > 0 && !stop->run->is_loose &&
                   tstop_session_can(console->session, "snapshots");
    const struct {
        bool is_open;
        tstop_way_out way;
    } all[TSTOP_MOST_WAYS_OUT] = {
        {true, {"why", "The cause, the rows and their records, and what was growing."}},
        {true, {"skip", "Drop this step's updates, and stop before the next run."}},
        {repairs && stop->incident->n_records > 0 && tstop_session_can(console->session, "records"),
         {"skip records", tstop_session_can(console->session, "replay")
                              ? "Leave out the records at fault from now on, and compute the step again."
                              : "Leave out the records at fault from now on, and drop this step."}},
        {rewinds, {"rewind 100", "Go back 100 steps, or to step 0."}},
        {repairs, {"scale_lr 0.1", "Train at a tenth of the rate, and compute the step again."}},
        {repairs && stop->incident->phase == TSTOP__PHASE__PHASE_UPDATE,
         {"try clip 1", "See whether clipping the gradients keeps the step finite."}},
        {repairs, {"set", "List the hyperparameters, to change one. assign changes a variable."}},
        {!stop->stepper && tstop_session_can(console->session, "step"),
         {"invoke_stepper", "Go through the step node by node, and replace values with inject_value."}},
        {stop->stepper != NULL, {"help inject_value", "How to replace a value in this step."}},
        {true, {"stop", "End the job, with the weights as they are."}},
    };
    size_t count = 0;
    for (size_t i = 0; i < TSTOP_MOST_WAYS_OUT; i++)
        if (all[i].is_open) ways[count++] = all[i].way;
    return count;
}

tstop_status tstop_refuse_commit(const tstop_console *console, tstop_error *err) {
    tstop_error_set(err, TSTOP_STATE, "step %" PRId64 " is an incident, so it cannot commit. The ways out:",
                    console->view->stop->incident->step);
    tstop_way_out ways[TSTOP_MOST_WAYS_OUT];
    for (size_t i = 0, count = tstop_list_ways_out(console, ways); i < count; i++)
        tstop_error_offer(err, ways[i].command, ways[i].does);
    return tstop_error_status(err);
}
