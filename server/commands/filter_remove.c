#include "server/console/instruments.h"

tstop_status tstop_cmd_filter_remove(tstop_console *console, const tstop_filter_remove_args *args,
                                     tstop_error *err) {
    return tstop_console_remove_instruments(console, TSTOP_FILTERS, args->filter, args->all, err);
}
