#include "terminal/pager.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "terminal/signals.h"

enum { SHELL_CANNOT_RUN = 126, SHELL_CANNOT_FIND = 127 };

/* less needs -R for colour. -F and -X leave the text on the screen, to type the next command by. */
static const char preamble[] = "export LESS=\"-R ${LESS--FX}\"; ";
static const char usual_pager[] = "command -v less >/dev/null && exec less; exit 127";

static bool start(const char *script, int input, int terminal, pid_t *pager) {
    char *const arguments[] = {(char *)"sh", (char *)"-c", (char *)script, NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0) return false;
    bool has_started = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) == 0 &&
                       posix_spawn_file_actions_adddup2(&actions, terminal, STDOUT_FILENO) == 0 &&
                       posix_spawn(pager, "/bin/sh", &actions, NULL, arguments, environ) == 0;
    (void)posix_spawn_file_actions_destroy(&actions);
    return has_started;
}

static bool has_run(pid_t pager) {
    int status = 0;
    while (waitpid(pager, &status, 0) < 0 && errno == EINTR)
        if (cli_signal_ending()) (void)kill(pager, SIGTERM);
    (void)cli_signal_take(SIGINT); /* it was meant for the pager */
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    return code != SHELL_CANNOT_RUN && code != SHELL_CANNOT_FIND;
}

/* A file in memory, unlike a pipe, never blocks us while the pager waits for its reader. */
bool cli_pager_show(const tstop_text *text, int terminal) {
    const char *chosen = getenv("PAGER");
    if (chosen && !*chosen) return false;
    int file = memfd_create("page", MFD_CLOEXEC);
    if (file < 0) return false;
    tstop_text script = {0};
    tstop_text_format(&script, "%s%s", preamble, chosen ? chosen : usual_pager);
    tstop_error ignored;
    pid_t pager;
    bool has_started =
        tstop_file_write_all(file, text->bytes, text->length, "the page", &ignored) == TSTOP_OK &&
        lseek(file, 0, SEEK_SET) == 0 && !script.failed && start(script.bytes, file, terminal, &pager);
    tstop_text_release(&script);
    (void)close(file);
    return has_started && has_run(pager);
}
