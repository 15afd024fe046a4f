#include "server/console/instruments.h"

tstop_status tstop_cmd_break_remove(tstop_console *console, const tstop_break_remove_args *args,
                                    tstop_error *err) {
    return tstop_console_remove_instruments(console, TSTOP_BREAKPOINTS, args->breakpoint, args->all, err);
}
