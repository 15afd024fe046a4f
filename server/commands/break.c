#include "server/console/instruments.h"

tstop_status tstop_cmd_break(tstop_console *console, const tstop_break_args *args, tstop_error *err) {
    Tstop__Instrument breakpoint = TSTOP__INSTRUMENT__INIT;
    breakpoint.kind = TSTOP__INSTRUMENT__KIND__BREAK_NODE;
    breakpoint.name = (char *)args->node;
    return tstop_console_add_instrument(console, &breakpoint, err);
}
