#include "server/console/console.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/command_line.h"
#include "protocol/command_names.h"
#include "server/console/change.h"
#include "server/console/reply.h"
#include "server/console/report.h"
#include "server/console/stop_choice.h"
#include "server/export/export.h"
#include "server/rpc/json.h"
#include "server/sessions/retries.h"

enum { START_SECONDS = 60 }; /* that a command waits for a job that is starting */

typedef struct {
    tstop_console_done *done;
    void *state;
} caller;

/* Of a command that answers at the job's next stop. */
typedef struct {
    caller to;
    json_t *change;     /* that sent the job there, or NULL */
    char output_path[]; /* or "" */
} waiting_caller;

static void release(tstop_console *console) {
    json_decref(console->data);
    json_decref(console->change);
    tstop_page_release(&console->page);
    tstop_arena_release(&console->arena);
}

static void answer(const caller *to, tstop_console *console, tstop_status status, tstop_error *err) {
    json_t *result = NULL;
    if (status == TSTOP_OK && console->output_path)
        status = tstop_context(err, tstop_export_page(console, console->output_path, err),
                               "the command ran, but its output was not saved");
    if (status == TSTOP_OK) status = tstop_reply_make(&console->page, console->data, &result, err);
    if (status != TSTOP_OK) tstop_reply_clean_error(err);
    to->done(to->state, result, result ? NULL : err);
}

static void report_to_caller(void *state, tstop_session *session, tstop_capture *capture) {
    tstop_console console = {
        .session = session, .capture = capture, .view = capture ? tstop_capture_view(capture) : NULL};
    waiting_caller *kept = state;
    if (kept->output_path[0]) console.output_path = kept->output_path;
    tstop_error err;
    console.change = kept->change;
    tstop_status status =
        console.change ? tstop_report_change(&console, true, &err) : tstop_report_whereabouts(&console, &err);
    answer(&kept->to, &console, status, &err);
    release(&console);
    tstop_session_release(session);
    free(state);
}

static tstop_status answer_at_next_stop(const tstop_console *console, const caller *to, tstop_error *err) {
    const char *output_path = console->output_path ? console->output_path : "";
    size_t size = strlen(output_path) + 1;
    waiting_caller *kept = malloc(sizeof *kept + size);
    if (!kept) return tstop_fail_no_memory(err);
    kept->to = *to;
    kept->change = json_deep_copy(console->change); /* another thread answers, perhaps at once */
    if (console->change && !kept->change) {
        free(kept);
        return tstop_fail_no_memory(err);
    }
    memcpy(kept->output_path, output_path, size);
    tstop_status status = tstop_session_wait(tstop_session_retain(console->session), console->left_stop,
                                             INFINITY, report_to_caller, kept, err);
    if (status != TSTOP_OK) {
        tstop_session_release(console->session);
        json_decref(kept->change);
        free(kept);
    }
    return tstop_context(err, status, "the job has been told, but the server cannot wait for it");
}

tstop_status tstop_console_need(const tstop_console *console, const char *capability, const char *what,
                                tstop_error *err) {
    if (tstop_session_can(console->session, capability)) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_UNSUPPORTED,
        "%s needs the capability \"%s\", which this job's probe lacks. Type help for what it can do", what,
        capability);
}

bool tstop_console_is_stepping(const tstop_console *console) {
    return console->view && console->view->stop->stepper;
}

tstop_screen tstop_console_screen(const tstop_console *console) {
    if (tstop_console_is_stepping(console)) return TSTOP_SCREEN_STEPPER;
    return console->view && console->view->stop->profiled ? TSTOP_SCREEN_PROFILER : TSTOP_SCREEN_USUAL;
}

static tstop_status wrong_state(const tstop_command *command, tstop_session_state state, tstop_error *err) {
    static const char *const explanations[] = {
        [TSTOP_SESSION_STARTING] = "is still starting. Try again in a moment",
        [TSTOP_SESSION_RUNNING] = "is running. Type pause first",
        [TSTOP_SESSION_PAUSED] = "is paused. Type continue first",
        [TSTOP_SESSION_FINISHED] = "has finished. Start it again, paused, to look inside it",
        [TSTOP_SESSION_FAILED] = "has failed. Its session's message says why",
        [TSTOP_SESSION_LOST] = "is out of reach. If it still runs, it will connect again by itself",
    };
    tstop_error_set(err, TSTOP_STATE, "%s needs a job that is ", command->name);
    for (const char *const *name = command->states; *name; name++)
        tstop_error_append(err, "%s%s", name == command->states ? "" : " or ", *name);
    tstop_error_append(err, ", and this one %s", explanations[state]);
    return tstop_error_status(err);
}

static tstop_status check_stop(const tstop_view *view, uint64_t expected, tstop_error *err) {
    if (expected == 0 || (view && view->stop->id == expected)) return TSTOP_OK;
    tstop_error_set(err, TSTOP_STATE, "the job is not at stop %" PRIu64, expected);
    if (view) tstop_error_append(err, " but at stop %" PRIu64, view->stop->id);
    tstop_error_append(err, ", so the command was not run");
    return tstop_error_status(err);
}

static bool changes_job(const tstop_command_line *line) {
    return line->command->changes_job && !(line->command->lists_alone && line->given == 0);
}

