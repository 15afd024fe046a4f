#include "terminal/terminal.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "progress.h"
#include "terminal/editor.h"
#include "terminal/news.h"
#include "terminal/signals.h"

void cli_random_word(char word[CLI_RANDOM_SIZE]) {
    uint64_t bits;
    if (getentropy(&bits, sizeof bits) != 0) bits = (uint64_t)(tstop_clock_wall() * 1e9);
    (void)snprintf(word, CLI_RANDOM_SIZE, "%016" PRIx64, bits);
}

void cli_terminal_init(cli_terminal *terminal, cli_client *client, json_t *session, FILE *output) {
    *terminal =
        (cli_terminal){.client = client, .session = session, .screen = cli_screen_of(output), .job_log = -1};
    const struct passwd *user = getpwuid(getuid());
    char suffix[CLI_RANDOM_SIZE];
    cli_random_word(suffix);
    (void)snprintf(terminal->name, sizeof terminal->name, "%.32s@terminal-%.4s",
                   user ? user->pw_name : "someone", suffix);
}

void cli_terminal_release(cli_terminal *terminal) {
    tstop_status_line_clear();
    json_decref(terminal->session);
    tstop_text_release(&terminal->unfinished_log_line);
    if (terminal->job_log >= 0) (void)close(terminal->job_log);
}

void cli_terminal_set_session(cli_terminal *terminal, json_t *session) {
    json_decref(terminal->session);
    terminal->session = session;
}

const char *cli_terminal_session_id(const cli_terminal *terminal) {
    return cli_field(terminal->session, "id");
}

static cli_screen aside_screen(const cli_terminal *terminal) {
    return terminal->editor ? *cli_editor_screen(terminal->editor) : cli_screen_of(stderr);
}

void cli_terminal_show_aside(cli_terminal *terminal, tstop_text *text) {
    cli_screen screen = aside_screen(terminal);
    if (terminal->editor && text->length > 0) cli_editor_hide(terminal->editor);
    cli_screen_show(&screen, text);
}

void cli_terminal_remark(cli_terminal *terminal, const char *style, const char *format, ...) {
    tstop_text words = {0}, line = {0};
    va_list arguments;
    va_start(arguments, format);
    tstop_text_vformat(&words, format, arguments);
    va_end(arguments);
    cli_screen screen = aside_screen(terminal);
    cli_screen_line(&screen, &line, style, "%s", tstop_text_string(&words));
    cli_terminal_show_aside(terminal, &line);
    tstop_text_release(&words);
}

void cli_terminal_set_cut_off(cli_terminal *terminal, bool is_cut_off) {
    if (terminal->is_cut_off == is_cut_off) return;
    terminal->is_cut_off = is_cut_off;
    cli_terminal_remark(terminal, "warning", "%s",
                        is_cut_off ? "The server is out of reach. Trying again." : "The server is back.");
}

static bool is_readable(int file) {
    return file >= 0 && poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0) > 0;
}

static void relay_job_log(cli_terminal *terminal) {
    char bytes[4096];
    tstop_text *line = &terminal->unfinished_log_line;
    ssize_t count = read(terminal->job_log, bytes, sizeof bytes);
    if (count < 0 && errno == EINTR) return;
    if (count <= 0) {
        (void)close(terminal->job_log);
        terminal->job_log = -1;
        bytes[0] = '\n';
        count = line->length > 0;
    }
    for (ssize_t i = 0; i < count; i++) {
        if (bytes[i] != '\n') {
            tstop_text_append_bytes(line, &bytes[i], 1);
            continue;
        }
        const char *style = terminal->editor ? "dim" : "", *progress;
        if (!cli_progress_relay(tstop_text_string(line), terminal->editor != NULL, &progress))
            cli_terminal_remark(terminal, style, "%s", tstop_text_string(line));
        else if (progress)
            cli_terminal_remark(terminal, style, "trainstop: %s", progress);
        tstop_text_release(line);
    }
}

bool cli_terminal_wait(cli_terminal *terminal, int input, double seconds) {
    int files[] = {cli_signals_file(), terminal->job_log, input};
    cli_client_poll(terminal->client, files, sizeof files / sizeof *files,
                    fmin(seconds, cli_news_ask(terminal)));
    cli_signals_drain();
    if (is_readable(terminal->job_log)) relay_job_log(terminal);
    cli_news_read(terminal);
    return is_readable(input);
}

tstop_status cli_terminal_check_signals(tstop_error *err) {
    if (cli_signal_ending() || cli_signal_take(SIGINT))
        return tstop_fail(err, TSTOP_CANCELLED, "interrupted");
    return TSTOP_OK;
}

tstop_status cli_terminal_await(cli_terminal *terminal, const cli_request *request, json_t **result,
                                tstop_error *err) {
    *result = NULL;
    while (!cli_request_is_done(request)) {
        TSTOP_TRY(cli_terminal_check_signals(err));
        (void)cli_terminal_wait(terminal, -1, INFINITY);
    }
    return cli_request_outcome(request, result, err);
}

tstop_status cli_terminal_call(cli_terminal *terminal, const char *method, json_t *params, json_t **result,
                               tstop_error *err) {
    *result = NULL;
    cli_request *request;
    TSTOP_TRY(cli_request_call(terminal->client, method, params, &request, err));
    tstop_status status = cli_terminal_await(terminal, request, result, err);
    cli_request_free(request);
    return status;
}

tstop_status cli_terminal_get_session(cli_terminal *terminal, json_t **session, tstop_error *err) {
    return cli_terminal_call(terminal, "session.get",
                             json_pack("{ss}", "id", cli_terminal_session_id(terminal)), session, err);
}
