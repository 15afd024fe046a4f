#include "server/console/change.h"

tstop_status tstop_cmd_scale_lr(tstop_console *console, const tstop_scale_lr_args *args, tstop_error *err) {
    return tstop_console_change_number(console, TSTOP__CHANGE__KIND__SCALE_RATE, NULL, args->factor, err);
}
