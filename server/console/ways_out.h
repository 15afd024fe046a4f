/* What a person can do about the incident that a job is held at. */
#ifndef SERVER_CONSOLE_WAYS_OUT_H
#define SERVER_CONSOLE_WAYS_OUT_H

#include "server/console/command.h"

enum { TSTOP_MOST_WAYS_OUT = 10 };

typedef struct {
    const char *command, *does;
} tstop_way_out;

/* Those that this job's probe can serve and that may help here. Returns their count. */
size_t tstop_list_ways_out(const tstop_console *console, tstop_way_out ways[TSTOP_MOST_WAYS_OUT]);
/* The failure of a command that would commit the step, with the ways out as its commands. */
tstop_status tstop_refuse_commit(const tstop_console *console, tstop_error *err);

#endif
