#include "terminal/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

typedef struct {
    char path[PATH_MAX], folder[PATH_MAX];
    bool exists;
    struct stat found;
    bool is_output;   /* our own standard output, such as /dev/stdout */
    bool is_replaced; /* else it is opened as it is: a pipe, a device, or a link to nothing */
} destination;

static const char *home_of(const char *user, size_t length) {
    char name[LOGIN_NAME_MAX];
    const char *home = getenv("HOME");
    if (length == 0 && home && *home) return home;
    if (snprintf(name, sizeof name, "%.*s", (int)length, user) >= (int)sizeof name) return NULL;
    const struct passwd *entry = length ? getpwnam(name) : getpwuid(getuid());
    return entry ? entry->pw_dir : NULL;
}

static tstop_status expand(const char *typed, char path[PATH_MAX], tstop_error *err) {
    size_t head = strcspn(typed, "/");
    const char *home = typed[0] == '~' ? home_of(typed + 1, head - 1) : NULL;
    if (snprintf(path, PATH_MAX, "%s%s", home ? home : "", home ? typed + head : typed) >= PATH_MAX)
        return tstop_fail_errno(err, ENAMETOOLONG, "cannot write %.100s", typed);
    return TSTOP_OK;
}

static tstop_status examine(const char *typed, destination *to, tstop_error *err) {
    char path[PATH_MAX];
    struct stat output, link;
    TSTOP_TRY(expand(typed, path, err));
    to->exists = stat(path, &to->found) == 0;
    if (!to->exists && errno != ENOENT) return tstop_fail_errno(err, errno, "cannot write %s", path);
    if (to->exists && S_ISDIR(to->found.st_mode))
        return tstop_fail(err, TSTOP_INVALID, "%s is a folder. Name a file in it", path);
    to->is_output = to->exists && fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == to->found.st_dev &&
                    output.st_ino == to->found.st_ino;
    to->is_replaced = to->exists ? S_ISREG(to->found.st_mode) && !to->is_output : lstat(path, &link) != 0;
    /* A link stays, and the file that it leads to is replaced. */
    if (!to->is_replaced || !realpath(path, to->path)) memcpy(to->path, path, sizeof path);
    memcpy(path, to->path, sizeof path);
    (void)snprintf(to->folder, sizeof to->folder, "%s", dirname(path));

    if (to->exists && !to->is_output && access(to->path, W_OK) != 0)
        return tstop_fail_errno(err, errno, "cannot write %s", to->path);
    if (!to->is_replaced || access(to->folder, W_OK | X_OK) == 0) return TSTOP_OK;
    tstop_error_set_errno(err, errno, "cannot write %s in the folder %s", typed, to->folder);
    return tstop_file_suggest(to->folder, err);
}

tstop_status cli_save_check(const char *typed, tstop_error *err) {
    destination to;
    return examine(typed, &to, err);
}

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

static tstop_status replace(cli_terminal *terminal, const char *url, const destination *to,
                            tstop_error *err) {
    char draft[PATH_MAX + sizeof "/.trainstop-" + CLI_RANDOM_SIZE], word[CLI_RANDOM_SIZE];
    cli_random_word(word);
    (void)snprintf(draft, sizeof draft, "%s/.trainstop-%s", to->folder, word);
    mode_t mode = to->exists ? to->found.st_mode & ACCESSPERMS : DEFFILEMODE;
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0) return tstop_fail_errno(err, errno, "cannot write %s", to->path);
    if (to->exists) (void)fchmod(file, mode); /* undoes the umask, where the file system has modes */
    tstop_status status = download(terminal, url, file, to->path, err);
    if (status == TSTOP_OK && fsync(file) != 0)
        status = tstop_fail_errno(err, errno, "cannot write %s", to->path);
    if (close(file) != 0 && status == TSTOP_OK)
        status = tstop_fail_errno(err, errno, "cannot write %s", to->path);
    if (status == TSTOP_OK && rename(draft, to->path) != 0)
        status = tstop_fail_errno(err, errno, "cannot replace %s", to->path);
    if (status != TSTOP_OK) (void)unlink(draft);
    return status;
}

tstop_status cli_save(cli_terminal *terminal, const char *url, const char *typed, tstop_error *err) {
    destination to;
    TSTOP_TRY(examine(typed, &to, err));
    if (to.is_replaced) return replace(terminal, url, &to, err);
    if (to.is_output) return download(terminal, url, STDOUT_FILENO, to.path, err);
    int file = open(to.path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) return tstop_fail_errno(err, errno, "cannot write %s", to.path);
    tstop_status status = download(terminal, url, file, to.path, err);
    if (close(file) != 0 && status == TSTOP_OK)
        status = tstop_fail_errno(err, errno, "cannot write %s", to.path);
    return status;
}
