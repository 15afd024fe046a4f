#include "progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/runner.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/log.h"
#include "terminal/screen.h"

/* Starts a report to the parent, "PERCENT WORDS". No line of the log holds a control character. */
#define REPORT_MARK "\036"
/* In place of that space, if the words are only for a bar. */
#define BAR_MARK '|'

enum {
    UNKNOWN = -1,
    WIDEST_BAR = 24,
    NARROWEST_BAR = 6,
    USUAL_WORDS = 54,
    MINUTE = 60,
    HOUR = 3600,
    DAY = 86400
};
static const double seconds_between_reports = 0.1, seconds_between_lines = 2;

static bool reports_to_parent;
static double next_line_time;

void cli_progress_leave_to_parent(void) {
    reports_to_parent = true;
}

/* The last column stays free, since a line that wraps cannot be drawn over. */
static void draw_bar(int percent, const char *words, size_t columns) {
    tstop_text line = {0};
    size_t taken = tstop_size_max(strlen(words), USUAL_WORDS) + sizeof "100% [] ";
    size_t width = columns > taken ? tstop_size_min(columns - taken, WIDEST_BAR) : 0;
    if (percent != UNKNOWN) tstop_text_format(&line, "%3d%% ", percent);
    if (percent != UNKNOWN && width >= NARROWEST_BAR) {
        size_t filled = width * (size_t)percent / 100;
        tstop_text_append(&line, "[");
        tstop_text_repeat(&line, '#', filled);
        tstop_text_repeat(&line, '.', width - filled);
        tstop_text_append(&line, "] ");
    }
    tstop_text_append_printable(&line, words, strlen(words));
    if (line.length >= columns) tstop_text_truncate(&line, columns - 1);
    tstop_status_line_show(tstop_text_string(&line));
    tstop_text_release(&line);
}

/* Returns whether the words are due as a plain line instead. */
static bool show(int percent, const char *words, bool has_prompt) {
    cli_screen screen = cli_screen_of(stderr);
    if (screen.is_capable && !has_prompt && tcgetpgrp(STDERR_FILENO) == getpgrp()) {
        draw_bar(percent, words, cli_screen_width(&screen));
        return false;
    }
    double now = tstop_clock_now();
    if (now < next_line_time) return false;
    next_line_time = now + seconds_between_lines;
    return true;
}

bool cli_progress_relay(const char *line, bool has_prompt, const char **remark) {
    *remark = NULL;
    if (*line != *REPORT_MARK) return false;
    char *words;
    long percent = strtol(line + 1, &words, 10);
    if (*words != ' ' && *words != BAR_MARK)
        tstop_status_line_clear();
    else if (show(percent >= 0 && percent <= 100 ? (int)percent : UNKNOWN, words + 1, has_prompt) &&
             *words != BAR_MARK)
        *remark = words + 1;
    return true;
}

/* Leaves out the slowest span, which may hold a pause in the debugger. */
static double steps_per_second(const cli_progress *progress) {
    size_t count = tstop_size_min(progress->span_count, CLI_PROGRESS_SPANS), slowest = 0;
    for (size_t i = 1; i < count; i++)
        if (progress->spans[i].seconds > progress->spans[slowest].seconds) slowest = i;
    double steps = 0, seconds = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == slowest && count > 2) continue;
        steps += progress->spans[i].steps;
        seconds += progress->spans[i].seconds;
    }
    return count > 0 ? steps / seconds : 0;
}

static void append_duration(tstop_text *text, double seconds) {
    long long whole = llround(ceil(fmin(seconds, 1e15)));
    if (whole >= DAY)
        tstop_text_format(text, "%lldd %02lldh", whole / DAY, whole % DAY / HOUR);
    else if (whole >= HOUR)
        tstop_text_format(text, "%lldh %02lldm", whole / HOUR, whole % HOUR / MINUTE);
    else if (whole >= MINUTE)
        tstop_text_format(text, "%lldm %02llds", whole / MINUTE, whole % MINUTE);
    else
        tstop_text_format(text, "%llds", whole);
}

static void report(const cli_progress *progress, double loss, int64_t last_step) {
    tstop_text words = {0};
    tstop_text_format(&words, "step %" PRId64 ": loss %.4g", progress->step, loss);
    double rate = steps_per_second(progress), done = (double)progress->step + 1;
    if (rate >= 1) tstop_text_format(&words, ", %.*f steps/s", rate < 100 ? 1 : 0, rate);
    if (rate > 0 && rate < 1) tstop_text_format(&words, ", %.1f s a step", 1 / rate);
    bool knows_end = last_step > progress->step;
    if (rate > 0 && knows_end) {
        tstop_text_append(&words, ", ");
        append_duration(&words, ((double)last_step - done) / rate);
        tstop_text_append(&words, " left");
    }
    int percent = knows_end ? (int)(100 * done / (double)last_step) : UNKNOWN;
    if (reports_to_parent)
        (void)dprintf(STDERR_FILENO, REPORT_MARK "%d%c%s\n", percent,
                      progress->is_only_a_bar ? BAR_MARK : ' ', tstop_text_string(&words));
    else if (show(percent, tstop_text_string(&words), false) && !progress->is_only_a_bar)
        tstop_inform("%s", tstop_text_string(&words));
    tstop_text_release(&words);
}

static tstop_status report_if_due(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    cli_progress *progress = state;
    if (!tstop_run_is_training(run) || tstop_run_was_skipped(run)) return TSTOP_OK;
    double now = tstop_clock_now();
    const tstop_tensor *loss = tstop_run_tensor(run, tstop_run_loss(run));
    if (!loss || now < progress->time + seconds_between_reports) return TSTOP_OK;
    int64_t step = tstop_run_step(run);
    if (progress->time > 0 && step > progress->step) {
        size_t span = progress->span_count++ % CLI_PROGRESS_SPANS;
        progress->spans[span].seconds = now - progress->time;
        progress->spans[span].steps = (double)(step - progress->step);
    }
    progress->time = now;
    progress->step = step;
    report(progress, tstop_tensor_get(loss, 0), tstop_runner_last_step(tstop_run_runner(run)));
    return TSTOP_OK;
}

static void remove_bar(void *state, tstop_runner *runner, const tstop_error *failure) {
    (void)state;
    (void)runner;
    (void)failure;
    if (reports_to_parent) (void)dprintf(STDERR_FILENO, REPORT_MARK "\n");
    tstop_status_line_clear();
}

tstop_hook cli_progress_hook(cli_progress *progress) {
    return (tstop_hook){.state = progress, .after_run = report_if_due, .end = remove_bar};
}
