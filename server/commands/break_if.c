#include "server/console/instruments.h"

tstop_status tstop_cmd_break_if(tstop_console *console, const tstop_break_if_args *args, tstop_error *err) {
    Tstop__Expression condition;
    TSTOP_TRY(tstop_console_parse_for_job(console, args->condition, &condition, err));
    Tstop__Instrument breakpoint = TSTOP__INSTRUMENT__INIT;
    breakpoint.kind = TSTOP__INSTRUMENT__KIND__BREAK_CONDITION;
    breakpoint.expression = &condition;
    return tstop_console_add_instrument(console, &breakpoint, err);
}
