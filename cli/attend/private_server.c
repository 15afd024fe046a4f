#include "attend/private_server.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/log.h"

tstop_status cli_private_server_start(cli_private_server *private, tstop_error *err) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = P_tmpdir;
    char *folder;
    if (asprintf(&folder, "%s/trainstop-XXXXXX", parent) < 0) return tstop_fail_no_memory(err);
    if (!mkdtemp(folder)) {
        tstop_error_set_errno(err, errno, "cannot make a folder in %s (TMPDIR)", parent);
        free(folder);
        return tstop_error_status(err);
    }
    private->folder = folder;
    tstop_server_options options = {
        .port = TSTOP_PORT_ANY, .data_dir = folder, .dump_quota = TSTOP_DEFAULT_DUMP_QUOTA};
    TSTOP_TRY(tstop_server_start(&options, &private->server, err));
    return tstop_identity_read(folder, &private->identity, err);
}

void cli_private_server_stop(cli_private_server *private) {
    tstop_server_stop(private->server);
    tstop_error err;
    if (private->folder && tstop_remove_tree(private->folder, &err) != TSTOP_OK)
        tstop_warn("%s", err.message);
    free(private->folder);
}
