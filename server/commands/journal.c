#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "debug/trace/convert.h"
#include "protocol/journal.h"
#include "server/console/command.h"
#include "server/export/export.h"
#include "server/rpc/json.h"

static void write_summary(tstop_page *page, const char *label, const Tstop__Summary *message) {
    if (!message) return;
    tstop_summary summary = tstop_summary_from_wire(message);
    tstop_text text = {0};
    tstop_summary_describe(&summary, &text);
    tstop_page_write(page, TSTOP_STYLE_DIM, "    %-7s ", label);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s", tstop_text_string(&text));
    page->text.failed |= text.failed;
    tstop_text_release(&text);
}

static void write_time(tstop_page *page, double seconds) {
    static const double latest = 1e11; /* a job's clock may say anything */
    time_t whole = (time_t)fmin(fmax(seconds, 0), latest);
    struct tm parts;
    char text[32];
    if (gmtime_r(&whole, &parts) && strftime(text, sizeof text, "%F %T UTC", &parts))
        tstop_page_write(page, TSTOP_STYLE_DIM, "%s  ", text);
}

/* Returns what the entry did, as a new reference. */
static json_t *write_entry(tstop_page *page, const Tstop__JournalEntry *entry) {
    tstop_page_write(page, TSTOP_STYLE_NUMBER, "#%-3" PRIu64, entry->number);
    write_time(page, entry->time);
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "step %" PRId64 "  ", entry->step);
    tstop_text deed = {0};
    tstop_journal_entry_describe(entry, &deed);
    tstop_page_write(page, TSTOP_STYLE_HEADING, "%s", tstop_text_string(&deed));
    page->text.failed |= deed.failed;
    json_t *described = tstop_json_text(tstop_text_string(&deed));
    tstop_text_release(&deed);
    if (*entry->who) tstop_page_write(page, TSTOP_STYLE_DIM, "  by %s", entry->who);
    tstop_page_end_line(page);
    write_summary(page, "before:", entry->before);
    write_summary(page, "after:", entry->after);
    return described;
}

static json_t *write_stored(tstop_page *page, const json_t *stored) {
    tstop_arena arena = {0};
    Tstop__JournalEntry *entry;
    tstop_error err;
    bool is_read = tstop_journal_entry_from_json(stored, &arena, &entry, &err) == TSTOP_OK;
    if (!is_read) tstop_page_line(page, TSTOP_STYLE_DIM, "An entry cannot be shown: %s.", err.message);
    json_t *described = is_read ? write_entry(page, entry) : tstop_json_text(err.message);
    tstop_arena_release(&arena);
    return described;
}

static tstop_status export_file(tstop_console *console, const char *path, tstop_error *err) {
    json_t *lines = NULL;
    TSTOP_TRY(tstop_session_journal(console->session, -1, &lines, err));
    tstop_text file = {0};
    for (size_t i = 0; i < json_array_size(lines); i++)
        tstop_journal_write_line(json_array_get(lines, i), &file);
    json_decref(lines);
    tstop_status status = tstop_export_text(console, &file, path, err);
    tstop_text_release(&file);
    return status;
}

tstop_status tstop_cmd_journal(tstop_console *console, const tstop_journal_args *args, tstop_error *err) {
    json_t *entries = NULL;
    TSTOP_TRY(tstop_session_journal(console->session, (int)args->last, &entries, err));
    size_t count = json_array_size(entries);
    if (count == 0) tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "Nobody has changed this job.");
    json_t *descriptions = json_array();
    for (size_t i = 0; i < count; i++)
        tstop_json_push(&descriptions, write_stored(&console->page, json_array_get(entries, i)));
    console->data = json_pack("{s:o, s:o}", "entries", entries, "descriptions", descriptions);
    return args->write_path && count > 0 ? export_file(console, args->write_path, err) : TSTOP_OK;
}
