/* The life of a hosted job's process. One task attends to its exit and to all its timers. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/log.h"
#include "server/rpc/json.h"
#include "server/sessions/internal.h"

#define LOG_FILE "/output.log"

enum { OUTPUT_BYTES = 4096, SIGNAL_STATUS_BASE = 128 };
static const double kill_seconds = 3; /* from SIGTERM to SIGKILL */
/* A dying job's connection closes, and its process exits, in either order. Each waits so long for the other.
 */
static const double grace_seconds = 2;

void tstop_session_folder(const tstop_session *session, tstop_text *out) {
    tstop_text_format(out, "%s/sessions/%s", session->registry->data_dir, session->id);
}

/* Appends output as printable text. If its start was cut off, that is from its first whole line. */
static void append_lines(tstop_text *out, const char *bytes, size_t length, bool is_cut) {
    const char *cut = is_cut ? memchr(bytes, '\n', length - 1) : NULL;
    const char *start = cut ? cut + 1 : bytes;
    tstop_text_append_printable(out, start, (size_t)(bytes + length - start));
}

void tstop_session_keep_log(tstop_session *session, const char *lines) {
    size_t size = strlen(lines), wanted = tstop_size_min(size, OUTPUT_BYTES);
    if (session->hosted || size == 0) return;
    tstop_text text = {0};
    append_lines(&text, lines + size - wanted, wanted, wanted < size);
    json_t *kept = text.failed ? NULL : tstop_json_text(tstop_text_string(&text));
    tstop_text_release(&text);
    if (!kept) return;
    tstop_lock(&session->lock);
    json_decref(session->log);
    session->log = kept;
    tstop_unlock(&session->lock);
}

static size_t whole_lines_length(const char *bytes, size_t length) {
    while (length > 0 && bytes[length - 1] != '\n') length--;
    return length;
}

static tstop_status read_tail(int fd, const char *path, tstop_log_reading *reading, tstop_text *out,
                              tstop_error *err) {
    struct stat info;
    if (fstat(fd, &info) != 0) return tstop_fail_errno(err, errno, "cannot read %s", path);
    size_t size = (size_t)info.st_size, after = reading->cursor;
    reading->continues = after > 0 && after <= size && size - after <= reading->limit;
    size_t start = reading->continues ? after : size - tstop_size_min(size, reading->limit);
    char *bytes = malloc(size - start + 1);
    if (!bytes) return tstop_fail_no_memory(err);
    ssize_t length = pread(fd, bytes, size - start, (off_t)start);
    tstop_status status = length < 0 ? tstop_fail_errno(err, errno, "cannot read %s", path) : TSTOP_OK;
    reading->cursor = start;
    if (length > 0) {
        append_lines(out, bytes, (size_t)length, start > 0 && !reading->continues);
        reading->cursor += whole_lines_length(bytes, (size_t)length);
        status = tstop_text_status(out, err);
    }
    free(bytes);
    return status;
}

static tstop_status read_log_file(const tstop_session *session, tstop_log_reading *reading, tstop_text *out,
                                  tstop_error *err) {
    tstop_text path = {0};
    tstop_session_folder(session, &path);
    tstop_text_append(&path, LOG_FILE);
    tstop_status status = tstop_text_status(&path, err);
    if (status == TSTOP_OK) {
        int fd = open(path.bytes, O_RDONLY | O_CLOEXEC);
        status = fd < 0 ? tstop_fail_errno(err, errno, "cannot open %s", path.bytes)
                        : read_tail(fd, path.bytes, reading, out, err);
        if (fd >= 0) (void)close(fd); /* nothing was written */
    }
    tstop_text_release(&path);
    return status;
}

tstop_status tstop_session_log(tstop_session *session, tstop_log_reading *reading, tstop_text *out,
                               tstop_error *err) {
    if (session->hosted) return read_log_file(session, reading, out, err);
    reading->cursor = 0;
    reading->continues = false;
    tstop_lock(&session->lock);
    bool has_log = session->log != NULL;
    if (has_log) tstop_text_append(out, json_string_value(session->log));
    tstop_unlock(&session->lock);
    if (has_log) return tstop_text_status(out, err);
    return tstop_fail(err, TSTOP_UNSUPPORTED,
                      "this server did not start the job of session %s, which has sent no output. Look where "
                      "it was started",
                      session->id);
}

