#include "server/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "server/rpc/json.h"

enum { FORMAT_VERSION = 1, FILE_LIMIT = 64 << 10, PATH_SIZE = PATH_MAX + sizeof "/identity.json" };

static const char HEX_DIGITS[] = "0123456789abcdef";

/* A path that is cut here is longer than any that the system opens. */
static const char *join(char joined[PATH_SIZE], const char *folder, const char *name) {
    (void)snprintf(joined, PATH_SIZE, "%s/%s", folder, name);
    return joined;
}

tstop_status tstop_folder_choose(const char *given, tstop_arena *arena, const char **path, tstop_error *err) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (given && !*given) return tstop_fail(err, TSTOP_INVALID, "--data-dir is empty. Name a folder");
    if (given)
        *path = given;
    else if (state && state[0] == '/')
        *path = tstop_arena_format(arena, "%s/trainstop", state);
    else if (home && *home)
        *path = tstop_arena_format(arena, "%s/.local/state/trainstop", home);
    else
        return tstop_fail(err, TSTOP_INVALID, "HOME is not set, so there is no data folder. Give --data-dir");
    return *path ? TSTOP_OK : tstop_fail_no_memory(err);
}

static void withdraw(const char *path) {
    char file[PATH_SIZE];
    if (unlink(join(file, path, "server.json")) != 0 && errno != ENOENT) tstop_warn("cannot remove %s", file);
}

/* The system drops the lock when its holder dies, so a crash leaves nothing to clean up. */
tstop_status tstop_folder_lock(const char *path, int *lock, tstop_error *err) {
    TSTOP_TRY(tstop_make_folders(path, 0700, err));
    char file[PATH_SIZE];
    int fd = open(join(file, path, "lock"), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) return tstop_fail_errno(err, errno, "cannot use %s as the data folder", path);
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        if (errno == EAGAIN || errno == EACCES) {
            (void)close(fd);
            return tstop_fail(err, TSTOP_STATE,
                              "another server is using %s. `trainstop link` prints its link. "
                              "To run a second one, give it another --data-dir",
                              path);
        }
        tstop_warn("the file system of %s has no locks. Run only one server on it", path);
    }
    withdraw(path);
    *lock = fd;
    return TSTOP_OK;
}

void tstop_folder_unlock(const char *path, int lock) {
    withdraw(path);
    (void)close(lock);
}

bool tstop_folder_is_served(const char *path) {
    char file[PATH_SIZE];
    int fd = open(join(file, path, "lock"), O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    struct flock holder = {.l_type = F_RDLCK};
    bool is_free = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type == F_UNLCK;
    (void)close(fd);
    return !is_free && access(join(file, path, "server.json"), F_OK) == 0;
}

static tstop_status unpack_identity(json_t *stored, tstop_identity *identity, tstop_error *err) {
    json_int_t version = json_integer_value(json_object_get(stored, "version")), port;
    if (version > FORMAT_VERSION)
        return tstop_fail(err, TSTOP_VERSION, "a later trainstop wrote it. Use that, or another --data-dir");
    const char *token, *host;
    if (version != FORMAT_VERSION ||
        json_unpack(stored, "{ss, ss, sI}", "token", &token, "host", &host, "port", &port) != 0 ||
        strlen(token) != TSTOP_TOKEN_LENGTH || strspn(token, HEX_DIGITS) != TSTOP_TOKEN_LENGTH || port < 1 ||
        port > UINT16_MAX)
        return tstop_fail(err, TSTOP_CORRUPT, "it is damaged. Delete it, and the server makes a new token");
    tstop_identity_settle(identity, (int)port);
    (void)snprintf(identity->token, sizeof identity->token, "%s", token);
    (void)snprintf(identity->host, sizeof identity->host, "%s", host);
    return TSTOP_OK;
}

tstop_status tstop_identity_read(const char *path, tstop_identity *identity, tstop_error *err) {
    char file[PATH_SIZE];
    tstop_text text = {0};
    tstop_status status = tstop_file_read(join(file, path, "identity.json"), FILE_LIMIT, &text, err);
    if (status == TSTOP_OK) {
        json_t *stored = json_loadb(tstop_text_string(&text), text.length, 0, NULL);
        status = tstop_context(err, unpack_identity(stored, identity, err), "%s", file);
        json_decref(stored);
    }
    tstop_text_release(&text);
    return status;
}

tstop_status tstop_identity_create(tstop_identity *identity, tstop_error *err) {
    unsigned char random[TSTOP_TOKEN_LENGTH];
    if (getentropy(random, sizeof random) != 0) return tstop_fail_errno(err, errno, "cannot make a token");
    *identity = (tstop_identity){0};
    for (size_t i = 0; i < TSTOP_TOKEN_LENGTH; i++) identity->token[i] = HEX_DIGITS[random[i] % 16];
    return TSTOP_OK;
}

static void name_this_machine(char host[TSTOP_HOST_SIZE]) {
    if (gethostname(host, TSTOP_HOST_SIZE) != 0) (void)snprintf(host, TSTOP_HOST_SIZE, "localhost");
}

void tstop_identity_settle(tstop_identity *identity, int port) {
    identity->port = port;
    (void)snprintf(identity->url, sizeof identity->url, "http://127.0.0.1:%u", (unsigned)(uint16_t)port);
    name_this_machine(identity->host);
}

bool tstop_identity_is_here(const tstop_identity *identity) {
    char host[TSTOP_HOST_SIZE];
    name_this_machine(host);
    return strcmp(host, identity->host) == 0;
}

/* Takes the reference to `content`. */
static tstop_status write_private(const char *path, const char *name, json_t *content, tstop_error *err) {
    char file[PATH_SIZE];
    tstop_text text = {.failed = !content};
    tstop_json_write(&text, content);
    tstop_text_append(&text, "\n");
    tstop_status status = tstop_text_status(&text, err);
    if (status == TSTOP_OK)
        status = tstop_file_replace(join(file, path, name), text.bytes, text.length, 0600, err);
    tstop_text_release(&text);
    json_decref(content);
    return status;
}

tstop_status tstop_identity_publish(const char *path, const tstop_identity *identity, tstop_error *err) {
    json_t *lasting = json_pack("{si, ss, so, si}", "version", FORMAT_VERSION, "token", identity->token,
                                "host", tstop_json_text(identity->host), "port", identity->port);
    TSTOP_TRY(write_private(path, "identity.json", lasting, err));
    json_t *current = json_pack("{si, ss, ss, si}", "version", FORMAT_VERSION, "url", identity->url, "token",
                                identity->token, "pid", (int)getpid());
    return write_private(path, "server.json", current, err);
}
