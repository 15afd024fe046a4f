/* A reply may be written at a later stop, so it is made from the change's JSON and not from the job's
 * message. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "protocol/wire.h"
#include "server/console/change.h"
#include "server/console/report.h"

enum { LISTED_RECORDS = 10 };

json_t *tstop_describe_hyperparameter(double value) {
    return fabs(value) <= FLT_MAX && (float)value == value ? tstop_json_float((float)value)
                                                           : tstop_json_number(value);
}

static json_t *describe_records(const Tstop__Change *change) {
    json_t *records = json_array();
    for (size_t i = 0; i < change->n_records; i++) {
        const Tstop__RecordName *named = change->records[i];
        tstop_json_push(&records,
                        json_pack("{s:o, s:I, s:I}", "file", tstop_json_text_or_null(named->file), "record",
                                  (json_int_t)named->record, "number", (json_int_t)named->number));
    }
    return records;
}

static json_t *describe_scores(const Tstop__Change *change) {
    json_t *scores = json_object();
    for (size_t i = 0; i < change->n_scores; i++)
        tstop_json_put(&scores, change->scores[i]->name, tstop_json_number(change->scores[i]->value));
    return scores;
}

static json_t *describe_details(const Tstop__Change *change) {
    switch (change->kind) {
    case TSTOP__CHANGE__KIND__ASSIGN:
        return json_pack("{s:s, s:s}", "action", "assign", "name", change->name);
    case TSTOP__CHANGE__KIND__SKIP:
    case TSTOP__CHANGE__KIND__SKIP_STEPS:
        return json_pack("{s:s, s:I, s:I}", "action", "skip_steps", "first_step",
                         (json_int_t)change->first_step, "last_step", (json_int_t)change->last_step);
    case TSTOP__CHANGE__KIND__SKIP_RECORDS:
        return json_pack("{s:s, s:o}", "action", "skip_records", "records", describe_records(change));
    case TSTOP__CHANGE__KIND__REWIND:
        return json_pack("{s:s, s:I}", "action", "rewind", "first_step", (json_int_t)change->first_step);
    case TSTOP__CHANGE__KIND__CHECKPOINT:
        return json_pack("{s:s, s:s}", "action", "checkpoint", "checkpoint", change->name);
    case TSTOP__CHANGE__KIND__EVALUATE:
        return json_pack("{s:s, s:o}", "action", "evaluate", "metrics", describe_scores(change));
    default:
        return json_pack("{s:s, s:s, s:o, s:o}", "action", "set", "name", change->name, "before",
                         tstop_describe_hyperparameter(change->before), "after",
                         tstop_describe_hyperparameter(change->after));
    }
}

json_t *tstop_describe_change(const Tstop__Applied *applied) {
    json_t *change = describe_details(applied->change);
    tstop_json_put(&change, "step", json_integer(applied->step));
    if (*applied->note) tstop_json_put(&change, "note", tstop_json_text(applied->note));
    return change;
}

static int64_t integer_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static double number_of(const json_t *object, const char *key) {
    return tstop_json_to_number(json_object_get(object, key));
}

static void write_steps(tstop_page *page, const json_t *change) {
    int64_t first = integer_of(change, "first_step"), last = integer_of(change, "last_step");
    if (first == last)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "Step %" PRId64 " is skipped.", first);
    else
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "Steps %" PRId64 " to %" PRId64 " are skipped.", first,
                        last);
    if (first < integer_of(change, "step"))
        tstop_page_line(page, TSTOP_STYLE_WARNING,
                        "The job is at step %" PRId64
                        ", so for earlier steps that counts only after a rewind.",
                        integer_of(change, "step"));
}

static void write_records(tstop_page *page, const json_t *records) {
    size_t count = json_array_size(records);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "Left out from now on:");
    for (size_t i = 0; i < count && i < LISTED_RECORDS; i++) {
        const json_t *named = json_array_get(records, i);
        const char *file = tstop_json_get_text(named, "file");
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "  record %" PRId64 " of %s", integer_of(named, "record"),
                        file ? file : "the input");
    }
    if (count > LISTED_RECORDS)
        tstop_page_line(page, TSTOP_STYLE_DIM, "  and %zu more", count - LISTED_RECORDS);
}

static void write_metrics(tstop_page *page, json_t *change) {
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "With the weights before step %" PRId64 ":",
                    integer_of(change, "step"));
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(change, "metrics"), name, value) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, "  %s = ", name);
        tstop_page_line(page, TSTOP_STYLE_NUMBER, "%g", tstop_json_to_number(value));
    }
}

static void write_note(tstop_page *page, const char *note) {
    while (note && *note) {
        size_t length = strcspn(note, "\n");
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "%.*s", (int)length,
                        note); /* a message is far below INT_MAX */
        note += length + (note[length] == '\n');
    }
}

static void write_change(tstop_page *page, json_t *change, bool has_arrived) {
    const char *action = tstop_json_get_text(change, "action"), *name = tstop_json_get_text(change, "name");
    int64_t step = integer_of(change, "step");
    if (strcmp(action, "set") == 0)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s is %g from step %" PRId64 ". It was %g.", name,
                        number_of(change, "after"), step, number_of(change, "before"));
    else if (strcmp(action, "assign") == 0)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s has its new value.", name);
    else if (strcmp(action, "skip_steps") == 0)
        write_steps(page, change);
    else if (strcmp(action, "skip_records") == 0)
        write_records(page, json_object_get(change, "records"));
    else if (strcmp(action, "rewind") == 0)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s from step %" PRId64 " to step %" PRId64 ".",
                        has_arrived ? "Rewound" : "Began to rewind", step, integer_of(change, "first_step"));
    else if (strcmp(action, "checkpoint") == 0)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "Saved the state before step %" PRId64 " as %s.", step,
                        tstop_json_get_text(change, "checkpoint"));
    else
        write_metrics(page, change);
    write_note(page, tstop_json_get_text(change, "note"));
}

/* Briefly, since a list of tensors would push the news out of sight. */
static void write_new_stop(tstop_console *console) {
    const Tstop__Stop *stop = console->view->stop;
    tstop_report_header(console);
    if (stop->incident) {
        tstop_report_incident(console, stop->incident);
        return;
    }
    if (stop->computed && stop->run->is_training)
        tstop_page_line(&console->page, TSTOP_STYLE_PLAIN,
                        "Step %" PRId64 " has been computed, and is finite.", stop->run->step);
    if (stop->computed) tstop_report_offer(&console->page, "lt", "List its tensors.");
    tstop_report_offer(&console->page, "run", "Do the next run, and list its tensors.");
    tstop_report_offer(&console->page, "continue", "Train on.");
}

tstop_status tstop_report_change(tstop_console *console, bool has_moved, tstop_error *err) {
    write_change(&console->page, console->change, has_moved && console->view);
    if (has_moved && !console->view) {
        TSTOP_TRY(tstop_report_whereabouts(console, err));
    } else {
        if (has_moved) write_new_stop(console);
        console->data = json_pack("{s:o}", "session", tstop_session_json(console->session));
    }
    tstop_json_put(&console->data, "change", json_incref(console->change));
    return TSTOP_OK;
}
