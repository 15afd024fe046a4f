#include "server/console/change.h"

tstop_status tstop_cmd_rewind(tstop_console *console, const tstop_rewind_args *args, tstop_error *err) {
    int64_t step = console->view->stop->run->step;
    if (step <= 0) return tstop_fail(err, TSTOP_RANGE, "the job is at step 0, so there is nothing to rewind");
    tstop_rewind_to_args to = {.step = args->steps < step ? step - args->steps : 0};
    return tstop_cmd_rewind_to(console, &to, err);
}
