#include "server/sessions/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"

#define OWN_PROGRAM "/proc/self/exe"

enum { START_TIME_FIELD = 22, PROC_FILE_BYTES = 4096 };

/* A child's pid stays ours until we reap it. An adopted process is held by a descriptor instead. */
struct tstop_process {
    pid_t pid;
    int pidfd; /* -1 for a child */
    pthread_t watcher;
    tstop_workers *workers;
    tstop_task *on_exit;
    atomic_bool has_exited;
};

static tstop_process_identity identify(pid_t pid) {
    tstop_process_identity identity = {.pid = pid};
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    tstop_text boot = {0}, fields = {0};
    tstop_error err;
    if (tstop_file_read("/proc/sys/kernel/random/boot_id", PROC_FILE_BYTES, &boot, &err) == TSTOP_OK &&
        tstop_file_read(path, PROC_FILE_BYTES, &fields, &err) == TSTOP_OK) {
        /* The second field is the name, in brackets, and may hold anything. */
        const char *field = strrchr(tstop_text_string(&fields), ')');
        if (field && strncmp(field, ") Z", 3) == 0)
            field = NULL; /* it has exited, and nobody has reaped it */
        for (int number = 2; field && number < START_TIME_FIELD; number++) field = strchr(field + 1, ' ');
        if (field)
            (void)snprintf(identity.birth, sizeof identity.birth, "%.36s/%llu", tstop_text_string(&boot),
                           strtoull(field, NULL, 10));
    }
    tstop_text_release(&boot);
    tstop_text_release(&fields);
    return identity;
}

static void *watch(void *argument) {
    tstop_process *process = argument;
    siginfo_t info;
    struct pollfd descriptor = {.fd = process->pidfd, .events = POLLIN};
    int result;
    do {
        result = process->pidfd < 0 ? waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOWAIT)
                                    : poll(&descriptor, 1, -1);
    } while (result < 0 && errno == EINTR);
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL); /* fails only for an unknown state */
    process->has_exited = true;
    tstop_workers_post(process->workers, process->on_exit);
    return NULL;
}

static tstop_status start_watching(pid_t pid, int pidfd, tstop_workers *workers, tstop_task *on_exit,
                                   tstop_process **out, tstop_error *err) {
    tstop_process *process = malloc(sizeof *process);
    if (!process) return tstop_fail_no_memory(err);
    *process = (tstop_process){.pid = pid, .pidfd = pidfd, .workers = workers, .on_exit = on_exit};
    tstop_status status = tstop_thread_start(&process->watcher, "job watcher", watch, process, err);
    if (status == TSTOP_OK)
        *out = process;
    else
        free(process);
    return status;
}

/* The real path gives the job its proper name in ps. The link still works once the file has been replaced. */
static const char *find_own_program(char path[PATH_MAX]) {
    struct stat running, named;
    bool is_same = realpath(OWN_PROGRAM, path) && stat(OWN_PROGRAM, &running) == 0 &&
                   stat(path, &named) == 0 && running.st_dev == named.st_dev &&
                   running.st_ino == named.st_ino;
    return is_same ? path : OWN_PROGRAM;
}

/* The server's threads block every signal, and its libraries ignore SIGPIPE. The job inherits neither. */
static int reset_signals(posix_spawnattr_t *attributes) {
    sigset_t none, all;
    if (sigemptyset(&none) != 0 || sigfillset(&all) != 0) return errno;
    int cause = posix_spawnattr_setsigmask(attributes, &none);
    if (cause == 0) cause = posix_spawnattr_setsigdefault(attributes, &all);
    if (cause != 0) return cause;
    return posix_spawnattr_setflags(attributes,
                                    POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

static int reset_descriptors(posix_spawn_file_actions_t *actions, const char *log_path) {
    int cause = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (cause == 0)
        cause = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, log_path,
                                                 O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (cause == 0) cause = posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
    return cause != 0 ? cause : posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
}

/* Returns 0 or an errno. */
static int spawn(const tstop_process_options *options, pid_t *pid) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    int cause = posix_spawnattr_init(&attributes);
    if (cause != 0) return cause;
    cause = posix_spawn_file_actions_init(&actions);
    if (cause == 0) {
        char path[PATH_MAX];
        cause = reset_signals(&attributes);
        if (cause == 0) cause = reset_descriptors(&actions, options->log_path);
        if (cause == 0)
            cause = posix_spawn(pid, find_own_program(path), &actions, &attributes,
                                (char *const *)options->arguments, (char *const *)options->environment);
        (void)posix_spawn_file_actions_destroy(&actions);
    }
    (void)posix_spawnattr_destroy(&attributes);
    return cause;
}

tstop_status tstop_process_spawn(const tstop_process_options *options, tstop_workers *workers,
                                 tstop_task *on_exit, tstop_process_identity *identity, tstop_process **out,
                                 tstop_error *err) {
    pid_t pid = 0;
    int cause = spawn(options, &pid);
    if (cause != 0) return tstop_fail_errno(err, cause, "cannot start the job");
    *identity = identify(pid);
    tstop_status status = start_watching(pid, -1, workers, on_exit, out, err);
    if (status != TSTOP_OK && kill(pid, SIGKILL) == 0) (void)waitpid(pid, NULL, 0);
    return status;
}

tstop_status tstop_process_adopt(const tstop_process_identity *identity, tstop_workers *workers,
                                 tstop_task *on_exit, tstop_process **out, tstop_error *err) {
    /* The descriptor comes first: if the birth matches afterwards, it holds the right process. */
    int pidfd = (int)syscall(SYS_pidfd_open, identity->pid, 0);
    int cause = errno;
    tstop_status status;
    if (!identity->birth[0] || strcmp(identify(identity->pid).birth, identity->birth) != 0)
        status = tstop_fail(err, TSTOP_NOT_FOUND, "process %d has gone", (int)identity->pid);
    else if (pidfd < 0)
        status = tstop_fail_errno(err, cause, "cannot watch process %d", (int)identity->pid);
    else
        status = start_watching(identity->pid, pidfd, workers, on_exit, out, err);
    if (status != TSTOP_OK && pidfd >= 0) (void)close(pidfd);
    return status;
}

/* Either fails only if the process has exited, which its watcher reports. */
void tstop_process_signal(tstop_process *process, int number) {
    if (process->pidfd < 0)
        (void)kill(-process->pid, number);
    else
        (void)syscall(SYS_pidfd_send_signal, process->pidfd, number, NULL, 0);
}

bool tstop_process_has_exited(tstop_process *process) {
    return process->has_exited;
}

int tstop_process_reap(tstop_process *process) {
    if (!process->has_exited) (void)pthread_cancel(process->watcher); /* it may just have ended by itself */
    tstop_thread_join(process->watcher);
    int status = -1;
    if (process->pidfd >= 0)
        (void)close(process->pidfd);
    else if (waitpid(process->pid, &status, WNOHANG) != process->pid)
        status = -1;
    free(process);
    return status;
}
