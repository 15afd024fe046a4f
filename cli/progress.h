/* How far training has come: a bar on a terminal, and elsewhere a line every two seconds. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <trainstop/hook.h>

enum { CLI_PROGRESS_SPANS = 64 };

typedef struct {
    bool is_only_a_bar; /* leaves out the lines */
    double time;        /* of the last report; 0 before the first */
    int64_t step;
    /* Between the latest reports, for the rate. */
    struct {
        double seconds, steps;
    } spans[CLI_PROGRESS_SPANS];
    size_t span_count;
} cli_progress;

/* The hook borrows `progress`, which starts zeroed but for its first field. */
tstop_hook cli_progress_hook(cli_progress *progress);

/* In a job whose parent has the terminal, and reads the job's standard error: leaves the showing to it. */
void cli_progress_leave_to_parent(void);
/* In that parent. Returns false if the job's line is not about progress. Otherwise shows it, or sets
 * `*remark` to a part of it that the caller should show as a line. Where there is a prompt, there is no bar.
 */
bool cli_progress_relay(const char *line, bool has_prompt, const char **remark);

#endif
