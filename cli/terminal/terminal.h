/* A console on one session, for a person at a terminal or for a script. One thread does everything, in a loop
 * around cli_terminal_wait. Call cli_signals_catch first. */
#ifndef CLI_TERMINAL_TERMINAL_H
#define CLI_TERMINAL_TERMINAL_H

#include "client/client.h"
#include "terminal/screen.h"

enum { CLI_NAME_SIZE = 64, CLI_RANDOM_SIZE = 17 };

/* Events of the server, followed while there is a prompt. */
typedef struct {
    bool is_followed;
    cli_request *request;
    json_int_t cursor;
    double next_try;
    bool has_moved; /* the job may no longer be where it was last shown */
} cli_news;

typedef struct {
    cli_client *client;       /* borrowed */
    json_t *session;          /* as it was last shown */
    char name[CLI_NAME_SIZE]; /* by which others know this console */
    cli_screen screen;
    bool as_json;
    bool has_left; /* `exit` was run */
    bool is_cut_off;
    struct cli_editor *editor; /* while there is a prompt */
    cli_news news;
    /* For a job that is our own child: the pipe of its standard error, which is -1 once it has ended. */
    bool owns_job;
    int job_log;
    tstop_text unfinished_log_line;
} cli_terminal;

/* Takes the reference to `session`. */
void cli_terminal_init(cli_terminal *terminal, cli_client *client, json_t *session, FILE *output);
void cli_terminal_release(cli_terminal *terminal);

/* --- Ways to use it. */

/* Runs a line, writes the files that it names, and shows its result. Showing a failure is for the caller. */
TSTOP_MUST_USE tstop_status cli_terminal_run(cli_terminal *terminal, const char *line, tstop_error *err);
/* Each runs lines until one fails or is `exit`. */
TSTOP_MUST_USE tstop_status cli_terminal_run_lines(cli_terminal *terminal, const char *const *lines,
                                                   size_t count, tstop_error *err);
TSTOP_MUST_USE tstop_status cli_terminal_run_input(cli_terminal *terminal, tstop_error *err);
/* Prompts until the person leaves, a signal asks us to end, or a job that we own has ended. */
TSTOP_MUST_USE tstop_status cli_terminal_prompt(cli_terminal *terminal, tstop_error *err);

/* --- What those are made of. */

/* Sleeps until something happens, for at most `seconds`, and shows the job's log and the news meanwhile.
 * Returns whether `input`, which may be -1, can be read. */
bool cli_terminal_wait(cli_terminal *terminal, int input, double seconds);
/* Fails with TSTOP_CANCELLED after Ctrl-C, once, and always after a signal to end. */
TSTOP_MUST_USE tstop_status cli_terminal_check_signals(tstop_error *err);
/* Waits for the request's outcome, or for a signal. */
TSTOP_MUST_USE tstop_status cli_terminal_await(cli_terminal *terminal, const cli_request *request,
                                               json_t **result, tstop_error *err);
/* Like cli_call, but signals end it, and it shows what happens meanwhile. */
TSTOP_MUST_USE tstop_status cli_terminal_call(cli_terminal *terminal, const char *method, json_t *params,
                                              json_t **result, tstop_error *err);
/* Asks for the session as it is now. The caller releases it. */
TSTOP_MUST_USE tstop_status cli_terminal_get_session(cli_terminal *terminal, json_t **session,
                                                     tstop_error *err);
/* Takes the reference. */
void cli_terminal_set_session(cli_terminal *terminal, json_t *session);
const char *cli_terminal_session_id(const cli_terminal *terminal);

/* Each shows text above the line that is being typed. For a script it goes to standard error. */
void cli_terminal_show_aside(cli_terminal *terminal, tstop_text *text);
TSTOP_PRINTF(3, 4)
void cli_terminal_remark(cli_terminal *terminal, const char *style, const char *format, ...);
/* Says so once, each time that the server goes and comes back. */
void cli_terminal_set_cut_off(cli_terminal *terminal, bool is_cut_off);

/* 16 hexadecimal digits. */
void cli_random_word(char word[CLI_RANDOM_SIZE]);

#endif
