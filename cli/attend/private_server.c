#include "attend/private_server.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

enum { OPEN_FOLDERS = 8 };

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

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

void cli_private_server_stop(cli_private_server *private) {
    tstop_server_stop(private->server);
    if (private->folder && nftw(private->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0)
        tstop_warn("cannot remove %s: %s", private->folder, strerror(errno));
    free(private->folder);
}
