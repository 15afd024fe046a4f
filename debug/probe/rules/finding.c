#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "debug/probe/describe.h"
#include "debug/probe/rules/state.h"

void tstop_finding_describe(tstop_finding *finding, const char *subject, double value, double limit,
                            tstop_text *message) {
    finding->value = value;
    finding->limit = limit;
    /* Only a name of hundreds of bytes is cut. */
    (void)snprintf(finding->subject, sizeof finding->subject, "%s", subject);
    (void)snprintf(finding->message, sizeof finding->message, "%s", tstop_text_string(message));
    tstop_text_release(message);
}

void tstop_finding_announce(const tstop_finding *finding, tstop_link *link) {
    tstop_warn("%s at step %" PRId64 ": %s", finding->rule, finding->step, finding->message);
    tstop_arena arena = {0};
    Tstop__Warning warning = TSTOP__WARNING__INIT;
    warning.rule = tstop_describe_text(&arena, finding->rule);
    warning.step = finding->step;
    warning.subject = tstop_describe_text(&arena, finding->subject);
    warning.value = finding->value;
    warning.limit = finding->limit;
    warning.summary = tstop_describe_text(&arena, finding->message);
    if (warning.rule && warning.subject && warning.summary)
        tstop_link_report(link, TSTOP_PROBE_MESSAGE(WARNING, warning, &warning));
    tstop_arena_release(&arena);
}
