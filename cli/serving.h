/* What serve, demo and link share: the server's flags, the signals that end it, and its link. */
#ifndef CLI_SERVING_H
#define CLI_SERVING_H

#include "cli.h"
#include "server/folder.h"
#include "server/server.h"

typedef struct {
    int64_t port;
    const char *data_dir;
    cli_list allow_dirs;
    uint64_t export_quota;
    uint64_t dump_quota;
    const char *webhook, *link_url;
    int webhook_form;
    double webhook_timeout;
} cli_server_flags;

#define CLI_SERVER_DEFAULTS {.port = TSTOP_PORT_USUAL, .dump_quota = TSTOP_DEFAULT_DUMP_QUOTA}

#define CLI_DATA_DIR_OPTION(field_offset) \
    {.name = "data-dir",                  \
     .value = "FOLDER",                   \
     .kind = CLI_TEXT,                    \
     .offset = (field_offset),            \
     .help = "Where sessions and the token are kept (~/.local/state/trainstop)"}

/* For a struct of options that begins with cli_server_flags. */
#define CLI_SERVER_OPTIONS                                                         \
    {.name = "port",                                                               \
     .value = "N",                                                                 \
     .kind = CLI_INTEGER,                                                          \
     .offset = offsetof(cli_server_flags, port),                                   \
     .max = UINT16_MAX,                                                            \
     .help = "The port, or 0 for any (the last one used, else 7007 or the next)"}, \
        CLI_DATA_DIR_OPTION(offsetof(cli_server_flags, data_dir)),                 \
        {.name = "export-quota",                                                   \
         .value = "SIZE",                                                          \
         .kind = CLI_SIZE,                                                         \
         .offset = offsetof(cli_server_flags, export_quota),                       \
         .min = 1,                                                                 \
         .help = "The most that files from -w and > may take on the disk (8GiB)"}, \
        {.name = "allow-dir",                                                      \
         .value = "FOLDER",                                                        \
         .kind = CLI_LIST,                                                         \
         .offset = offsetof(cli_server_flags, allow_dirs),                         \
         .help = "Specs and data may also lie here; can be repeated"},             \
        {.name = "dump-quota",                                                     \
         .value = "SIZE",                                                          \
         .kind = CLI_SIZE,                                                         \
         .offset = offsetof(cli_server_flags, dump_quota),                         \
         .help = "The disk space for stops that are kept, or 0 to keep none (4GiB)"}

/* From here on SIGINT, SIGTERM and SIGHUP only ask the program to end. */
TSTOP_MUST_USE tstop_status cli_start_server(const cli_server_flags *flags, tstop_server **server,
                                             tstop_identity *identity, tstop_error *err);
bool cli_is_asked_to_end(void);
/* Waits to be asked, and stops the server. */
void cli_serve_to_the_end(tstop_server *server);

/* The link goes alone to standard output, so that scripts can take it. `session` may be NULL. */
void cli_print_link(const tstop_identity *identity, const char *session);
/* The same, for a person, on standard error. */
void cli_log_link(const tstop_identity *identity, const char *session);

#endif
