#include "server/console/control.h"

tstop_status tstop_cmd_run(tstop_console *console, const tstop_run_args *args, tstop_error *err) {
    if (args->till_filter_pass) {
        TSTOP_TRY(tstop_console_need(console, "filter", "run -f", err));
        TSTOP_TRY(tstop_console_check_filter(console, args->till_filter_pass, err));
        return tstop_console_resume(console, TSTOP__RESUME__MODE__FILTER, 0, args->till_filter_pass, err);
    }
    Tstop__Resume__Mode mode = args->no_debug ? TSTOP__RESUME__MODE__UNWATCHED : TSTOP__RESUME__MODE__WATCH;
    return tstop_console_resume(console, mode, (uint64_t)args->times, NULL, err);
}
