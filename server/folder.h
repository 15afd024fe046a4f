/* The data folder's own files: the lock that keeps it to one server, identity.json, which carries the token
 * and the port from one run to the next, and server.json, which is there while a server listens. */
#ifndef SERVER_FOLDER_H
#define SERVER_FOLDER_H

#include <stdbool.h>

#include "base/arena.h"

enum { TSTOP_TOKEN_LENGTH = 48, TSTOP_HOST_SIZE = 256, TSTOP_URL_SIZE = sizeof "http://127.0.0.1:65535" };

/* Where a server is, or last was. */
typedef struct {
    char token[TSTOP_TOKEN_LENGTH + 1];
    char host[TSTOP_HOST_SIZE]; /* the machine's name: a home folder may be shared by several */
    char url[TSTOP_URL_SIZE];
    int port;
} tstop_identity;

/* `given`, or else $XDG_STATE_HOME/trainstop or ~/.local/state/trainstop. `*path` lives in the arena. */
TSTOP_MUST_USE tstop_status tstop_folder_choose(const char *given, tstop_arena *arena, const char **path,
                                                tstop_error *err);

/* Takes the folder, making it if need be. Fails with TSTOP_STATE if a server has it. */
TSTOP_MUST_USE tstop_status tstop_folder_lock(const char *path, int *lock, tstop_error *err);
/* Removes server.json and gives the folder up. */
void tstop_folder_unlock(const char *path, int lock);
/* Whether a server has the folder and listens. */
bool tstop_folder_is_served(const char *path);

/* Fails with TSTOP_NOT_FOUND if no server has run in the folder. */
TSTOP_MUST_USE tstop_status tstop_identity_read(const char *path, tstop_identity *identity, tstop_error *err);
/* A new token, and no port yet. */
TSTOP_MUST_USE tstop_status tstop_identity_create(tstop_identity *identity, tstop_error *err);
/* Places it at a port of this machine. */
void tstop_identity_settle(tstop_identity *identity, int port);
bool tstop_identity_is_here(const tstop_identity *identity);
/* Writes identity.json, and then server.json. */
TSTOP_MUST_USE tstop_status tstop_identity_publish(const char *path, const tstop_identity *identity,
                                                   tstop_error *err);

#endif
