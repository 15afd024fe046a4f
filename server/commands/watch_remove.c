#include "server/console/instruments.h"

tstop_status tstop_cmd_watch_remove(tstop_console *console, const tstop_watch_remove_args *args,
                                    tstop_error *err) {
    return tstop_console_remove_instruments(console, TSTOP_WATCHES, args->watch, args->all, err);
}
