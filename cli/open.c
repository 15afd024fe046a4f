#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/checked.h"
#include "base/file.h"
#include "server/rpc/json.h"
#include "showing.h"

typedef struct {
    cli_server_flags server;
    const char *path;
} open_flags;

static const cli_option options[] = {
    {.value = "PATH",
     .kind = CLI_TEXT,
     .offset = offsetof(open_flags, path),
     .required = true,
     .help = "A bundle, the folder that a job dumped to, one file of it, a checkpoint, or a model_dir"},
    CLI_SERVER_OPTIONS,
};

static tstop_status open_session(cli_client *client, const char *path, bool is_ours, json_t **session,
                                 tstop_error *err) {
    (void)is_ours;
    return cli_call(client, "session.open", json_pack("{so}", "path", tstop_json_text(path)), session, err);
}

static int run(const void *parsed) {
    const open_flags *flags = parsed;
    char path[PATH_MAX], copy[PATH_MAX];
    struct stat info;
    if (!realpath(flags->path, path) || stat(path, &info) != 0) {
        tstop_error err;
        tstop_error_set_errno(&err, errno, "cannot open %s", flags->path);
        (void)tstop_file_suggest(flags->path, &err); /* the status stays in `err` */
        return cli_fail(&err);
    }
    const char *folder = S_ISDIR(info.st_mode) ? path : dirname(memcpy(copy, path, strlen(path) + 1));
    return cli_show_session(&flags->server, &(cli_showing){path, folder, open_session});
}

const cli_subcommand cli_open = {
    .name = "open",
    .summary = "Serve a bundle, a job's dumps or a checkpoint, and print the link.",
    .details =
        "If a server is already running on the data folder, the session is added to that one, which must be\n"
        "allowed to read PATH.",
    .options = options,
    .option_count = TSTOP_COUNT(options),
    .options_size = sizeof(open_flags),
    .defaults = &(const open_flags){.server = CLI_SERVER_DEFAULTS},
    .run = run,
};
