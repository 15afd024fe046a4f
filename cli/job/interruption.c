#include "job/interruption.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/checked.h"
#include "base/clock.h"

static const double echo_seconds = 0.25;
static atomic_int caught;

static void die(int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    /* If these fail, the job goes on to its ordinary end. */
    (void)signal(number, SIG_DFL);
    (void)pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
}

static void on_signal(int number) {
    /* One that is sent to the process and to its group, as timeout(1) does, comes twice at once. */
    static _Atomic double first_time;
    if (!caught)
        first_time = tstop_clock_now();
    else if (tstop_clock_now() > first_time + echo_seconds)
        die(number);
    caught = number;
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    (void)state, (void)runner;
    static const int numbers[] = {SIGINT, SIGTERM};
    const struct sigaction wanted = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < TSTOP_COUNT(numbers); i++) {
        struct sigaction before;
        /* A shell's background job ignores SIGINT, and must go on doing so. */
        if (sigaction(numbers[i], NULL, &before) != 0 ||
            (before.sa_handler != SIG_IGN && sigaction(numbers[i], &wanted, NULL) != 0))
            return tstop_fail_errno(err, errno, "cannot catch signals");
    }
    return TSTOP_OK;
}

static tstop_status before_run(void *state, tstop_run *run, tstop_error *err) {
    (void)state;
    if (!caught) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CANCELLED, "interrupted at step %" PRId64, tstop_run_step(run));
}

tstop_hook cli_interruption_hook(void) {
    return (tstop_hook){.begin = begin, .before_run = before_run};
}

bool cli_is_interrupted(void) {
    return caught != 0;
}

void cli_interruption_obey(void) {
    if (caught) die(caught);
}
