#include "outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "terminal/terminal.h"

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

tstop_status cli_outfile_check(const char *typed, tstop_error *err) {
    destination to;
    return examine(typed, &to, err);
}

static tstop_status open_part(cli_outfile *file, const destination *to, tstop_error *err) {
    char word[CLI_RANDOM_SIZE];
    cli_random_word(word);
    tstop_text_format(&file->part, "%s/.trainstop-%s", to->folder, word);
    TSTOP_TRY(tstop_text_status(&file->part, err));
    mode_t mode = to->exists ? to->found.st_mode & ACCESSPERMS : DEFFILEMODE;
    file->fd = open(file->part.bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file->fd < 0)
        tstop_text_truncate(&file->part, 0);
    else if (to->exists)
        (void)fchmod(file->fd, mode); /* undoes the umask, where the file system has modes */
    return TSTOP_OK;
}

tstop_status cli_outfile_open(cli_outfile *file, const char *typed, tstop_error *err) {
    destination to = {.path = "standard output", .is_output = true};
    if (typed) TSTOP_TRY(examine(typed, &to, err));
    tstop_text_append(&file->path, to.path);
    TSTOP_TRY(tstop_text_status(&file->path, err));
    if (to.is_replaced)
        TSTOP_TRY(open_part(file, &to, err));
    else if (to.is_output)
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else
        file->fd = open(to.path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);
    file->is_open = file->fd >= 0;
    return file->is_open ? TSTOP_OK : tstop_fail_errno(err, errno, "cannot write %s", to.path);
}

tstop_status cli_outfile_write(cli_outfile *file, const void *bytes, size_t length, tstop_error *err) {
    return tstop_file_write_all(file->fd, bytes, length, file->path.bytes, err);
}

tstop_status cli_outfile_keep(cli_outfile *file, tstop_error *err) {
    const char *path = file->path.bytes;
    bool is_replaced = file->part.length > 0;
    if (is_replaced && fsync(file->fd) != 0) return tstop_fail_errno(err, errno, "cannot write %s", path);
    file->is_open = false;
    if (close(file->fd) != 0) return tstop_fail_errno(err, errno, "cannot write %s", path);
    if (is_replaced && rename(file->part.bytes, path) != 0)
        return tstop_fail_errno(err, errno, "cannot replace %s", path);
    tstop_text_truncate(&file->part, 0);
    return TSTOP_OK;
}

void cli_outfile_release(cli_outfile *file) {
    if (file->is_open) (void)close(file->fd); /* it is being given up */
    if (file->part.length > 0 && !file->part.failed) (void)unlink(file->part.bytes);
    tstop_text_release(&file->path);
    tstop_text_release(&file->part);
    *file = (cli_outfile){0};
}
