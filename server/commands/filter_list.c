#include "server/console/instruments.h"

tstop_status tstop_cmd_filter_list(tstop_console *console, const tstop_filter_list_args *args,
                                   tstop_error *err) {
    (void)args;
    return tstop_console_list_instruments(console, TSTOP_FILTERS, err);
}
