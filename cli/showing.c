#include "showing.h"

#include "base/log.h"
#include "client/session.h"

static tstop_status add_session(const tstop_identity *identity, const cli_showing *showing, bool is_ours,
                                tstop_error *err) {
    cli_client *client;
    TSTOP_TRY(cli_client_open(identity->url, identity->token, &client, err));
    json_t *session = NULL;
    tstop_status status = showing->make(client, showing->path, is_ours, &session, err);
    if (status == TSTOP_OK) cli_print_link(identity, cli_field(session, "id"));
    json_decref(session);
    cli_client_close(client);
    return status;
}

static tstop_status join_server(const char *folder, const cli_showing *showing, tstop_error *err) {
    tstop_identity identity;
    TSTOP_TRY(tstop_identity_read(folder, &identity, err));
    if (!tstop_identity_is_here(&identity))
        return tstop_fail(err, TSTOP_STATE,
                          "a server on %s is using %s. Run this there, or give another --data-dir",
                          identity.host, folder);
    tstop_inform("a server is already running on %s, so the session goes there", folder);
    return add_session(&identity, showing, false, err);
}

static tstop_status run_server(cli_server_flags flags, const cli_showing *showing, tstop_arena *arena,
                               tstop_error *err) {
    cli_list given = flags.allow_dirs;
    const char **folders = tstop_arena_new(arena, const char *, given.count + 1);
    if (!folders) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < given.count; i++) folders[i] = given.items[i];
    folders[given.count] = showing->allowed_folder;
    flags.allow_dirs = (cli_list){folders, given.count + 1};

    tstop_server *server;
    tstop_identity identity;
    TSTOP_TRY(cli_start_server(&flags, &server, &identity, err));
    tstop_status status = add_session(&identity, showing, true, err);
    if (status == TSTOP_OK)
        cli_serve_to_the_end(server);
    else
        tstop_server_stop(server);
    return status;
}

int cli_show_session(const cli_server_flags *flags, const cli_showing *showing) {
    tstop_arena arena = {0};
    tstop_error err;
    const char *folder;
    tstop_status status = tstop_folder_choose(flags->data_dir, &arena, &folder, &err);
    if (status == TSTOP_OK)
        status = tstop_folder_is_served(folder) ? join_server(folder, showing, &err)
                                                : run_server(*flags, showing, &arena, &err);
    tstop_arena_release(&arena);
    return status == TSTOP_OK || status == TSTOP_CANCELLED ? CLI_DONE : cli_fail(&err);
}
