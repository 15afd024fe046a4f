#include <stdlib.h>

#include "base/checked.h"
#include "serving.h"

#define FIELD(name) .offset = offsetof(cli_server_flags, name)

static const cli_option options[] = {
    CLI_SERVER_OPTIONS,
    {"webhook", .value = "URL", .kind = CLI_TEXT, FIELD(webhook),
     .help = "Post incidents, warnings and failures there ($TRAINSTOP_WEBHOOK)"},
    {"webhook-form", .value = "json|slack", .kind = CLI_CHOICE, FIELD(webhook_form),
     .help = "Of those posts (slack for Slack's own URLs, else json)"},
    {"webhook-timeout", .value = "TIME", .kind = CLI_DURATION, FIELD(webhook_timeout),
     .help = "For one try of a post (10s)"},
    {"link-url", .value = "URL", .kind = CLI_TEXT, FIELD(link_url),
     .help = "Where people reach this server, for the link in a post (its own URL)"},
};

static int run(const void *parsed) {
    cli_server_flags flags = *(const cli_server_flags *)parsed;
    if (!flags.webhook) flags.webhook = getenv("TRAINSTOP_WEBHOOK");
    tstop_server *server;
    tstop_identity identity;
    tstop_error err;
    if (cli_start_server(&flags, &server, &identity, &err) != TSTOP_OK) return cli_fail(&err);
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
