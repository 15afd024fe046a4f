/* The loop in which a person types. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "server/rpc/json.h"
#include "terminal/editor.h"
#include "terminal/news.h"
#include "terminal/signals.h"
#include "terminal/standing.h"

/* INFINITY while the prompt shows no countdown: a pause that was asked for gets one only near its end. */
static double countdown(const cli_terminal *terminal) {
    const double last_seconds = 300;
    double left = cli_session_seconds_left(terminal->session);
    return left < last_seconds || cli_session_is_in_trouble(terminal->session) ? left : INFINITY;
}

static void write_prompt(void *state, char *out, size_t size) {
    const cli_terminal *terminal = state;
    const char *place = cli_session_is_stepping(terminal->session) ? " stepper"
                        : cli_session_is_moving(terminal->session) ? " running"
                                                                   : "";
    double left = countdown(terminal);
    if (isinf(left))
        (void)snprintf(out, size, "trainstop%s> ", place);
    else
        (void)snprintf(out, size, "[%.0f%s] trainstop%s> ", ceil(left > 60 ? left / 60 : left),
                       left > 60 ? "m" : "s", place);
}

static bool is_over(const cli_terminal *terminal) {
    bool has_job_ended =
        terminal->owns_job && (terminal->job_log < 0 || cli_session_has_ended(terminal->session));
    return terminal->has_left || has_job_ended || cli_signal_ending();
}

static cli_input wait_for_key(void *state) {
    cli_terminal *terminal = state;
    if (is_over(terminal)) return CLI_INPUT_OVER;
    if (cli_signal_take(SIGINT)) return CLI_INPUT_INTERRUPTED;
    /* Keys come before moves: a line that was typed before a stop was shown is not meant for that stop. */
    double tick = isfinite(cli_session_seconds_left(terminal->session)) ? 1 : INFINITY;
    if (cli_terminal_wait(terminal, STDIN_FILENO, terminal->news.has_moved ? 0 : tick))
        return CLI_INPUT_READY;
    if (cli_news_show_moves(terminal) || is_over(terminal)) return CLI_INPUT_NOT_YET;
    return CLI_INPUT_INTERRUPTED;
}

static json_t *ask_for_candidates(void *state, const char *line, size_t cursor) {
    cli_terminal *terminal = state;
    json_t *answer, *params = json_pack("{ss so sI}", "id", cli_terminal_session_id(terminal), "line",
                                        tstop_json_text(line), "cursor", (json_int_t)cursor);
    tstop_error ignored;
    return cli_terminal_call(terminal, "session.complete", params, &answer, &ignored) == TSTOP_OK ? answer
                                                                                                  : NULL;
}

static void run(cli_terminal *terminal, const char *line) {
    tstop_error err;
    tstop_status status = cli_terminal_run(terminal, line, &err);
    if (status == TSTOP_OK) return;
    terminal->news.has_moved = true; /* which is the likeliest cause of a refusal */
    if (status == TSTOP_CANCELLED)
        cli_terminal_remark(terminal, "warning", "\n%s", err.message);
    else
        cli_terminal_remark(terminal, "error", "%s", err.message);
}

/* Ctrl-D always leaves. `exit` says what the job will do next, but in the stepper it would move the job. */
static void leave(cli_terminal *terminal) {
    if (terminal->owns_job) return;
    if (terminal->is_cut_off)
        cli_terminal_remark(terminal, "",
                            "Leaving. What the job does next cannot be told without the server.");
    else if (cli_session_is_stepping(terminal->session))
        cli_terminal_remark(terminal, "", "Leaving. The job stays in the stepper until its pause ends.");
    else
        run(terminal, "exit");
}

static void converse(cli_terminal *terminal) {
    for (cli_input input = CLI_INPUT_READY; input != CLI_INPUT_OVER && !is_over(terminal);) {
        tstop_text line = {0};
        input = cli_editor_read(terminal->editor, &line);
        if (input == CLI_INPUT_READY && !line.failed) run(terminal, tstop_text_string(&line));
        tstop_text_release(&line);
        if (input == CLI_INPUT_INTERRUPTED && cli_session_is_moving(terminal->session))
            run(terminal, "pause");
        if (input == CLI_INPUT_CLOSED) {
            leave(terminal);
            return;
        }
    }
}

static void greet(cli_terminal *terminal) {
    const cli_screen *screen = cli_editor_screen(terminal->editor);
    tstop_text text = {0};
    cli_screen_line(screen, &text, "dim", "%s, session %s. Type help for the commands, and Ctrl-D to leave.",
                    cli_field(terminal->session, "name"), cli_terminal_session_id(terminal));
    cli_session_describe(terminal->session, screen, &text);
    cli_terminal_show_aside(terminal, &text);
}

tstop_status cli_terminal_prompt(cli_terminal *terminal, tstop_error *err) {
    cli_editor_host host = {terminal, write_prompt, wait_for_key, ask_for_candidates};
    FILE *output = isatty(fileno(terminal->screen.stream)) ? terminal->screen.stream : stderr;
    tstop_status_line_clear();
    TSTOP_TRY(cli_editor_open(host, output, &terminal->editor, err));
    tstop_status status = cli_news_follow(terminal, err);
    if (status == TSTOP_OK) {
        greet(terminal);
        converse(terminal);
    }
    cli_news_unfollow(terminal);
    cli_editor_close(terminal->editor);
    terminal->editor = NULL;
    return status;
}
