#include "debug/probe/journal/journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/log.h"
#include "debug/trace/convert.h"
#include "engine/tuning.h"
#include "protocol/journal.h"

/* These keep each line well under what the server takes. */
enum { PART_BYTES = 96 << 10, RECORD_BYTES = 96 << 10 };

/* protobuf-c has no const, and only reads it. */
static char *text_or_empty(const char *text) {
    return (char *)(text ? text : "");
}

static tstop_status keep_in(tstop_journal *journal, tstop_link *link, const json_t *line, bool is_inherited,
                            tstop_arena *arena, tstop_error *err) {
    Tstop__JournalEntry *entry;
    TSTOP_TRY(tstop_journal_entry_from_json(line, arena, &entry, err));
    if (entry->number && entry->number != journal->count + 1)
        return tstop_fail(err, TSTOP_CORRUPT, "entry #%" PRIu64 " stands where #%" PRIu64 " is due",
                          entry->number, journal->count + 1);
    TSTOP_TRY(tstop_reserve(journal->entries, journal->entry_capacity, journal->entry_count + 1, err));
    TSTOP_TRY(tstop_course_take(&journal->course, entry, err));
    if (entry->number) journal->count++;
    if (arena == &journal->arena) journal->entries[journal->entry_count++] = entry;
    tstop_journal_file_add(&journal->file, line);
    entry->inherited = is_inherited;
    /* Whoever hears of a change may count on it. */
    if (entry->number && !is_inherited) tstop_journal_file_flush(&journal->file);
    tstop_link_report(link, TSTOP_PROBE_MESSAGE(JOURNAL, journal, entry));
    return TSTOP_OK;
}

tstop_status tstop_journal_keep(tstop_journal *journal, tstop_link *link, const json_t *line,
                                bool is_inherited, tstop_error *err) {
    tstop_arena scratch = {0};
    tstop_arena *arena = json_object_get(line, "part") ? &scratch : &journal->arena;
    tstop_status status = keep_in(journal, link, line, is_inherited, arena, err);
    tstop_arena_release(&scratch);
    return status;
}

/* The course learns of it as it would from the file, so that a restart cannot come to another. */
static tstop_status write_line(tstop_journal *journal, tstop_link *link, Tstop__JournalEntry *entry,
                               tstop_error *err) {
    entry->version = TSTOP_JOURNAL_VERSION;
    if (entry->time == 0) entry->time = tstop_clock_wall();
    json_t *line = tstop_journal_entry_to_json(entry, 0);
    tstop_status status =
        line ? tstop_journal_keep(journal, link, line, false, err) : tstop_fail_no_memory(err);
    json_decref(line);
    return status;
}

tstop_status tstop_journal_write(tstop_journal *journal, tstop_link *link, Tstop__JournalEntry *entry,
                                 tstop_error *err) {
    if (journal->start && journal->start != entry) TSTOP_TRY(write_line(journal, link, journal->start, err));
    journal->start = NULL;
    return write_line(journal, link, entry, err);
}

static tstop_status write_value(tstop_journal *journal, tstop_link *link, int64_t step,
                                const tstop_tensor *value, tstop_error *err) {
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(&value->type, &bytes, err));
    tstop_shape shape = value->type.shape;
    Tstop__JournalEntry__Part part = TSTOP__JOURNAL_ENTRY__PART__INIT;
    part.dtype = text_or_empty(tstop_dtype_name(value->type.dtype));
    part.shape = shape.dims;
    part.n_shape = (size_t)shape.rank;
    Tstop__JournalEntry entry = TSTOP__JOURNAL_ENTRY__INIT;
    entry.action = text_or_empty("value");
    entry.step = step;
    entry.part = &part;
    do {
        part.data.len = tstop_size_min(PART_BYTES, bytes - part.offset);
        part.data.data = bytes ? (uint8_t *)value->data + part.offset : NULL;
        TSTOP_TRY(tstop_journal_write(journal, link, &entry, err));
        part.offset += part.data.len;
    } while (part.offset < bytes);
    return TSTOP_OK;
}

