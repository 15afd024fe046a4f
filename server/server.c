#include "server/server.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/log.h"
#include "protocol/wire.h"
#include "server/export/folder.h"
#include "server/folder.h"
#include "server/http/http.h"
#include "server/notify/notifier.h"
#include "server/rpc/rpc.h"
#include "server/sessions/endpoint.h"
#include "server/sessions/registry.h"

enum { PORTS_TO_TRY = 100 };

static const double DRAIN_SECONDS = 2;

typedef struct {
    tstop_server shared; /* first, so that a pointer to it is a pointer to the whole */
    tstop_arena arena;
    tstop_identity identity;
    int lock, listener; /* -1 until they are open */
    /* Handlers wait for answers from jobs, so the workers that bring those answers are a pool apart. */
    tstop_workers *probe_workers;
    tstop_http_endpoint endpoints[2];
    tstop_http_files downloads;
    tstop_http *http;
    tstop_notifier *notifier; /* NULL with no webhook */
} whole_server;

static tstop_status resolve_folder(const char *path, tstop_arena *arena, const char **out, tstop_error *err) {
    char real[PATH_MAX];
    struct stat found;
    if (!realpath(path, real) || stat(real, &found) != 0) return tstop_fail_errno(err, errno, "%s", path);
    if (!S_ISDIR(found.st_mode)) return tstop_fail(err, TSTOP_INVALID, "%s is not a folder", path);
    *out = tstop_arena_strdup(arena, real);
    return *out ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status resolve_allowed(whole_server *server, const tstop_server_options *options,
                                    tstop_error *err) {
    const char **folders = tstop_arena_new(&server->arena, const char *, options->allow_dir_count);
    if (!folders) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < options->allow_dir_count; i++)
        TSTOP_TRY(tstop_context(err, resolve_folder(options->allow_dirs[i], &server->arena, &folders[i], err),
                                "--allow-dir"));
    server->shared.allow_dirs = folders;
    server->shared.allow_dir_count = options->allow_dir_count;
    return TSTOP_OK;
}

static tstop_status take_folder(whole_server *server, const char *given, tstop_error *err) {
    const char **path = &server->shared.data_dir;
    TSTOP_TRY(tstop_folder_choose(given, &server->arena, path, err));
    TSTOP_TRY(tstop_folder_lock(*path, &server->lock, err));
    TSTOP_TRY(resolve_folder(*path, &server->arena, path, err));
    tstop_status status = tstop_identity_read(*path, &server->identity, err);
    return status == TSTOP_NOT_FOUND ? tstop_identity_create(&server->identity, err) : status;
}

static tstop_status listen_at(whole_server *server, int port, tstop_error *err) {
    TSTOP_TRY(tstop_http_listen(&port, &server->listener, err));
    tstop_identity_settle(&server->identity, port);
    return TSTOP_OK;
}

/* Jobs that outlived the last server dial its port, and pages reload it, so that one is tried first. */
static tstop_status choose_port(whole_server *server, int wanted, tstop_error *err) {
    if (wanted > 0) return listen_at(server, wanted, err);
    int last = server->identity.port;
    if (last && listen_at(server, last, err) == TSTOP_OK) return TSTOP_OK;
    if (last)
        tstop_warn("port %d, which the last server used, is taken. Old links and jobs will not find us",
                   last);
    for (int i = 0; wanted == TSTOP_PORT_USUAL && i < PORTS_TO_TRY; i++)
        if (listen_at(server, TSTOP_DEFAULT_PORT + i, err) == TSTOP_OK) return TSTOP_OK;
    return listen_at(server, TSTOP_PORT_ANY, err);
}

static tstop_status open_registry(whole_server *server, uint64_t dump_quota, tstop_error *err) {
    tstop_server *shared = &server->shared;
    tstop_registry_options options = {.data_dir = shared->data_dir,
                                      .url = shared->url,
                                      .token = shared->token,
                                      .allowed_dirs = shared->allow_dirs,
                                      .allowed_dir_count = shared->allow_dir_count,
                                      .exports = shared->exports,
                                      .workers = shared->workers,
                                      .dump_quota = dump_quota,
                                      .on_events = tstop_notifier_wake,
                                      .on_events_state = server->notifier};
    return tstop_registry_open(&options, &shared->registry, err);
}