/* The last lines of output, or why they cannot be read. */
static json_t *read_output(const tstop_session *session) {
    tstop_text text = {0};
    tstop_error err;
    tstop_status status = read_log_file(session, &(tstop_log_reading){.limit = OUTPUT_BYTES}, &text, &err);
    json_t *output = tstop_json_text(status == TSTOP_OK ? tstop_text_string(&text) : err.message);
    tstop_text_release(&text);
    return output;
}

/* A job that fails before it can say goodbye leaves the reason as its last line. */
static json_t *find_complaint(const char *output) {
    static const char prefix[] = "trainstop: ";
    const char *last = NULL;
    for (const char *found = output; (found = strstr(found, prefix)); found++)
        if (found == output || found[-1] == '\n') last = found + strlen(prefix);
    if (!last) return NULL;
    size_t length = strlen(last);
    return tstop_json_text_bytes(last, length > 0 && last[length - 1] == '\n' ? length - 1 : length);
}

/* Sets the exit status, and a message unless the Goodbye's stands. */
static void explain_exit_locked(tstop_session *session, int status, const json_t *output) {
    int announced = session->exit_status;
    json_t *message = NULL;
    if (status == -1) {
        if (announced == TSTOP_NO_EXIT_STATUS) message = json_string("the job ended without a goodbye");
    } else if (WIFSIGNALED(status)) {
        int number = WTERMSIG(status);
        const char *name = sigabbrev_np(number);
        session->exit_status = SIGNAL_STATUS_BASE + number;
        message =
            json_sprintf("the job was killed by signal %d (SIG%s)%s", number, name ? name : "RT",
                         number == SIGKILL ? ". If nobody sent it, the machine may be out of memory" : "");
    } else {
        session->exit_status = WEXITSTATUS(status);
        bool is_explained =
            session->exit_status == announced && json_is_string(json_object_get(session->shown, "message"));
        if (session->exit_status == 0 && announced != 0) message = json_null();
        if (session->exit_status != 0 && !is_explained) {
            message = output ? find_complaint(json_string_value(output)) : NULL;
            if (!message) message = json_sprintf("the job exited with status %d", session->exit_status);
        }
    }
    if (message) tstop_session_show_locked(session, "message", message);
}

static void conclude(tstop_session *session) {
    json_t *output = read_output(session);
    tstop_lock(&session->lock);
    if (session->hosting.process) { /* unless a shutdown has just given up on it */
        /* Its watcher has nothing left to do but end, so the wait for that is short. */
        explain_exit_locked(session, tstop_process_reap(session->hosting.process), output);
        session->hosting.process = NULL;
    }
    tstop_session_show_locked(session, "output", output);
    tstop_session_end_locked(session, NULL);
    tstop_notify(&session->lock);
    tstop_unlock(&session->lock);
}

static void schedule_locked(tstop_session *session) {
    tstop_hosting *hosting = &session->hosting;
    const double timers[] = {hosting->terminate_at, hosting->kill_at, hosting->grace_until};
    for (size_t i = 0; i < TSTOP_COUNT(timers); i++)
        if (timers[i] > 0) tstop_workers_post_at(session->registry->workers, &hosting->check, timers[i]);
}

/* Clears the timer if it is due. */
static bool expire(double *timer) {
    if (*timer == 0 || tstop_clock_now() < *timer) return false;
    *timer = 0;
    return true;
}

/* Returns whether the job is over. */
static bool attend_locked(tstop_session *session) {
    tstop_hosting *hosting = &session->hosting;
    bool is_connected = session->ranks[0].channel != NULL, is_late = expire(&hosting->grace_until);
    if (tstop_process_has_exited(hosting->process)) {
        if (!is_connected || is_late) return true;
        if (hosting->grace_until == 0) hosting->grace_until = tstop_clock_now() + grace_seconds;
    } else if (is_late && session->exit_status == TSTOP_NO_EXIT_STATUS &&
               session->ending == TSTOP_ENDING_NO) {
        tstop_session_lose_locked(session, "the job still runs, but its connection has closed");
    }
    if (expire(&hosting->terminate_at)) tstop_process_signal(hosting->process, SIGTERM);
    if (expire(&hosting->kill_at)) tstop_process_signal(hosting->process, SIGKILL);
    schedule_locked(session);
    return false;
}

static void check(void *context) {
    tstop_session *session = context;
    tstop_lock(&session->lock);
    bool is_over = session->hosting.process && attend_locked(session);
    tstop_unlock(&session->lock);
    if (is_over) conclude(session);
}

void tstop_hosting_disconnected_locked(tstop_session *session) {
    session->hosting.grace_until = tstop_clock_now() + grace_seconds;
    tstop_workers_post(session->registry->workers, &session->hosting.check);
}

