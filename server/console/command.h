/* What the handler of a command sees. protocol/commands/NAME.json describes the command, and
 * server/commands/NAME.c defines tstop_cmd_NAME.
 *
 * A handler runs on a worker, and may block. The dispatcher has checked its arguments, the session's state
 * and the probe's capabilities against the spec. It writes text on `page` and sets `data`, or else calls one
 * of the functions in control.h. After a failure the dispatcher throws both away. */
#ifndef SERVER_CONSOLE_COMMAND_H
#define SERVER_CONSOLE_COMMAND_H

#include "debug/inspect/page.h"
#include "protocol/command_table.h"
#include "server/rpc/json.h"
#include "server/sessions/session.h"

typedef struct {
    tstop_session *session;
    const char *client;     /* who sent the line, or "" */
    const char *line;       /* as it was typed */
    tstop_capture *capture; /* the stop that the job is held at, or NULL; for `reads_stop`, the chosen stop */
    const tstop_view *view; /* of `capture` */
    bool is_stored;         /* the job is not held at that stop */
    const char *output_path; /* what followed a >, or NULL */
    tstop_arena arena;       /* lives until the reply is made */
    tstop_page page;
    json_t *data;           /* NULL answers "out of memory", so a json_pack needs no check */
    bool awaits_stop;       /* the job was told to move, so the reply is a report of where it gets to */
    uint64_t left_stop;     /* the id of the stop that it left, or 0 */
    json_t *change;         /* the API's Change, if the command made one */
    const char *tried_line; /* what followed `try`, or NULL */
} tstop_console;

#define TSTOP_DECLARE_HANDLER(position, name) \
    tstop_status tstop_cmd_##name(tstop_console *console, const tstop_##name##_args *args, tstop_error *err);
TSTOP_EACH_COMMAND(TSTOP_DECLARE_HANDLER)
#undef TSTOP_DECLARE_HANDLER

/* Whether the console's stop is inside the stepper. */
bool tstop_console_is_stepping(const tstop_console *console);
tstop_screen tstop_console_screen(const tstop_console *console);

/* Fails with TSTOP_UNSUPPORTED if the probe lacks the capability, which `what` needs. */
TSTOP_MUST_USE tstop_status tstop_console_need(const tstop_console *console, const char *capability,
                                               const char *what, tstop_error *err);

#endif