static void log_entry(const Tstop__JournalEntry *entry, const tstop_job_change *change) {
    tstop_text line = {0};
    tstop_text_format(&line, "Journal #%" PRIu64 ", step %" PRId64 ": ", entry->number, entry->step);
    tstop_journal_entry_describe(entry, &line);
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

/* `entry` has only the fields that `change` has no place for. */
static tstop_status add(tstop_journal *journal, tstop_link *link, const tstop_job_change *change,
                        Tstop__JournalEntry entry, tstop_error *err) {
    entry.number = journal->count + 1;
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
    if (change->value) TSTOP_TRY(write_value(journal, link, change->step, change->value, err));
    TSTOP_TRY(tstop_journal_write(journal, link, &entry, err));
    log_entry(&entry, change);
    return TSTOP_OK;
}

static void add_or_warn(tstop_journal *journal, tstop_link *link, const tstop_job_change *change,
                        Tstop__JournalEntry entry) {
    tstop_error err;
    if (add(journal, link, change, entry, &err) != TSTOP_OK)
        tstop_warn("the journal lacks the %s at step %" PRId64 ": %s", change->action, change->step,
                   err.message);
}

static Tstop__JournalEntry__Steps span(int64_t first, int64_t last) {
    Tstop__JournalEntry__Steps steps = TSTOP__JOURNAL_ENTRY__STEPS__INIT;
    steps.first = first;
    steps.last = last;
    return steps;
}

void tstop_journal_add(tstop_journal *journal, tstop_link *link, const tstop_job_change *change) {
    Tstop__JournalEntry entry = TSTOP__JOURNAL_ENTRY__INIT;
    Tstop__JournalEntry__Steps steps = span(change->step, change->step);
    if (strcmp(change->action, "skip") == 0) entry.steps = &steps;
    add_or_warn(journal, link, change, entry);
}

void tstop_journal_add_stop(tstop_journal *journal, tstop_link *link, const char *who, int64_t step) {
    if (journal->has_stop) return;
    journal->has_stop = true;
    tstop_journal_add(journal, link, &(tstop_job_change){.action = "stop", .who = who, .step = step});
}

void tstop_journal_add_retry(tstop_journal *journal, tstop_link *link, const char *rule, int64_t step) {
    Tstop__JournalEntry entry = TSTOP__JOURNAL_ENTRY__INIT;
    entry.why = text_or_empty(rule);
    add_or_warn(journal, link, &(tstop_job_change){.action = "retry", .who = "policy", .step = step}, entry);
}

void tstop_journal_add_bad_step(tstop_journal *journal, tstop_link *link, int64_t step) {
    if (!journal->course.skips_bad_steps)
        tstop_journal_add(journal, link,
                          &(tstop_job_change){.action = "skip_bad", .who = "the guard", .step = step});
}

void tstop_journal_add_commit(tstop_journal *journal, tstop_link *link, const tstop_run *run) {
    /* A step that the guard skips may be bad only through its injections, so a replay needs those too. */
    if (journal->course.value_count == 0 || tstop_course_skips(&journal->course, tstop_run_step(run))) return;
    Tstop__JournalEntry entry = TSTOP__JOURNAL_ENTRY__INIT;
    tstop_arena arena = {0};
    tstop_error err;
    bool is_news;
    if (tstop_course_list_injections(&journal->course, run, &arena, &entry, &is_news, &err) != TSTOP_OK)
        tstop_warn("the journal lacks the commit of step %" PRId64 ": %s", tstop_run_step(run), err.message);
    else if (is_news)
        add_or_warn(journal, link, &(tstop_job_change){.action = "commit", .step = tstop_run_step(run)},
                    entry);
    tstop_arena_release(&arena);
}

static tstop_status add_records(tstop_journal *journal, tstop_link *link, const tstop_job_change *common,
                                Tstop__JournalEntry entry, const Tstop__Change *change, tstop_error *err) {
    for (size_t done = 0; done < change->n_records; done += entry.n_records) {
        entry.records = change->records + done;
        entry.n_records = 0;
        for (size_t bytes = 0; bytes < RECORD_BYTES && done + entry.n_records < change->n_records;)
            bytes += 64 + strlen(entry.records[entry.n_records++]->file);
        TSTOP_TRY(add(journal, link, common, entry, err));
    }
    return TSTOP_OK;
}

static tstop_status add_assignment(tstop_journal *journal, tstop_link *link, tstop_job_change common,
                                   Tstop__JournalEntry entry, const tstop_runner *runner, tstop_error *err) {
    tstop_value variable;
    TSTOP_TRY(tstop_runner_find_variable(runner, common.tensor, &variable, err));
    tstop_summary before = tstop_summarize(tstop_runner_variable(runner, variable));
    tstop_summary after = tstop_summarize(common.value);
    common.before = &before;
    common.after = &after;
    return add(journal, link, &common, entry, err);
}

tstop_status tstop_journal_add_change(tstop_journal *journal, tstop_link *link, const tstop_runner *runner,
                                      const Tstop__Change *change, const tstop_tensor *value,
                                      tstop_error *err) {
    tstop_job_change common = {.who = change->who,
                               .step =
                                   journal->is_rewinding ? journal->rewind_target : tstop_runner_step(runner),
                               .tensor = change->name,
                               .expression = change->expression};
    Tstop__JournalEntry entry = TSTOP__JOURNAL_ENTRY__INIT;
    entry.why = change->why;
    Tstop__JournalEntry__Steps steps = span(change->first_step, change->last_step);
    Tstop__JournalEntry__Setting setting = TSTOP__JOURNAL_ENTRY__SETTING__INIT;
    setting.before = change->before;
    setting.after = change->after;
    switch (change->kind) {
    case TSTOP__CHANGE__KIND__SET:
    case TSTOP__CHANGE__KIND__SCALE_RATE:
    case TSTOP__CHANGE__KIND__CLIP:
        common.action = change->kind == TSTOP__CHANGE__KIND__SET    ? "set"
                        : change->kind == TSTOP__CHANGE__KIND__CLIP ? "clip"
                                                                    : "scale_lr";
        entry.setting = &setting;
        break;
    case TSTOP__CHANGE__KIND__ASSIGN:
        common.action = "assign";
        common.value = value;
        return add_assignment(journal, link, common, entry, runner, err);
    case TSTOP__CHANGE__KIND__SKIP_RECORDS:
        common.action = "skip";
        return add_records(journal, link, &common, entry, change, err);
    case TSTOP__CHANGE__KIND__REWIND:
        common.action = "rewind";
        steps.last = common.step - 1;
        entry.steps = &steps;
        TSTOP_TRY(add(journal, link, &common, entry, err));
        journal->is_rewinding = true;
        journal->rewind_target = steps.first;
        return TSTOP_OK;
    case TSTOP__CHANGE__KIND__CHECKPOINT: common.action = "checkpoint"; break;
    case TSTOP__CHANGE__KIND__EVALUATE: common.action = "evaluate"; break;
    case TSTOP__CHANGE__KIND__EDIT: common.action = "edit"; break;
    default: common.action = "skip"; entry.steps = &steps;
    }
    return add(journal, link, &common, entry, err);
}

void tstop_journal_release(tstop_journal *journal) {
    tstop_journal_file_flush(&journal->file);
    tstop_journal_file_release(&journal->file);
    tstop_course_release(&journal->course);
    tstop_arena_release(&journal->arena);
    free(journal->entries);
    *journal = (tstop_journal){0};
}
