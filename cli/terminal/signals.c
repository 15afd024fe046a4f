#include "terminal/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/checked.h"

static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGCONT};
static struct sigaction before[TSTOP_COUNT(caught)];
static int wake_pipe[2] = {-1, -1};
static atomic_bool has_come[NSIG];
static atomic_int ending;

static void note(int number) {
    int saved = errno;
    has_come[number] = true;
    if (number == SIGTERM || number == SIGHUP || number == SIGQUIT) ending = number;
    /* If the pipe is full, the loop will wake anyway. */
    ssize_t written = write(wake_pipe[1], "", 1);
    (void)written;
    errno = saved;
}

tstop_status cli_signals_catch(tstop_error *err) {
    if (pipe2(wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return tstop_fail_errno(err, errno, "cannot make a pipe");
    for (size_t i = 0; i < TSTOP_COUNT(caught); i++) {
        bool is_harmless = caught[i] == SIGWINCH || caught[i] == SIGCONT;
        struct sigaction action = {.sa_handler = note, .sa_flags = is_harmless ? SA_RESTART : 0};
        /* What nohup or a shell's & has turned off stays off. */
        if (sigaction(caught[i], NULL, &before[i]) != 0 ||
            (before[i].sa_handler != SIG_IGN && sigaction(caught[i], &action, NULL) != 0))
            return tstop_fail_errno(err, errno, "cannot catch signals");
    }
    /* A reader that has gone is an error to report, with the files in hand cleared away. */
    (void)signal(SIGPIPE, SIG_IGN);
    return TSTOP_OK;
}

void cli_signals_restore(void) {
    for (size_t i = 0; i < TSTOP_COUNT(caught); i++) (void)sigaction(caught[i], &before[i], NULL);
}

int cli_signals_file(void) {
    return wake_pipe[0];
}

void cli_signals_drain(void) {
    char bytes[64];
    while (read(wake_pipe[0], bytes, sizeof bytes) > 0) continue;
}

bool cli_signal_take(int number) {
    return atomic_exchange(&has_come[number], false);
}

int cli_signal_ending(void) {
    return ending;
}

void cli_signal_die(int number) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}
