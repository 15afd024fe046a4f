#include "server/console/settings.h"

tstop_status tstop_cmd_config_set(tstop_console *console, const tstop_config_set_args *args,
                                  tstop_error *err) {
    tstop_setting setting =
        args->name == TSTOP_CONFIG_SET_NAME_MOUSE_MODE ? TSTOP_SETTING_MOUSE : TSTOP_SETTING_DEPTH;
    TSTOP_TRY(tstop_settings_change(console, setting, args->value, err));
    return tstop_settings_show(console, err);
}
