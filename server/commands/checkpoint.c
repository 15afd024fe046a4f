#include "server/console/change.h"

tstop_status tstop_cmd_checkpoint(tstop_console *console, const tstop_checkpoint_args *args,
                                  tstop_error *err) {
    (void)args;
    Tstop__Change change = TSTOP__CHANGE__INIT;
    change.kind = TSTOP__CHANGE__KIND__CHECKPOINT;
    return tstop_console_change(console, &change, err);
}
