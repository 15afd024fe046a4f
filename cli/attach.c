#include <unistd.h>

#include "base/checked.h"
#include "client/locate.h"
#include "serving.h"
#include "terminal/signals.h"
#include "terminal/terminal.h"

typedef struct {
    const char *url, *session, *data_dir;
    cli_list commands;
    bool json;
} attach_flags;

static tstop_status converse(const attach_flags *flags, cli_client *client, const char *wanted,
                             tstop_error *err) {
    json_t *session;
    TSTOP_TRY(cli_locate_session(client, wanted, &session, err));
    cli_terminal terminal;
    cli_terminal_init(&terminal, client, session, stdout);
    terminal.as_json = flags->json;
    tstop_status status = cli_signals_catch(err);
    if (status == TSTOP_OK && flags->commands.count > 0)
        status = cli_terminal_run_lines(&terminal, flags->commands.items, flags->commands.count, err);
    else if (status == TSTOP_OK)
        status = isatty(STDIN_FILENO) ? cli_terminal_prompt(&terminal, err)
                                      : cli_terminal_run_input(&terminal, err);
    cli_terminal_release(&terminal);
    return status;
}

static tstop_status attach(attach_flags flags, tstop_arena *arena, tstop_error *err) {
    if (flags.url && !flags.session && !cli_is_url(flags.url)) {
        flags.session = flags.url;
        flags.url = NULL;
    }
    cli_whereabouts server;
    cli_client *client;
    TSTOP_TRY(cli_locate_server(flags.url, flags.data_dir, arena, &server, err));
    TSTOP_TRY(cli_client_open(server.url, server.token, &client, err));
    tstop_status status = converse(&flags, client, flags.session ? flags.session : server.session, err);
    cli_client_close(client);
    return status;
}

static int run(const void *flags) {
    tstop_arena arena = {0};
    tstop_error err;
    tstop_status status = attach(*(const attach_flags *)flags, &arena, &err);
    tstop_arena_release(&arena);
    if (cli_signal_ending()) cli_signal_die(cli_signal_ending());
    if (status == TSTOP_OK) return CLI_DONE;
    (void)cli_fail(&err);
    return CLI_ERROR;
}

#define FIELD(name) .offset = offsetof(attach_flags, name)

static const cli_option options[] = {
    {.value = "URL", .kind = CLI_TEXT, FIELD(url), .help = "The server's address, or a link that it printed"},
    {.value = "SESSION", .kind = CLI_TEXT, FIELD(session), .help = "An id, a name, or the start of either"},
    {"command", 'c', "LINE", .kind = CLI_LIST, FIELD(commands),
     .help = "Run this instead of prompting; can be repeated"},
    {"json", .kind = CLI_SWITCH, FIELD(json), .help = "Print each result as one line of JSON"},
    CLI_DATA_DIR_OPTION(offsetof(attach_flags, data_dir)),
};

const cli_subcommand cli_attach = {
    .name = "attach",
    .summary = "Open a session's console in this terminal.",
    .details = "Without URL it takes TRAINSTOP_URL and TRAINSTOP_TOKEN, else the server of the data folder.\n"
               "Without SESSION it takes the only one, or the only one that is held or still running.\n"
               "With -c, or with lines on standard input, it stops at the first failure, with exit status 1.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(attach_flags),
    .run = run,
};
