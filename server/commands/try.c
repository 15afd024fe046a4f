#include <string.h>

#include "protocol/command_line.h"
#include "server/console/command.h"

tstop_status tstop_cmd_try(tstop_console *console, const tstop_try_args *args, tstop_error *err) {
    tstop_command_line line;
    TSTOP_TRY(tstop_command_line_parse(args->command, TSTOP_SCREEN_USUAL, &console->arena, &line, err));
    const char *name = line.command->name;
    console->tried_line = args->command;
    if (strcmp(name, "set") == 0) return tstop_cmd_set(console, &line.args.set_args, err);
    if (strcmp(name, "scale_lr") == 0) return tstop_cmd_scale_lr(console, &line.args.scale_lr_args, err);
    if (strcmp(name, "clip") == 0) return tstop_cmd_clip(console, &line.args.clip_args, err);
    if (strcmp(name, "assign") == 0) return tstop_cmd_assign(console, &line.args.assign_args, err);
    if (strcmp(name, "skip records") == 0) {
        TSTOP_TRY(tstop_console_need(console, "records", name, err));
        return tstop_cmd_skip_records(console, &line.args.skip_records_args, err);
    }
    return tstop_fail(err, TSTOP_INVALID,
                      "%s cannot be tried. These can: set, scale_lr, clip, assign and skip records", name);
}
