#include "terminal/exchange.h"

#include "base/clock.h"
#include "server/rpc/json.h"
#include "terminal/signals.h"
#include "terminal/standing.h"

/* Seconds: for the server to come back, and then for its job to dial it again. */
static const double server_patience = 60, job_patience = 10, retry_seconds = 0.1;

typedef struct {
    cli_terminal *terminal;
    const char *line;
    bool resumes, has_paused, was_cut;
    json_int_t if_stop;
    char request_id[CLI_RANDOM_SIZE];
} exchange;

static json_t *with_member(json_t *object, const char *name, json_t *value) {
    if (json_object_set_new(object, name, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *command_params(const cli_terminal *terminal, const char *line, json_int_t if_stop) {
    json_t *params = json_pack("{ss so so}", "id", cli_terminal_session_id(terminal), "line",
                               tstop_json_text(line), "client", tstop_json_text(terminal->name));
    return if_stop ? with_member(params, "if_stop", json_integer(if_stop)) : params;
}

tstop_status cli_exchange_tell(cli_terminal *terminal, const char *line, json_int_t if_stop,
                               tstop_error *err) {
    json_t *result, *params = with_member(command_params(terminal, line, if_stop), "wait", json_false());
    TSTOP_TRY(cli_terminal_call(terminal, "session.command", params, &result, err));
    json_decref(result);
    return TSTOP_OK;
}

static bool rest(cli_terminal *terminal, double deadline, tstop_status *status, tstop_error *err) {
    if (tstop_clock_now() >= deadline) return false;
    (void)cli_terminal_wait(terminal, -1, retry_seconds);
    tstop_error interruption;
    if (cli_terminal_check_signals(&interruption) == TSTOP_OK) return true;
    *err = interruption;
    *status = interruption.status;
    return false;
}

/* A pause that overtook the command would find the job still at its stop, and do nothing. */
static tstop_status pause_job(exchange *x, const cli_request *request, tstop_error *err) {
    x->has_paused = true;
    cli_terminal_remark(x->terminal, "dim", "\nPausing the job. Ctrl-C again ends the wait.");
    tstop_status status = TSTOP_OK;
    for (bool is_held = x->if_stop != 0; is_held && !cli_request_is_done(request);) {
        json_t *now;
        TSTOP_TRY(cli_terminal_get_session(x->terminal, &now, err));
        is_held =
            cli_session_stop_id(now) == x->if_stop && rest(x->terminal, tstop_clock_now() + 1, &status, err);
        json_decref(now);
    }
    if (status != TSTOP_OK || cli_request_is_done(request)) return status;
    return cli_exchange_tell(x->terminal, "pause", 0, err);
}

static tstop_status call(exchange *x, const char *method, json_t *params, json_t **result, tstop_error *err) {
    cli_request *request;
    TSTOP_TRY(cli_request_call(x->terminal->client, method, params, &request, err));
    tstop_status status = cli_terminal_await(x->terminal, request, result, err);
    if (!cli_request_is_done(request) && x->resumes && !x->has_paused && !cli_signal_ending()) {
        /* If the pause fails, the job has ended or the server has gone, and the answer will say so. */
        status = pause_job(x, request, err);
        if (status != TSTOP_CANCELLED) status = cli_terminal_await(x->terminal, request, result, err);
    }
    x->was_cut = cli_request_was_cut(request);
    cli_request_free(request);
    return status;
}

/* Gives the session once the server answers, and has its job or has had time to get it back. */
static tstop_status await_return(cli_terminal *terminal, json_t **session, tstop_error *err) {
    tstop_status status;
    double deadline = tstop_clock_now() + server_patience;
    while ((status = cli_terminal_get_session(terminal, session, err)) == TSTOP_UNAVAILABLE) {
        cli_terminal_set_cut_off(terminal, true);
        if (!rest(terminal, deadline, &status, err)) return status;
    }
    if (status == TSTOP_OK) cli_terminal_set_cut_off(terminal, false);
    deadline = tstop_clock_now() + job_patience;
    while (cli_field_is(*session, "state", "lost") && rest(terminal, deadline, &status, err)) {
        json_t *newer;
        if (cli_terminal_get_session(terminal, &newer, err) == TSTOP_CANCELLED) status = TSTOP_CANCELLED;
        if (status != TSTOP_OK) break;
        if (!newer) continue;
        json_decref(*session);
        *session = newer;
    }
    if (status == TSTOP_OK) return TSTOP_OK;
    json_decref(*session);
    *session = NULL;
    return status;
}

/* For a command whose answer was lost after it had set the job going. Takes the reference to `session`. */
static tstop_status follow_job(exchange *x, json_t *session, json_t **result, tstop_error *err) {
    while (cli_session_is_moving(session)) {
        json_decref(session);
        json_t *params = json_pack("{ss}", "id", cli_terminal_session_id(x->terminal));
        tstop_status status = call(x, "session.wait", params, &session, err);
        if (status != TSTOP_OK && x->was_cut) status = await_return(x->terminal, &session, err);
        if (status != TSTOP_OK) return status;
    }
    tstop_text text = {0};
    cli_session_describe(session, &(cli_screen){0}, &text);
    if (text.length > 0) tstop_text_truncate(&text, text.length - 1);
    *result = json_pack("{ss s{so}}", "text", tstop_text_string(&text), "data", "session", session);
    tstop_text_release(&text);
    return *result ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status send_line(exchange *x, json_t **result, tstop_error *err) {
    json_t *params = command_params(x->terminal, x->line, x->if_stop);
    return call(x, "session.command", with_member(params, "request_id", json_string(x->request_id)), result,
                err);
}

/* A server that shuts down answers the commands that wait, with the job still on its way. */
static bool is_premature(const exchange *x, const json_t *result) {
    const json_t *session = json_object_get(json_object_get(result, "data"), "session");
    return x->resumes && x->if_stop && cli_session_is_moving(session);
}

/* A server that has just started refuses commands until the job has dialled it again. */
static bool is_refused_as_lost(exchange *x, tstop_status status) {
    json_t *now;
    tstop_error ignored;
    if (status != TSTOP_STATE && status != TSTOP_UNAVAILABLE) return false;
    /* A person has been told so already, and a script that resumes has waited already. */
    if ((x->terminal->editor || x->resumes) && cli_field_is(x->terminal->session, "state", "lost"))
        return false;
    if (cli_terminal_get_session(x->terminal, &now, &ignored) != TSTOP_OK) return false;
    bool is_lost = cli_field_is(now, "state", "lost");
    json_decref(now);
    return is_lost;
}

/* request_id keeps a retry from being applied twice. If the job has left if_stop, it is followed instead. */
static tstop_status converse(exchange *x, json_t **result, tstop_error *err) {
    enum { MOST_TRIES = 5 };
    for (int tries = 1;; tries++) {
        tstop_status status = send_line(x, result, err);
        bool may_be_applied = x->was_cut || is_premature(x, *result);
        if (tries == MOST_TRIES || !(may_be_applied || (tries == 1 && is_refused_as_lost(x, status))))
            return status;
        json_decref(*result);
        *result = NULL;
        if (!may_be_applied) cli_random_word(x->request_id);
        json_t *now;
        TSTOP_TRY(await_return(x->terminal, &now, err));
        if (may_be_applied && x->if_stop && cli_session_stop_id(now) != x->if_stop)
            return follow_job(x, now, result, err);
        json_decref(now);
    }
}

tstop_status cli_exchange(cli_terminal *terminal, const char *line, bool resumes, json_t **result,
                          tstop_error *err) {
    *result = NULL;
    /* A script is shown no news, so it means the stop that the job is at now. */
    if (resumes && !terminal->editor) {
        json_t *now;
        TSTOP_TRY(await_return(terminal, &now, err));
        cli_terminal_set_session(terminal, now);
    }
    exchange x = {.terminal = terminal, .line = line, .resumes = resumes};
    if (resumes) x.if_stop = cli_session_stop_id(terminal->session);
    cli_random_word(x.request_id);
    TSTOP_TRY(converse(&x, result, err));
    if (!x.has_paused || terminal->editor) return TSTOP_OK;
    json_decref(*result);
    *result = NULL;
    return tstop_fail(err, TSTOP_CANCELLED, "interrupted, and the job was told to pause");
}
