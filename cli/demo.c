#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "client/session.h"
#include "server/rpc/json.h"
#include "showing.h"

typedef struct {
    cli_server_flags server;
    const char *spec;
} demo_flags;

static const cli_option options[] = {
    {.value = "SPEC",
     .kind = CLI_TEXT,
     .offset = offsetof(demo_flags, spec),
     .help = "The model spec (examples/debug_mnist.json)"},
    CLI_SERVER_OPTIONS,
};

/* The link comes only once the job is held, so that a job that cannot start says why here. */
static tstop_status start_job(cli_client *client, const char *spec, bool is_ours, json_t **session,
                              tstop_error *err) {
    json_t *params =
        json_pack("{so, sb, ss}", "spec", tstop_json_text(spec), "paused", true, "pause_timeout", "never");
    TSTOP_TRY(cli_call(client, "session.create", params, session, err));
    while (cli_session_is_moving(*session)) {
        params = json_pack("{ss, sf}", "id", cli_field(*session, "id"), "timeout", 0.25);
        json_decref(*session);
        tstop_status status = cli_call(client, "session.wait", params, session, err);
        if (is_ours && cli_is_asked_to_end()) return tstop_fail(err, TSTOP_CANCELLED, "interrupted");
        TSTOP_TRY(status);
    }
    if (cli_field_is(*session, "state", "paused")) return TSTOP_OK;
    return tstop_fail(err, TSTOP_STATE, "the job did not start: %s\n%s", cli_field(*session, "message"),
                      cli_field(*session, "output"));
}

static int run(const void *parsed) {
    const demo_flags *flags = parsed;
    char spec[PATH_MAX], copy[PATH_MAX];
    if (!realpath(flags->spec, spec)) {
        tstop_error err;
        tstop_error_set_errno(&err, errno, "cannot open %s", flags->spec);
        tstop_error_append(&err, ". Run this in trainstop's source folder, or name a spec");
        return cli_fail(&err);
    }
    const char *folder = dirname(memcpy(copy, spec, strlen(spec) + 1));
    return cli_show_session(&flags->server, &(cli_showing){spec, folder, start_job});
}

const cli_subcommand cli_demo = {
    .name = "demo",
    .summary = "Serve, with one job paused before its first run, and print the link to it.",
    .details =
        "The pause never expires. If a server is already running on the data folder, the session is added\n"
        "to that one.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(demo_flags),
    .defaults = &(const demo_flags){.server = CLI_SERVER_DEFAULTS, .spec = "examples/debug_mnist.json"},
    .run = run,
};
