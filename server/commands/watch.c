#include "server/console/instruments.h"

tstop_status tstop_cmd_watch(tstop_console *console, const tstop_watch_args *args, tstop_error *err) {
    Tstop__Instrument watch = TSTOP__INSTRUMENT__INIT;
    watch.kind = TSTOP__INSTRUMENT__KIND__WATCH;
    watch.name = (char *)args->tensor;
    return tstop_console_add_instrument(console, &watch, err);
}
