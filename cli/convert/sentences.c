/* Sentences and pairs in the columns of a table. */
#include <inttypes.h>
#include <strings.h>

#include "base/checked.h"
#include "base/log.h"
#include "convert/corpus.h"

#define NO_COLUMN SIZE_MAX

/* The first entry whose columns the table has is taken. Most are GLUE's. */
static const struct {
    const char *text, *pair;
} usual_texts[] = {
    {"sentence1", "sentence2"}, {"text_a", "text_b"},       {"text1", "text2"},
    {"text", "text_pair"},      {"premise", "hypothesis"},  {"question1", "question2"},
    {"question", "sentence"},   {"#1 String", "#2 String"}, {"text", NULL},
    {"sentence", NULL},         {"text_a", NULL},           {"review", NULL},
};
static const char *const usual_labels[] = {"label",  "labels",    "gold_label",   "class",  "category",
                                           "target", "sentiment", "is_duplicate", "quality"};

typedef struct {
    size_t text, pair, label;
} columns;

bool cli_sentences_is_header(const tstop_csv_rows *rows) {
    for (size_t i = 0; i < rows->count; i++)
        for (size_t k = 0; k < TSTOP_COUNT(usual_texts); k++)
            if (strcasecmp(rows->cells[i], usual_texts[k].text) == 0) return true;
    return false;
}

/* The line of the first quote that encloses no whole cell, or 0. */
static tstop_status find_stray_quote(tstop_csv_rows *rows, int64_t *line, tstop_error *err) {
    tstop_status status;
    do status = tstop_csv_rows_next(rows, err);
    while (status == TSTOP_OK && rows->count > 0 && !rows->has_stray_quote);
    *line = status != TSTOP_OK || rows->count > 0 ? rows->place.line : 0;
    return status == TSTOP_CORRUPT ? TSTOP_OK : status;
}

/* Spreadsheets put quotes around cells, but most corpora with tabs do not, and start sentences with them. */
tstop_status cli_sentences_settle_quotes(cli_corpus *corpus, tstop_error *err) {
    corpus->format.csv.quotes_are_text = corpus->quotes != CLI_QUOTES_ENCLOSE;
    if (corpus->quotes) return TSTOP_OK;
    tstop_csv_table table;
    int64_t line = 0;
    tstop_status status = tstop_csv_table_open(&table, corpus->path, &corpus->format, err);
    if (status == TSTOP_OK && table.rows.delimiter == '\t') {
        table.rows.quotes_are_text = false;
        status = find_stray_quote(&table.rows, &line, err);
    }
    tstop_csv_table_release(&table);
    corpus->format.csv.quotes_are_text = line > 0;
    corpus->quotes = line > 0 ? CLI_QUOTES_TEXT : CLI_QUOTES_ENCLOSE;
    return status;
}

/* NO_COLUMN if the table has none of that name. */
static tstop_status look_for(const tstop_csv_table *table, const char *name, size_t *out, tstop_error *err) {
    tstop_status status = name ? tstop_csv_table_find(table, name, out, err) : TSTOP_NOT_FOUND;
    if (status != TSTOP_NOT_FOUND) return status;
    *out = NO_COLUMN;
    return TSTOP_OK;
}

static tstop_status find_usual_text(const tstop_csv_table *table, bool with_pair, columns *out,
                                    tstop_error *err) {
    for (size_t i = 0; i < TSTOP_COUNT(usual_texts); i++) {
        const char *pair = with_pair ? usual_texts[i].pair : NULL;
        TSTOP_TRY(look_for(table, usual_texts[i].text, &out->text, err));
        TSTOP_TRY(look_for(table, pair, &out->pair, err));
        if (out->text != NO_COLUMN && (!pair || out->pair != NO_COLUMN)) return TSTOP_OK;
    }
    tstop_error_set(err, TSTOP_NOT_FOUND,
                    "no column has a usual name for text. Name it with --text COLUMN or, if the table has no "
                    "header, name them all, as in --columns label,text. It starts with ");
    for (size_t i = 0; i < table->column_count && i < 12; i++)
        tstop_error_append(err, "%s\"%s\"", i ? ", " : "", tstop_csv_show(table->columns[i].name).text);
    return TSTOP_NOT_FOUND;
}

static tstop_status find_columns(const tstop_csv_table *table, const cli_corpus *corpus, columns *out,
                                 tstop_error *err) {
    *out = (columns){NO_COLUMN, NO_COLUMN, NO_COLUMN};
    TSTOP_TRY(corpus->text ? tstop_csv_table_find(table, corpus->text, &out->text, err)
                           : find_usual_text(table, !corpus->pair, out, err));
    if (corpus->pair) TSTOP_TRY(tstop_csv_table_find(table, corpus->pair, &out->pair, err));
    if (corpus->is_unlabelled) return TSTOP_OK;
    if (corpus->label) return tstop_csv_table_find(table, corpus->label, &out->label, err);
    for (size_t i = 0; i < TSTOP_COUNT(usual_labels) && out->label == NO_COLUMN; i++)
        TSTOP_TRY(look_for(table, usual_labels[i], &out->label, err));
    if (out->label == NO_COLUMN && table->column_count > (out->pair == NO_COLUMN ? 1U : 2U))
        tstop_warn_once(corpus->path, "no column has a usual name for labels, so the records get none. Name "
                                      "it with --label COLUMN, or confirm with --unlabelled");
    return TSTOP_OK;
}

static const char *cell_or_null(const tstop_csv_table *table, size_t column) {
    return column == NO_COLUMN ? NULL : tstop_csv_table_cell(table, column);
}

static tstop_status read_row(tstop_csv_table *table, columns at, cli_passage_fn *take, void *state,
                             tstop_error *err) {
    TSTOP_TRY(tstop_csv_table_next(table, err));
    if (table->rows.count == 0) return TSTOP_OK;
    if (table->rows.has_stray_quote)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "a cell goes on after its closing quote. Double the quotes and put the whole cell "
                          "in quotes or, if quotes never enclose a cell in this file, give --quotes text");
    cli_passage passage = {.text = tstop_csv_table_cell(table, at.text),
                           .pair = cell_or_null(table, at.pair),
                           .label = cell_or_null(table, at.label),
                           .line = table->rows.place.line};
    return take(state, &passage, err);
}

tstop_status cli_sentences_read(const cli_corpus *corpus, cli_passage_fn *take, void *state,
                                tstop_error *err) {
    tstop_csv_table table;
    columns at = {0};
    tstop_status status = tstop_csv_table_open(&table, corpus->path, &corpus->format, err);
    if (status == TSTOP_OK) status = find_columns(&table, corpus, &at, err);
    for (bool has_more = true; status == TSTOP_OK && has_more; has_more = table.rows.count > 0)
        status = tstop_context(err, read_row(&table, at, take, state, err), "line %" PRId64,
                               table.rows.place.line);
    tstop_csv_table_release(&table);
    return status;
}
