#include "server/console/instruments.h"

tstop_status tstop_cmd_watch_list(tstop_console *console, const tstop_watch_list_args *args,
                                  tstop_error *err) {
    (void)args;
    return tstop_console_list_instruments(console, TSTOP_WATCHES, err);
}
