#include "base/checked.h"
#include "serving.h"

static const cli_option options[] = {CLI_SERVER_OPTIONS};

static int run(const void *flags) {
    tstop_server *server;
    tstop_identity identity;
    tstop_error err;
    if (cli_start_server(flags, &server, &identity, &err) != TSTOP_OK) return cli_fail(&err);
    cli_print_link(&identity, NULL);
    cli_serve_to_the_end(server);
    return CLI_DONE;
}

const cli_subcommand cli_serve = {
    .name = "serve",
    .summary = "Run the server, with the web UI and the JSON API.",
    .details =
        "It listens on loopback only. Once it does, it prints its link and writes the URL and the token to\n"
        "server.json in the data folder. Specs and data may lie under the working directory and the\n"
        "system's data sets.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(cli_server_flags),
    .defaults = &(const cli_server_flags)CLI_SERVER_DEFAULTS,
    .run = run,
};
