#include "attend/attend.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "attend/child.h"
#include "attend/private_server.h"
#include "base/log.h"
#include "client/session.h"
#include "serving.h"
#include "terminal/exchange.h"
#include "terminal/signals.h"

enum { KILLED_BY_SIGNAL = 128 }; /* plus its number, as shells have it */
static const double arrival_seconds = 0.02, held_seconds = 0.25;

typedef struct {
    const cli_attended_job *job;
    char job_id[CLI_RANDOM_SIZE];
    cli_private_server private;
    cli_terminal terminal;
    bool has_prompted;
    json_int_t left_stop; /* where the job was when the prompt was last left */
    json_int_t told_stop; /* the last that was reported, or resumed, without a prompt */
    bool is_taken_over;   /* somebody else has paused it since, so it is theirs to resume */
} attendant;

static bool is_in_foreground(void) {
    return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

bool cli_is_attended(void) {
    return isatty(STDERR_FILENO) && is_in_foreground();
}

/* Gives NULL while the job has not reached the server. */
static tstop_status find_session(attendant *a, json_t **found, tstop_error *err) {
    json_t *listed, *session;
    size_t index;
    *found = NULL;
    TSTOP_TRY(cli_terminal_call(&a->terminal, "session.list", json_object(), &listed, err));
    json_array_foreach(json_object_get(listed, "sessions"), index, session) {
        if (!*found && cli_field_is(session, "job_id", a->job_id)) *found = json_incref(session);
    }
    json_decref(listed);
    return TSTOP_OK;
}

/* Brings the session up to date, and waits a while for it to stop. */
static tstop_status look(attendant *a, tstop_error *err) {
    json_t *now;
    if (a->terminal.session) {
        json_t *params = json_pack("{ss si}", "id", cli_terminal_session_id(&a->terminal), "timeout", 2);
        TSTOP_TRY(cli_terminal_call(&a->terminal, "session.wait", params, &now, err));
    } else {
        TSTOP_TRY(find_session(a, &now, err));
    }
    cli_terminal_set_session(&a->terminal, now);
    return TSTOP_OK;
}

static tstop_status prompt(attendant *a, tstop_error *err) {
    cli_terminal *terminal = &a->terminal;
    if (a->private.server && !a->has_prompted)
        cli_log_link(&a->private.identity, cli_terminal_session_id(terminal));
    a->has_prompted = true;
    terminal->has_left = false;
    tstop_status status =
        isatty(STDIN_FILENO) ? cli_terminal_prompt(terminal, err) : cli_terminal_run_input(terminal, err);
    a->left_stop = cli_session_stop_id(terminal->session);
    if (status != TSTOP_OK && status != TSTOP_CANCELLED) tstop_inform("%s", err->message);
    return status;
}

static tstop_status send_on(attendant *a, tstop_error *err) {
    const json_t *session = a->terminal.session;
    json_int_t stop = cli_session_stop_id(session);
    const char *line = "continue", *outcome = "The job goes on to its end. Ctrl-C ends it now.";
    if (cli_session_is_stepping(session)) {
        line = "exit";
    } else if (cli_session_is_at_incident(session)) {
        line = a->job->skips_incidents ? "skip" : "stop";
        if (!a->job->skips_incidents) outcome = "The step is an incident and cannot commit, so the job ends.";
    }
    bool is_first_try = stop != a->told_stop;
    a->told_stop = stop;
    if (is_first_try && stop == a->left_stop) tstop_inform("%s", outcome);
    tstop_status status = cli_exchange_tell(&a->terminal, line, stop, err);
    if (is_first_try && status != TSTOP_OK && status != TSTOP_CANCELLED) tstop_warn("%s", err->message);
    return status;
}

/* A prompt in the background would stop the whole group of processes, and the job's deadline with it. */
static void tell_from_background(attendant *a) {
    json_int_t stop = cli_session_stop_id(a->terminal.session);
    if (stop == a->told_stop) return;
    a->told_stop = stop;
    tstop_inform("the job is held at step %" JSON_INTEGER_FORMAT
                 ". Bring it to the foreground (fg) for a prompt",
                 json_integer_value(json_object_get(a->terminal.session, "step")));
}

/* `*pause` is how long to wait before the next look. */
static tstop_status handle_stop(attendant *a, double *pause, tstop_error *err) {
    const json_t *session = a->terminal.session;
    bool is_new = cli_session_stop_id(session) != a->left_stop;
    if (a->has_prompted && is_new && cli_field_is(json_object_get(session, "stop"), "reason", "pause"))
        a->is_taken_over = true;
    bool wants_prompt = (a->job->starts_held && !a->has_prompted) ||
                        (is_new && a->job->prompts_at_incidents && cli_session_is_in_trouble(session));
    if (wants_prompt && isatty(STDIN_FILENO) && tcgetpgrp(STDIN_FILENO) > 0 && !is_in_foreground()) {
        tell_from_background(a);
        return TSTOP_OK;
    }
    if (!wants_prompt && is_new && a->is_taken_over) return TSTOP_OK;
    *pause = 0;
    return wants_prompt ? prompt(a, err) : send_on(a, err);
}

/* Returns whether the job has ended, rather than a signal come. Other failures pass: a server may restart. */
static bool see_job_out(attendant *a) {
    while (a->terminal.job_log >= 0) {
        tstop_error err;
        tstop_status status = cli_terminal_check_signals(&err);
        if (status == TSTOP_OK) status = look(a, &err);
        const json_t *session = a->terminal.session;
        double pause = !session ? arrival_seconds : cli_session_is_moving(session) ? 0 : held_seconds;
        if (status == TSTOP_OK && cli_session_stop_id(session)) status = handle_stop(a, &pause, &err);
        if (status == TSTOP_CANCELLED) return false;
        if (a->terminal.job_log >= 0)
            (void)cli_terminal_wait(&a->terminal, -1, status == TSTOP_OK ? pause : held_seconds);
    }
    return true;
}

/* The job may still save, and has its say about that. Another Ctrl-C cuts it short. */
static void end_job(attendant *a, const cli_child *child) {
    (void)kill(child->pid, SIGTERM); /* It is ours until it is reaped. */
    while (a->terminal.job_log >= 0) {
        if (cli_signal_take(SIGINT)) (void)kill(child->pid, SIGKILL);
        (void)cli_terminal_wait(&a->terminal, -1, held_seconds);
    }
    tstop_status_line_clear();
}

static tstop_status open_client(attendant *a, cli_client **client, tstop_error *err) {
    const char *named = getenv("TRAINSTOP_URL"), *token = getenv("TRAINSTOP_TOKEN");
    if (named && *named) return cli_client_open(named, token, client, err);
    TSTOP_TRY(cli_private_server_start(&a->private, err));
    return cli_client_open(a->private.identity.url, a->private.identity.token, client, err);
}

/* The job begins only once the server is known to answer. */
static tstop_status set_up(attendant *a, const cli_child *child, tstop_error *err) {
    json_t *none;
    TSTOP_TRY(cli_signals_catch(err));
    TSTOP_TRY(open_client(a, &a->terminal.client, err));
    TSTOP_TRY(find_session(a, &none, err));
    json_decref(none);
    return cli_child_release(child, a->private.server ? &a->private.identity : NULL, err);
}

static int attend(attendant *a, const cli_child *child) {
    /* The job's result may be on its way into a pipe, which is no place for a person's conversation. */
    cli_terminal_init(&a->terminal, NULL, NULL,
                      isatty(STDIN_FILENO) && !isatty(STDOUT_FILENO) ? stderr : stdout);
    a->terminal.owns_job = true;
    a->terminal.job_log = child->log;
    tstop_error err;
    tstop_status status = set_up(a, child, &err);
    bool has_ended = status == TSTOP_OK && see_job_out(a);
    if (status == TSTOP_OK && !has_ended) end_job(a, child);
    int outcome = cli_child_reap(child);
    cli_terminal_release(&a->terminal);
    cli_client_close(a->terminal.client);
    cli_private_server_stop(&a->private);

    if (cli_signal_ending()) cli_signal_die(cli_signal_ending());
    if (status != TSTOP_OK && status != TSTOP_CANCELLED) {
        tstop_inform("cannot set up the prompt: %s", err.message);
        cli_signals_restore();
        return -1;
    }
    if (!has_ended) cli_signal_die(SIGINT);
    if (WIFEXITED(outcome)) return WEXITSTATUS(outcome);
    tstop_inform("the job was ended by a signal: %s", strsignal(WTERMSIG(outcome)));
    return KILLED_BY_SIGNAL + WTERMSIG(outcome);
}

int cli_attend(const cli_attended_job *job) {
    attendant a = {.job = job};
    cli_random_word(a.job_id);
    cli_child child;
    tstop_error err;
    if (cli_child_fork(&child, &err) != TSTOP_OK) {
        tstop_inform("%s", err.message);
        return -1;
    }
    if (child.pid != 0) return attend(&a, &child);
    if (!cli_child_await_release(&child) || setenv("TRAINSTOP_JOB_ID", a.job_id, true) != 0) return CLI_ERROR;
    return job->run(job->state);
}
