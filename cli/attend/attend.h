/* Running a job with a prompt at hand: `train --debug`, and `train` at a terminal with no server. The job is
 * a child process, which reports to a private server unless the environment names one. */
#ifndef CLI_ATTEND_ATTEND_H
#define CLI_ATTEND_ATTEND_H

#include <stdbool.h>

typedef struct {
    int (*run)(void *state); /* the job, which returns its exit status */
    void *state;
    bool starts_held;          /* it stops before its first run, and the prompt opens there */
    bool prompts_at_incidents; /* else, once the prompt has been left, an incident ends it */
    bool skips_incidents;      /* or is skipped */
} cli_attended_job;

/* Whether a person is there to be prompted. */
bool cli_is_attended(void);

/* Returns the job's exit status, in the child too. If the prompt cannot be set up, it logs why and returns
 * -1, and the job has not begun. */
int cli_attend(const cli_attended_job *job);

#endif