void tstop_hosting_end_locked(tstop_session *session, double delay) {
    tstop_hosting *hosting = &session->hosting;
    if (hosting->kill_at > 0) return;
    hosting->terminate_at = tstop_clock_now() + delay;
    hosting->kill_at = hosting->terminate_at + kill_seconds;
    schedule_locked(session);
}

void tstop_hosting_finish(tstop_session *session, double deadline) {
    tstop_workers *workers = session->registry->workers;
    tstop_lock(&session->lock);
    while (session->hosting.process && tstop_wait(&session->lock, deadline)) {
    }
    tstop_unlock(&session->lock);
    tstop_workers_retire(workers, &session->hosting.check);

    tstop_lock(&session->lock);
    if (session->hosting.process) {
        tstop_warn("process %d, of session %s, outlived SIGKILL", (int)session->hosting.identity.pid,
                   session->id);
        tstop_process_reap(session->hosting.process);
        session->hosting.process = NULL;
    }
    tstop_unlock(&session->lock);
}

/* The server's own, less what would steer the probe, and with the token, which the command line would show to
 * every user of the machine. */
static const char **make_environment(const tstop_session *session, tstop_arena *arena) {
    const char *const added[] = {
        tstop_arena_format(arena, "TRAINSTOP_URL=%s", session->registry->url),
        tstop_arena_format(arena, "TRAINSTOP_TOKEN=%s", session->registry->token),
        tstop_arena_format(arena, "TRAINSTOP_JOB_ID=%s", session->job_id),
    };
    size_t inherited = 0, count = 0;
    while (environ[inherited]) inherited++;
    const char **environment = tstop_arena_new(arena, const char *, inherited + TSTOP_COUNT(added) + 1);
    if (!environment) return NULL;
    for (size_t i = 0; i < inherited; i++)
        if (strncmp(environ[i], "TRAINSTOP", strlen("TRAINSTOP")) != 0) environment[count++] = environ[i];
    for (size_t i = 0; i < TSTOP_COUNT(added); i++)
        if (!(environment[count++] = added[i])) return NULL;
    return environment;
}

/* `process` is NULL after a failure. */
static void take_process(tstop_session *session, tstop_process *process, tstop_process_identity identity) {
    tstop_lock(&session->lock);
    session->hosting.process = process;
    session->hosting.identity = identity;
    tstop_unlock(&session->lock);
    /* It may have exited already, before the task could see it. */
    if (process) tstop_workers_post(session->registry->workers, &session->hosting.check);
}

tstop_status tstop_hosting_start(tstop_session *session, const char *const *arguments, tstop_error *err) {
    tstop_arena arena = {0};
    tstop_text log_path = {0};
    tstop_session_folder(session, &log_path);
    tstop_text_append(&log_path, LOG_FILE);
    tstop_process_options options = {arguments, make_environment(session, &arena), log_path.bytes};
    tstop_status status = options.environment ? tstop_text_status(&log_path, err) : tstop_fail_no_memory(err);
    tstop_process *process = NULL;
    tstop_process_identity identity = {0};
    session->hosting.check = (tstop_task){.run = check, .context = session};
    if (status == TSTOP_OK)
        status = tstop_process_spawn(&options, session->registry->workers, &session->hosting.check, &identity,
                                     &process, err);
    take_process(session, process, identity);
    tstop_text_release(&log_path);
    tstop_arena_release(&arena);
    return status;
}

void tstop_hosting_adopt(tstop_session *session) {
    tstop_hosting *hosting = &session->hosting;
    hosting->check = (tstop_task){.run = check, .context = session};
    tstop_process *process;
    tstop_error err;
    tstop_status status =
        tstop_process_adopt(&hosting->identity, session->registry->workers, &hosting->check, &process, &err);
    if (status == TSTOP_OK) {
        take_process(session, process, hosting->identity);
    } else if (session->exit_status != TSTOP_NO_EXIT_STATUS) {
        tstop_session_show_locked(session, "output", read_output(session));
        tstop_session_end_locked(session, NULL);
    } else if (status != TSTOP_NOT_FOUND) {
        tstop_warn("%s. The job of session %s will outlive the server", err.message, session->id);
    } else if (json_is_null(json_object_get(session->shown, "output"))) {
        tstop_session_show_locked(session, "output", read_output(session));
        tstop_session_show_locked(session, "message", json_string("the job ended while the server was away"));
        tstop_session_enter_locked(session, TSTOP_SESSION_LOST, NULL);
    }
}
