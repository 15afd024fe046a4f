#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/log.h"
#include "client/client.h"
#include "client/session.h"
#include "server/rpc/json.h"
#include "serving.h"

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
static tstop_status show_session(const tstop_identity *identity, const char *spec, bool is_ours,
                                 tstop_error *err) {
    cli_client *client;
    TSTOP_TRY(cli_client_open(identity->url, identity->token, &client, err));
    json_t *session, *params = json_pack("{so, sb, ss}", "spec", tstop_json_text(spec), "paused", true,
                                         "pause_timeout", "never");
    tstop_status status = cli_call(client, "session.create", params, &session, err);
    while (status == TSTOP_OK && cli_session_is_moving(session)) {
        params = json_pack("{ss, sf}", "id", cli_field(session, "id"), "timeout", 0.25);
        json_decref(session);
        status = cli_call(client, "session.wait", params, &session, err);
        if (is_ours && cli_is_asked_to_end()) status = tstop_fail(err, TSTOP_CANCELLED, "interrupted");
    }
    if (status == TSTOP_OK && !cli_field_is(session, "state", "paused"))
        status = tstop_fail(err, TSTOP_STATE, "the job did not start: %s\n%s", cli_field(session, "message"),
                            cli_field(session, "output"));
    if (status == TSTOP_OK) cli_print_link(identity, cli_field(session, "id"));
    json_decref(session);
    cli_client_close(client);
    return status;
}

static tstop_status join_server(const char *folder, const char *spec, tstop_error *err) {
    tstop_identity identity;
    TSTOP_TRY(tstop_identity_read(folder, &identity, err));
    if (!tstop_identity_is_here(&identity))
        return tstop_fail(err, TSTOP_STATE,
                          "a server on %s is using %s. Run this there, or give another --data-dir",
                          identity.host, folder);
    tstop_log("a server is already running on %s, so the session goes there", folder);
    return show_session(&identity, spec, false, err);
}

/* Whoever names a spec allows its folder. */
static tstop_status run_server(cli_server_flags flags, const char *spec, tstop_arena *arena,
                               tstop_error *err) {
    cli_list given = flags.allow_dirs;
    const char **folders = tstop_arena_new(arena, const char *, given.count + 1);
    char *copy = tstop_arena_strdup(arena, spec);
    if (!folders || !copy) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < given.count; i++) folders[i] = given.items[i];
    folders[given.count] = dirname(copy);
    flags.allow_dirs = (cli_list){folders, given.count + 1};

    tstop_server *server;
    tstop_identity identity;
    TSTOP_TRY(cli_start_server(&flags, &server, &identity, err));
    tstop_status status = show_session(&identity, spec, true, err);
    if (status == TSTOP_OK)
        cli_serve_to_the_end(server);
    else
        tstop_server_stop(server);
    return status;
}

static tstop_status demonstrate(const demo_flags *flags, tstop_arena *arena, tstop_error *err) {
    char spec[PATH_MAX];
    if (!realpath(flags->spec, spec)) {
        tstop_error_set_errno(err, errno, "cannot open %s", flags->spec);
        tstop_error_append(err, ". Run this in trainstop's source folder, or name a spec");
        return tstop_error_status(err);
    }
    const char *folder;
    TSTOP_TRY(tstop_folder_choose(flags->server.data_dir, arena, &folder, err));
    if (tstop_folder_is_served(folder)) return join_server(folder, spec, err);
    return run_server(flags->server, spec, arena, err);
}

static int run(const void *flags) {
    tstop_arena arena = {0};
    tstop_error err;
    tstop_status status = demonstrate(flags, &arena, &err);
    tstop_arena_release(&arena);
    return status == TSTOP_OK || status == TSTOP_CANCELLED ? CLI_DONE : cli_fail(&err);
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