static tstop_status serve(whole_server *server, tstop_error *err) {
    tstop_server *shared = &server->shared;
    server->endpoints[0] = (tstop_http_endpoint){.path = "/api",
                                                 .subprotocol = "trainstop.api",
                                                 .is_json = true,
                                                 .message_limit = TSTOP_RPC_MESSAGE_LIMIT,
                                                 .handlers = &tstop_rpc_endpoint,
                                                 .context = shared,
                                                 .workers = shared->workers};
    server->endpoints[1] = (tstop_http_endpoint){.path = "/probe",
                                                 .subprotocol = "trainstop.probe",
                                                 .message_limit = TSTOP_WIRE_MAX_PROBE_MESSAGE,
                                                 .handlers = &tstop_probe_endpoint,
                                                 .context = shared->registry,
                                                 .workers = server->probe_workers};
    server->downloads = (tstop_http_files){.prefix = TSTOP_EXPORT_ROUTE,
                                           .open = tstop_exports_open_file,
                                           .context = shared->exports,
                                           .workers = shared->workers};
    return tstop_http_start(server->listener, shared->token, server->endpoints,
                            TSTOP_COUNT(server->endpoints), &server->downloads, &server->http, err);
}

static tstop_status start(whole_server *server, const tstop_server_options *options, tstop_error *err) {
    tstop_server *shared = &server->shared;
    shared->url = server->identity.url;
    shared->token = server->identity.token;
    json_object_seed(0); /* before there are threads to race for it */
    TSTOP_TRY(resolve_allowed(server, options, err));
    TSTOP_TRY(take_folder(server, options->data_dir, err));
    TSTOP_TRY(choose_port(server, options->port, err));
    TSTOP_TRY(tstop_notifier_new(&options->webhook, shared, &server->notifier, err));
    uint64_t export_quota = options->export_quota ? options->export_quota : TSTOP_DEFAULT_EXPORT_QUOTA;
    TSTOP_TRY(tstop_exports_open(shared->data_dir, export_quota, &shared->exports, err));
    TSTOP_TRY(tstop_rpc_create(&shared->rpc, err));
    TSTOP_TRY(tstop_workers_start(&shared->workers, err));
    TSTOP_TRY(tstop_workers_start(&server->probe_workers, err));
    TSTOP_TRY(open_registry(server, options->dump_quota, err));
    TSTOP_TRY(tstop_notifier_start(server->notifier, err));
    TSTOP_TRY(serve(server, err));
    return tstop_identity_publish(shared->data_dir, &server->identity, err);
}

tstop_status tstop_server_start(const tstop_server_options *options, tstop_server **out, tstop_error *err) {
    *out = NULL;
    whole_server *server = calloc(1, sizeof *server);
    if (!server) return tstop_fail_no_memory(err);
    server->lock = server->listener = -1;
    tstop_status status = start(server, options, err);
    if (status == TSTOP_OK)
        *out = &server->shared;
    else
        tstop_server_stop(&server->shared);
    return status;
}

void tstop_server_stop(tstop_server *server) {
    if (!server) return;
    whole_server *whole = (whole_server *)server;
    tstop_notifier_stop(whole->notifier);
    if (server->registry) tstop_registry_shut_down(server->registry);
    /* The last answers are queued before the connections close, unless a client keeps us busy. */
    if (whole->http) tstop_workers_drain(server->workers, tstop_clock_now() + DRAIN_SECONDS);
    tstop_http_stop(whole->http);
    if (whole->listener >= 0) (void)close(whole->listener);
    tstop_workers_free(whole->probe_workers);
    tstop_workers_free(server->workers);
    tstop_registry_free(server->registry);
    tstop_notifier_free(whole->notifier);
    tstop_exports_free(server->exports);
    tstop_rpc_free(server->rpc);
    if (whole->lock >= 0) tstop_folder_unlock(server->data_dir, whole->lock);
    tstop_arena_release(&whole->arena);
    free(whole);
}
