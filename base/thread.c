#include "base/thread.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <time.h>

tstop_status tstop_monitor_init(tstop_monitor *monitor, tstop_error *err) {
    monitor->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    int cause = pthread_condattr_init(&attributes);
    if (cause == 0) {
        cause = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
        if (cause == 0) cause = pthread_cond_init(&monitor->changed, &attributes);
        (void)pthread_condattr_destroy(&attributes);
    }
    return cause == 0 ? TSTOP_OK : tstop_fail_errno(err, cause, "cannot make a lock");
}

void tstop_monitor_destroy(tstop_monitor *monitor) {
    (void)pthread_cond_destroy(&monitor->changed);
    (void)pthread_mutex_destroy(&monitor->mutex);
}

void tstop_lock(tstop_monitor *monitor) {
    (void)pthread_mutex_lock(&monitor->mutex);
}

void tstop_unlock(tstop_monitor *monitor) {
    (void)pthread_mutex_unlock(&monitor->mutex);
}

void tstop_notify(tstop_monitor *monitor) {
    (void)pthread_cond_broadcast(&monitor->changed);
}

bool tstop_wait(tstop_monitor *monitor, double deadline) {
    /* The upper bound keeps an infinite or absurd deadline within time_t. */
    double seconds, fraction = modf(fmin(fmax(deadline, 0), 1e12), &seconds);
    struct timespec until = {.tv_sec = (time_t)seconds, .tv_nsec = (long)(fraction * 1e9)};
    /* NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp): the caller loops */
    return pthread_cond_timedwait(&monitor->changed, &monitor->mutex, &until) != ETIMEDOUT;
}

tstop_status tstop_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                                tstop_error *err) {
    sigset_t all, before;
    int cause = sigfillset(&all) == 0 ? pthread_sigmask(SIG_SETMASK, &all, &before) : errno;
    if (cause == 0) {
        cause = pthread_create(thread, NULL, run, argument);
        (void)pthread_sigmask(SIG_SETMASK, &before, NULL); /* the same call has just worked */
    }
    if (cause != 0) return tstop_fail_errno(err, cause, "cannot start the thread \"%s\"", name);
    (void)pthread_setname_np(*thread, name); /* only a label */
    return TSTOP_OK;
}

void tstop_thread_join(pthread_t thread) {
    (void)pthread_join(thread, NULL); /* fails only for a thread that is not ours to join */
}
