/* A job run as a child of the program that prompts for it, so that Ctrl-C and the job's output can be kept
 * apart from the prompt, and so that there is someone left to tidy up however the job ends. */
#ifndef CLI_ATTEND_CHILD_H
#define CLI_ATTEND_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include <trainstop/error.h>

#include "server/folder.h"

typedef struct {
    pid_t pid;  /* 0 in the child */
    int gate;   /* through which the child is told to begin */
    int log;    /* its standard error, for the parent to read and close */
    int output; /* its standard output, kept until it has ended */
} cli_child;

/* Returns in both processes. Call it before there are threads. The child cannot outlive the parent. */
TSTOP_MUST_USE tstop_status cli_child_fork(cli_child *child, tstop_error *err);

/* In the parent. `server` is where the child is to report, or NULL for where its environment says. */
TSTOP_MUST_USE tstop_status cli_child_release(const cli_child *child, const tstop_identity *server,
                                              tstop_error *err);
/* In the child: waits for that, and sets the environment. False if it is not to begin. */
bool cli_child_await_release(const cli_child *child);

/* Waits for it, and passes its output on. Returns a status as waitpid does. */
int cli_child_reap(const cli_child *child);

#endif
