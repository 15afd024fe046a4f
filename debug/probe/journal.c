#include "debug/probe/journal.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "debug/trace/convert.h"

enum { ENTRY_VERSION = 1 };

/* protobuf-c has no const, and only reads it. */
static char *text_or_empty(const char *text) {
    return (char *)(text ? text : "");
}

static void log_entry(const Tstop__JournalEntry *entry, const tstop_job_change *change) {
    tstop_text line = {0};
    tstop_text_format(&line, "Journal #%" PRIu64 ", step %" PRId64 ": %s", entry->number, entry->step,
                      entry->action);
    if (*entry->tensor) tstop_text_format(&line, " %s", entry->tensor);
    if (*entry->expression) tstop_text_format(&line, " = %s", entry->expression);
    if (*entry->who) tstop_text_format(&line, ", by %s", entry->who);
    if (change->before) {
        tstop_text_append(&line, ". Before: ");
        tstop_summary_describe(change->before, &line);
    }
    if (change->after) {
        tstop_text_append(&line, ". After: ");
        tstop_summary_describe(change->after, &line);
    }
    tstop_inform("%s.", tstop_text_string(&line));
    tstop_text_release(&line);
}

void tstop_journal_add(tstop_journal *journal, tstop_link *link, const tstop_job_change *change) {
    Tstop__JournalEntry entry = TSTOP__JOURNAL_ENTRY__INIT;
    entry.version = ENTRY_VERSION;
    entry.number = ++journal->count;
    entry.time = tstop_clock_wall();
    entry.who = text_or_empty(change->who);
    entry.step = change->step;
    entry.action = text_or_empty(change->action);
    entry.tensor = text_or_empty(change->tensor);
    entry.expression = text_or_empty(change->expression);
    Tstop__Summary before, after;
    if (change->before) {
        before = tstop_summary_to_wire(change->before);
        entry.before = &before;
    }
    if (change->after) {
        after = tstop_summary_to_wire(change->after);
        entry.after = &after;
    }
    log_entry(&entry, change);
    tstop_link_report(link, TSTOP_PROBE_MESSAGE(JOURNAL, journal, &entry));
}

void tstop_journal_add_stop(tstop_journal *journal, tstop_link *link, const char *who, int64_t step) {
    if (journal->has_stop) return;
    journal->has_stop = true;
    tstop_journal_add(journal, link, &(tstop_job_change){.action = "stop", .who = who, .step = step});
}
