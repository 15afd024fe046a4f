#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "server/console/change.h"

/* Returns what follows the number, or NULL if there is none. */
static const char *read_step(const char *text, int64_t *out) {
    char *end = NULL;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && errno == 0 ? end : NULL;
}

tstop_status tstop_cmd_skip_steps(tstop_console *console, const tstop_skip_steps_args *args,
                                  tstop_error *err) {
    Tstop__Change change = TSTOP__CHANGE__INIT;
    change.kind = TSTOP__CHANGE__KIND__SKIP_STEPS;
    const char *rest = read_step(args->range, &change.first_step);
    change.last_step = change.first_step;
    if (rest && *rest == '-') rest = read_step(rest + 1, &change.last_step);
    if (!rest || *rest)
        return tstop_fail(err, TSTOP_INVALID, "\"%.100s\" is no range of steps. Write 120, or 100-200",
                          args->range);
    return tstop_console_change(console, &change, err);
}
