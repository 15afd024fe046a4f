#include "server/console/settings.h"

tstop_status tstop_cmd_mouse(tstop_console *console, const tstop_mouse_args *args, tstop_error *err) {
    if (args->mode) TSTOP_TRY(tstop_settings_change(console, TSTOP_SETTING_MOUSE, args->mode, err));
    return tstop_settings_show(console, err);
}
