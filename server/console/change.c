#include "server/console/change.h"

#include <math.h>
#include <stdlib.h>

#include "protocol/wire.h"

static tstop_status ask(tstop_console *console, Tstop__Change *change, Tstop__ProbeMessage **answer,
                        tstop_error *err) {
    Tstop__Apply apply = TSTOP__APPLY__INIT;
    apply.stop_id = console->view ? console->view->stop->id : 0;
    apply.change = change;
    apply.is_trial = console->tried_line != NULL;
    change->who = (char *)console->client; /* protobuf-c only reads it */
    Tstop__ServerMessage request = TSTOP__SERVER_MESSAGE__INIT;
    request.body_case = TSTOP__SERVER_MESSAGE__BODY_APPLY;
    request.apply = &apply;
    if (console->view && !apply.is_trial && change->kind != TSTOP__CHANGE__KIND__EDIT)
        tstop_session_keep_stop(console->session);
    tstop_status status =
        tstop_session_ask(console->session, request, TSTOP__PROBE_MESSAGE__BODY_APPLIED, answer, err);
    if (status == TSTOP_TIMEOUT && !apply.is_trial)
        tstop_error_set(
            err, status,
            "the job is busy, and has not answered yet. It still has the request, so do not repeat "
            "it. Type journal later, to see what came of it");
    return status;
}

static tstop_status tell(tstop_console *console, const Tstop__Applied *applied, tstop_error *err) {
    const Tstop__Trial *trial = applied->trial;
    if (!applied->change || (console->tried_line && !(trial && trial->with && trial->without)))
        return tstop_fail(err, TSTOP_CORRUPT, "the job's probe did not say what came of the change");
    if (console->tried_line) {
        tstop_report_trial(console, applied);
        return TSTOP_OK;
    }
    console->change = tstop_describe_change(applied);
    if (!console->change) return tstop_fail_no_memory(err);
    console->left_stop = applied->left_stop;
    console->awaits_stop = applied->left_stop != 0;
    if (console->awaits_stop) tstop_session_leave_stop(console->session, applied->left_stop);
    return tstop_report_change(console, false, err);
}

tstop_status tstop_console_change(tstop_console *console, Tstop__Change *change, tstop_error *err) {
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(ask(console, change, &answer, err));
    tstop_status status = tell(console, answer->applied, err);
    tstop_wire_free(answer);
    return status;
}

void tstop_console_journal_edit(tstop_console *console) {
    if (!tstop_session_can(console->session, "repair")) return;
    Tstop__Change change = TSTOP__CHANGE__INIT;
    change.kind = TSTOP__CHANGE__KIND__EDIT;
    change.why = (char *)console->line; /* protobuf-c only reads it */
    tstop_error err;
    if (ask(console, &change, NULL, &err) != TSTOP_OK)
        tstop_page_line(&console->page, TSTOP_STYLE_WARNING, "It is in force, but not in the journal: %s.",
                        err.message);
}

tstop_status tstop_console_change_number(tstop_console *console, Tstop__Change__Kind kind, const char *name,
                                         const char *number, tstop_error *err) {
    Tstop__Change change = TSTOP__CHANGE__INIT;
    change.kind = kind;
    if (name) change.name = (char *)name;
    char *end = NULL;
    change.number = strtod(number, &end);
    if (end == number || *end || !isfinite(change.number))
        return tstop_fail(err, TSTOP_INVALID, "\"%.100s\" is not a finite number. Write one as 0.5 or 1e-4",
                          number);
    return tstop_console_change(console, &change, err);
}
