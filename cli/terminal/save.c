#include "terminal/save.h"

#include <unistd.h>

#include "outfile.h"

static tstop_status download(cli_terminal *terminal, const char *url, int file, const char *name,
                             tstop_error *err) {
    if (isatty(file))
        return tstop_fail(err, TSTOP_INVALID, "%s is a terminal, which a file's bytes could upset", name);
    cli_request *request;
    json_t *nothing;
    TSTOP_TRY(cli_request_download(terminal->client, url, file, name, &request, err));
    tstop_status status = cli_terminal_await(terminal, request, &nothing, err);
    cli_request_free(request);
    return status;
}

tstop_status cli_save(cli_terminal *terminal, const char *url, const char *typed, tstop_error *err) {
    cli_outfile file = {0};
    tstop_status status = cli_outfile_open(&file, typed, err);
    if (status == TSTOP_OK) status = download(terminal, url, file.fd, file.path.bytes, err);
    if (status == TSTOP_OK) status = cli_outfile_keep(&file, err);
    cli_outfile_release(&file);
    return status;
}
