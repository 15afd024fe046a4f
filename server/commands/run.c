#include "server/console/control.h"
#include "server/console/filters.h"

tstop_status tstop_cmd_run(tstop_console *console, const tstop_run_args *args, tstop_error *err) {
    if (args->till_filter_pass) return tstop_console_run_filter(console, args, err);
    Tstop__Resume__Mode mode = args->no_debug ? TSTOP__RESUME__MODE__UNWATCHED : TSTOP__RESUME__MODE__WATCH;
    return tstop_console_resume(console, mode, (uint64_t)args->times, err);
}