static tstop_status admit(const tstop_console *console, const tstop_console_request *request,
                          const tstop_command_line *line, tstop_error *err) {
    const tstop_command *command = line->command;
    if (request->passive && changes_job(line))
        return tstop_fail(err, TSTOP_DENIED, "%s changes the job, which a passive call may not",
                          command->name);
    TSTOP_TRY(check_stop(console->view, request->if_stop, err));
    tstop_session_state state =
        console->view ? TSTOP_SESSION_PAUSED : tstop_session_get_state(console->session);
    /* It was running when we asked for its stop, and every check must see the same moment. */
    if (!console->view && state == TSTOP_SESSION_PAUSED) state = TSTOP_SESSION_RUNNING;
    bool works = tstop_command_works_in(command, tstop_session_state_name(state));
    if (!works && tstop_session_is_opened(console->session))
        return tstop_fail(err, TSTOP_STATE,
                          "%s needs a job, and this session was opened from a file. A bundle of the "
                          "engine that has the weights can be computed again: trainstop replay FILE --debug",
                          command->name);
    if (!works) return wrong_state(command, state, err);
    if (command->is_stepper_only && !tstop_console_is_stepping(console))
        return tstop_fail(err, TSTOP_STATE, "%s works only inside the stepper. Type invoke_stepper first",
                          command->name);
    if (command->reads_stop && !console->view) return TSTOP_OK; /* a stored stop asks nothing of the probe */
    for (const char *const *capability = command->needs; *capability; capability++)
        TSTOP_TRY(tstop_console_need(console, *capability, command->name, err));
    return TSTOP_OK;
}

static tstop_status call_handler(tstop_console *console, const tstop_command_line *line, tstop_error *err) {
    switch (line->command - tstop_commands) {
#define CALL_HANDLER(position, name) \
    case position: return tstop_cmd_##name(console, &line->args.name##_args, err);
        TSTOP_EACH_COMMAND(CALL_HANDLER)
#undef CALL_HANDLER
    default: __builtin_unreachable();
    }
}

static tstop_status dispatch(tstop_console *console, const tstop_console_request *request, tstop_error *err) {
    tstop_command_line line;
    TSTOP_TRY(
        tstop_command_line_parse(request->line, tstop_console_screen(console), &console->arena, &line, err));
    TSTOP_TRY(admit(console, request, &line, err));
    if (line.output_path) TSTOP_TRY(tstop_export_check(line.output_path, err));
    console->line = request->line;
    console->output_path = line.output_path;
    if (request->retry && changes_job(&line)) tstop_retry_record(request->retry);
    if (!line.command->reads_stop) return call_handler(console, &line, err);
    TSTOP_TRY(tstop_console_choose_stop(console, line.stop, err));
    tstop_report_header(console);
    TSTOP_TRY(call_handler(console, &line, err));
    return console->is_stored ? tstop_console_pin_links(console, err) : TSTOP_OK;
}

static void run_now(tstop_session *session, const tstop_console_request *request, const caller *to) {
    tstop_error err;
    tstop_console console = {.session = session, .client = request->client};
    if (tstop_session_capture(session, &console.capture, &err) == TSTOP_OK)
        console.view = tstop_capture_view(console.capture);
    tstop_status status = dispatch(&console, request, &err);
    bool answers_later = status == TSTOP_OK && console.awaits_stop && request->wait;
    if (answers_later) status = answer_at_next_stop(&console, to, &err);
    if (!answers_later || status != TSTOP_OK) answer(to, &console, status, &err);
    release(&console);
    tstop_capture_release(console.capture);
}

typedef struct {
    caller to;
    tstop_console_request request;
    char line[];
} postponed;

static void run_postponed(void *state, tstop_session *session, tstop_capture *capture) {
    (void)capture;
    postponed *kept = state;
    run_now(session, &kept->request, &kept->to);
    free(kept);
}

static bool needs_started_job(const char *text) {
    tstop_arena arena = {0};
    tstop_command_line line;
    tstop_error err;
    bool needs = tstop_command_line_parse(text, TSTOP_SCREEN_USUAL, &arena, &line, &err) == TSTOP_OK &&
                 !tstop_command_works_in(line.command, tstop_session_state_name(TSTOP_SESSION_STARTING));
    tstop_arena_release(&arena);
    return needs;
}

/* A script sends its first command right after session.create, and should not have to race the job's start.
 * Returns whether the line will be run later. */
static bool postpone(tstop_session *session, const tstop_console_request *request, const caller *to) {
    if (tstop_session_get_state(session) != TSTOP_SESSION_STARTING || !needs_started_job(request->line))
        return false;
    size_t size = strlen(request->line) + 1;
    postponed *kept = malloc(sizeof *kept + size);
    if (!kept) return false;
    kept->to = *to;
    kept->request = *request;
    kept->request.line = memcpy(kept->line, request->line, size);
    tstop_error err;
    if (tstop_session_await_start(session, START_SECONDS, run_postponed, kept, &err) == TSTOP_OK) return true;
    free(kept);
    return false;
}

void tstop_console_run(tstop_session *session, const tstop_console_request *request, tstop_console_done *done,
                       void *state) {
    const caller to = {done, state};
    if (!postpone(session, request, &to)) run_now(session, request, &to);
}

void tstop_console_answer_retry(tstop_session *session, tstop_console_done *done, void *state) {
    tstop_error err;
    tstop_console console = {.session = session};
    if (tstop_session_capture(session, &console.capture, &err) == TSTOP_OK)
        console.view = tstop_capture_view(console.capture);
    tstop_page_line(&console.page, TSTOP_STYLE_WARNING,
                    "This command came before the server restarted, so it was not run again.");
    tstop_status status = tstop_report_whereabouts(&console, &err);
    if (status == TSTOP_OK) tstop_json_put(&console.data, "repeated", json_true());
    answer(&(caller){done, state}, &console, status, &err);
    release(&console);
    tstop_capture_release(console.capture);
}
