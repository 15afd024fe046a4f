#include "server/console/settings.h"

tstop_status tstop_cmd_config_show(tstop_console *console, const tstop_config_show_args *args,
                                   tstop_error *err) {
    (void)args;
    return tstop_settings_show(console, err);
}
