#include <string.h>

#include "server/console/change.h"

tstop_status tstop_cmd_clip(tstop_console *console, const tstop_clip_args *args, tstop_error *err) {
    const char *norm = strcmp(args->norm, "off") == 0 ? "0" : args->norm;
    return tstop_console_change_number(console, TSTOP__CHANGE__KIND__CLIP, NULL, norm, err);
}
