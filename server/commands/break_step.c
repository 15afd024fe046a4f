#include <inttypes.h>

#include "server/console/instruments.h"

static int64_t first_step_to_come(const tstop_console *console) {
    if (console->view) {
        const Tstop__Stop *stop = console->view->stop;
        return stop->run->step + (stop->computed && stop->run->is_training && stop->run->step < INT64_MAX);
    }
    json_t *session = tstop_session_json(console->session);
    int64_t step = json_integer_value(json_object_get(session, "step"));
    json_decref(session);
    return step;
}

tstop_status tstop_cmd_break_step(tstop_console *console, const tstop_break_step_args *args,
                                  tstop_error *err) {
    int64_t first = first_step_to_come(console);
    if (args->step < first)
        return tstop_fail(err, TSTOP_RANGE,
                          "the job has computed step %" PRId64 " already. Give %" PRId64 " or more",
                          args->step, first);
    Tstop__Instrument breakpoint = TSTOP__INSTRUMENT__INIT;
    breakpoint.kind = TSTOP__INSTRUMENT__KIND__BREAK_STEP;
    breakpoint.step = args->step;
    return tstop_console_add_instrument(console, &breakpoint, err);
}
