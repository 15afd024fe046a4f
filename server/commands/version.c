#include <trainstop/version.h>

#include "protocol/wire.h"
#include "server/console/command.h"

tstop_status tstop_cmd_version(tstop_console *console, const tstop_version_args *args, tstop_error *err) {
    (void)args;
    (void)err;
    tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "trainstop %s, with probe protocol %d",
                    tstop_version(), TSTOP_WIRE_VERSION);
    console->data = json_pack("{s:s, s:i}", "version", tstop_version(), "protocol", TSTOP_WIRE_VERSION);
    return TSTOP_OK;
}
