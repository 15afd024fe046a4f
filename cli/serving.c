#include "serving.h"

#include <errno.h>
#include <pwd.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"

enum { ADDRESS_SIZE = 64 };

/* A handler, and not sigwait: OpenBLAS starts threads before main(), and those block no signal. */
static sem_t asked_to_end;

static void ask_to_end(int number) {
    (void)number;
    int saved = errno;
    (void)sem_post(&asked_to_end);
    errno = saved;
}

static tstop_status catch_signals(tstop_error *err) {
    struct sigaction action = {.sa_handler = ask_to_end, .sa_flags = SA_RESTART}, hangup;
    /* Under nohup a hang-up is ignored, and stays so. */
    if (sem_init(&asked_to_end, 0, 0) != 0 || sigaction(SIGINT, &action, NULL) != 0 ||
        sigaction(SIGTERM, &action, NULL) != 0 || sigaction(SIGHUP, NULL, &hangup) != 0 ||
        (hangup.sa_handler != SIG_IGN && sigaction(SIGHUP, &action, NULL) != 0))
        return tstop_fail_errno(err, errno, "cannot catch signals");
    return TSTOP_OK;
}

tstop_status cli_start_server(const cli_server_flags *flags, tstop_server **server, tstop_identity *identity,
                              tstop_error *err) {
    TSTOP_TRY(catch_signals(err));
    tstop_server_options options = {.port = (int)flags->port,
                                    .data_dir = flags->data_dir,
                                    .export_quota = flags->export_quota,
                                    .allow_dirs = flags->allow_dirs.items,
                                    .allow_dir_count = flags->allow_dirs.count,
                                    .dump_quota = flags->dump_quota,
                                    .webhook = {flags->webhook, (tstop_webhook_form)flags->webhook_form,
                                                flags->webhook_timeout, flags->link_url}};
    TSTOP_TRY(tstop_server_start(&options, server, err));
    tstop_status status = tstop_identity_read((*server)->data_dir, identity, err);
    if (status != TSTOP_OK) {
        tstop_server_stop(*server);
        *server = NULL;
    }
    return status;
}

bool cli_is_asked_to_end(void) {
    int count;
    return sem_getvalue(&asked_to_end, &count) == 0 && count > 0;
}

void cli_serve_to_the_end(tstop_server *server) {
    tstop_inform("serving from %s. Ctrl-C ends it, with the jobs that it hosts", server->data_dir);
    while (sem_wait(&asked_to_end) != 0 && errno == EINTR) continue;
    tstop_server_stop(server);
}

/* SSH_CONNECTION is "CLIENT CLIENT_PORT SERVER SERVER_PORT". The name is used rather than SERVER, which is
 * often a private address, and in a Slurm job is that of the login node. */
static void print_tunnel(const tstop_identity *identity) {
    const char *connection = getenv("SSH_CONNECTION");
    if (!connection || !*connection) return;
    char port[ADDRESS_SIZE], port_flag[ADDRESS_SIZE + sizeof " -p "] = "";
    if (sscanf(connection, "%*s %*s %*s %63[0-9]", port) == 1 && strcmp(port, "22") != 0)
        (void)snprintf(port_flag, sizeof port_flag, " -p %s", port);
    const struct passwd *user = getpwuid(getuid());
    tstop_inform(
        "to open the link, first run this on your own machine (any free port will do for the first %d):\n"
        "    ssh -N -L %d:127.0.0.1:%d%s %s%s%s",
        identity->port, identity->port, identity->port, port_flag, user ? user->pw_name : "", user ? "@" : "",
        identity->host);
}

void cli_print_link(const tstop_identity *identity, const char *session) {
    print_tunnel(identity);
    cli_print("%s/#token=%s%s%s\n", identity->url, identity->token, session ? "&session=" : "",
              session ? session : "");
}

void cli_log_link(const tstop_identity *identity, const char *session) {
    print_tunnel(identity);
    tstop_inform("in a browser: %s/#token=%s&session=%s", identity->url, identity->token, session);
}
