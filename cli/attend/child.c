#include "attend/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli.h"
#include "progress.h"

enum { READ_END, WRITE_END };

static void close_if_open(int file) {
    if (file >= 0) (void)close(file);
}

static void become_child(pid_t parent, int log, int output) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || signal(SIGINT, SIG_IGN) == SIG_ERR ||
        signal(SIGTERM, SIG_DFL) == SIG_ERR || dup2(log, STDERR_FILENO) < 0 ||
        dup2(output, STDOUT_FILENO) < 0)
        _exit(CLI_ERROR);
    cli_progress_leave_to_parent();
}

tstop_status cli_child_fork(cli_child *child, tstop_error *err) {
    int gate[] = {-1, -1}, log[] = {-1, -1}, output = memfd_create("output", MFD_CLOEXEC);
    pid_t parent = getpid();
    pid_t pid = output >= 0 && pipe2(gate, O_CLOEXEC) == 0 && pipe2(log, O_CLOEXEC) == 0 ? fork() : -1;
    int cause = errno;
    if (pid == 0) become_child(parent, log[WRITE_END], output);
    *child = pid == 0 ? (cli_child){.gate = gate[READ_END], .log = -1, .output = -1}
                      : (cli_child){pid, gate[WRITE_END], log[READ_END], output};
    close_if_open(log[WRITE_END]);
    if (pid != 0) close_if_open(gate[READ_END]);
    if (pid > 0) return TSTOP_OK;
    close_if_open(gate[WRITE_END]);
    close_if_open(log[READ_END]);
    close_if_open(output);
    return pid == 0 ? TSTOP_OK : tstop_fail_errno(err, cause, "cannot start the job");
}

tstop_status cli_child_release(const cli_child *child, const tstop_identity *server, tstop_error *err) {
    static const tstop_identity nowhere;
    return tstop_file_write_all(child->gate, server ? server : &nowhere, sizeof nowhere, "to the job", err);
}

bool cli_child_await_release(const cli_child *child) {
    tstop_identity server; /* smaller than PIPE_BUF, so it comes whole */
    bool is_released = read(child->gate, &server, sizeof server) == sizeof server;
    (void)close(child->gate);
    if (!is_released || !server.url[0]) return is_released;
    return setenv("TRAINSTOP_URL", server.url, true) == 0 &&
           setenv("TRAINSTOP_TOKEN", server.token, true) == 0;
}

int cli_child_reap(const cli_child *child) {
    int status = 0;
    (void)close(child->gate);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR) (void)kill(child->pid, SIGKILL);
    char bytes[4096];
    for (ssize_t count, offset = 0; (count = pread(child->output, bytes, sizeof bytes, offset)) > 0;
         offset += count)
        cli_print("%.*s", (int)count, bytes);
    (void)close(child->output);
    return status;
}
