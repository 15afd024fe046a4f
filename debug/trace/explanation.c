#include "debug/trace/explanation.h"

#include <string.h>

#include "base/checked.h"
#include "debug/trace/words.h"
#include "protocol/sentences.h"

enum { MOST_ROWS = 12, MOST_RECORDS = 3, MOST_ITEMS = 5, CHAIN_HEAD = 3, CHAIN_TAIL = 2 };

typedef struct {
    const Tstop__Incident *incident;
    const Tstop__Explanation *explanation;
    tstop_text *out;
    const char *label; /* for the next line */
    tstop_text line;
} writer;

/* Names and paths may hold newlines, which must not pass for lines of ours. */
static void append_flat(tstop_text *out, const char *text) {
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n\t");
        tstop_text_append_printable(out, text, length);
        if (text[length]) tstop_text_append(out, " ");
    }
}

/* A line with no text is left out, and its label waits for the next. */
static void end_line(writer *w) {
    w->out->failed |= w->line.failed;
    if (w->line.length == 0) return;
    tstop_text_format(w->out, "\n  %-*s", TSTOP_EXPLANATION_MARGIN - 2, w->label);
    append_flat(w->out, tstop_text_string(&w->line));
    tstop_text_truncate(&w->line, 0);
    w->label = "";
}

static void write_line(writer *w, const char *text) {
    tstop_text_append(&w->line, text);
    end_line(w);
}

static void write_cause(writer *w) {
    w->label = "Cause";
    write_line(w, w->explanation->cause);
    if (*w->explanation->last_op) w->label = "Then";
    write_line(w, w->explanation->last_op);
    for (size_t i = 0; i < tstop_size_min(w->explanation->n_leads, MOST_ITEMS); i++) {
        const Tstop__Element *lead = w->explanation->leads[i];
        TSTOP_SAY(&w->line, lead, .element = tstop_phrase_element(lead).text, .remark = lead->remark);
        end_line(w);
    }
}

static void write_place(writer *w) {
    if (w->incident->n_chain == 0) return;
    w->label = "Where";
    tstop_phrase place = tstop_phrase_place(w->incident->chain[0]);
    if (*place.text) tstop_text_format(&w->line, "%s, ", place.text);
    switch (w->incident->phase) {
    case TSTOP__PHASE__PHASE_BACKWARD: TSTOP_SAY(&w->line, in_backward, 0); break;
    case TSTOP__PHASE__PHASE_UPDATE: TSTOP_SAY(&w->line, in_update, 0); break;
    case TSTOP__PHASE__PHASE_INPUT: TSTOP_SAY(&w->line, in_input, 0); break;
    case TSTOP__PHASE__PHASE_PARAMETER: TSTOP_SAY(&w->line, in_parameter, 0); break;
    default: TSTOP_SAY(&w->line, in_forward, 0);
    }
    end_line(w);
    write_line(w, w->explanation->source);
}

static void say_more(size_t count, tstop_text *out) {
    TSTOP_SAY(out, more, .count = tstop_phrase_integer((int64_t)count).text);
}

static tstop_phrase list_rows(const Tstop__Incident *incident) {
    tstop_text rows = {0};
    for (size_t i = 0; i < tstop_size_min(incident->n_samples, MOST_ROWS); i++)
        tstop_text_format(&rows, "%s%s", i ? ", " : "", tstop_phrase_integer(incident->samples[i]).text);
    if (incident->n_samples > MOST_ROWS) tstop_text_append(&rows, ", ...");
    return tstop_phrase_from(&rows);
}

static void write_rows(writer *w) {
    const Tstop__Incident *incident = w->incident;
    w->label = "Rows";
    tstop_phrase size = tstop_phrase_integer(w->explanation->batch_size);
    if (incident->n_samples == 0 && w->explanation->batch_size > 1)
        TSTOP_SAY(&w->line, all_rows, .size = size.text);
    if (incident->n_samples > 0)
        TSTOP_SAY(&w->line, rows, .rows = list_rows(incident).text, .size = size.text,
                  .count = tstop_phrase_integer((int64_t)incident->n_samples).text);
    end_line(w);
    /* Where many rows fail alike, the one that was traced stands for them all. */
    const Tstop__Element *traced = w->explanation->element;
    int64_t traced_row = traced && traced->n_index ? traced->index[0] : 0;
    for (size_t i = 0; i < incident->n_records; i++) {
        if (incident->n_records > MOST_RECORDS && incident->records[i]->row != traced_row) continue;
        TSTOP_SAY(&w->line, row, .row = tstop_phrase_integer(incident->records[i]->row).text,
                  .record = tstop_phrase_record(incident->records[i], false).text);
        end_line(w);
    }
}

/* In a deep model the chain runs through every later layer, so only its ends are shown. */
static void write_chain(writer *w) {
    size_t count = w->explanation->n_outline;
    if (count < 2) return;
    w->label = "Chain";
    for (size_t i = 0; i < count; i++) {
        if (i) tstop_text_append(&w->line, " -> ");
        size_t link = w->explanation->outline[i];
        if (i == CHAIN_HEAD && count > CHAIN_HEAD + CHAIN_TAIL + 1) {
            say_more(count - CHAIN_HEAD - CHAIN_TAIL, &w->line);
            i = count - CHAIN_TAIL - 1;
        } else if (link < w->incident->n_chain) {
            tstop_text_append(&w->line, w->incident->chain[link]->tensor);
        }
    }
    end_line(w);
}

static void write_trends(writer *w) {
    w->label = "Before";
    size_t told_as_cause = *w->explanation->last_op ? 1 : 0;
    for (size_t i = told_as_cause; i < tstop_size_min(w->explanation->n_trends, MOST_ITEMS); i++)
        write_line(w, tstop_phrase_trend(w->explanation->trends[i]).text);
}

void tstop_explanation_write(const Tstop__Incident *incident, tstop_text *out) {
    append_flat(out, incident->explanation ? incident->explanation->heading : incident->summary);
    if (!incident->explanation) return;
    writer w = {.incident = incident, .explanation = incident->explanation, .out = out};
    write_cause(&w);
    write_place(&w);
    write_rows(&w);
    write_chain(&w);
    write_trends(&w);
    w.label = "Fix";
    write_line(&w, w.explanation->fix);
    tstop_text_release(&w.line);
}
