#include "convert/corpus.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"
#include "base/log.h"

tstop_status cli_lines_open(tstop_csv_rows *rows, const char *path, const char *encoding, tstop_error *err) {
    TSTOP_TRY(tstop_csv_rows_open(rows, path, encoding, err));
    rows->delimiter = '\t';
    rows->quotes_are_text = true;
    return TSTOP_OK;
}

tstop_status cli_lines_next(tstop_csv_rows *rows, const cli_corpus *corpus, tstop_error *err) {
    TSTOP_TRY(tstop_context(err, tstop_csv_rows_next(rows, err), "line %" PRId64, rows->place.line));
    if (rows->legacy && !corpus->format.csv.encoding)
        tstop_warn_once(corpus->path,
                        "this is not UTF-8, so it is read as %s. Give --encoding to confirm or change that",
                        rows->legacy);
    rows->legacy = NULL;
    return TSTOP_OK;
}

/* A ".gz" after it does not count. */
static bool has_ending(const char *path, const char *ending) {
    size_t length = strlen(path), wanted = strlen(ending);
    if (length > 3 && strcasecmp(path + length - 3, ".gz") == 0) length -= 3;
    return length > wanted && strncasecmp(path + length - wanted, ending, wanted) == 0;
}

static tstop_status choose_form(cli_corpus *corpus, tstop_csv_rows *rows, tstop_error *err) {
    static const char *const conll_endings[] = {".conll", ".conllu", ".iob", ".iob2", ".bio"};
    corpus->form = CLI_FORM_CONLL;
    for (size_t i = 0; i < TSTOP_COUNT(conll_endings); i++)
        if (has_ending(corpus->path, conll_endings[i])) return TSTOP_OK;

    corpus->form = CLI_FORM_TABLE;
    tstop_csv_place start = rows->next;
    TSTOP_TRY(tstop_csv_rows_next(rows, err));
    if (rows->count == 0 || has_ending(corpus->path, ".csv") || corpus->pair ||
        corpus->format.csv.column_names.count || corpus->format.csv.delimiter ||
        cli_sentences_is_header(rows))
        return TSTOP_OK;
    bool has_columns = rows->filled > 1, is_conll;
    TSTOP_TRY(tstop_csv_rows_seek(rows, start, err));
    TSTOP_TRY(cli_conll_recognise(rows, corpus, &is_conll, err));
    if (is_conll) corpus->form = CLI_FORM_CONLL;
    if (is_conll || has_columns || corpus->text || has_ending(corpus->path, ".tsv")) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_INVALID,
        "its form is not clear. Give --format lines for one text a line, --format conll for one "
        "word a line, or --format table for columns under a header");
}

/* Puts the path before an error that lacks it. */
static tstop_status name_file(const cli_corpus *corpus, tstop_status status, tstop_error *err) {
    if (status != TSTOP_OK && !strstr(err->message, corpus->path))
        tstop_error_prefix(err, "%s", corpus->path);
    return status;
}

tstop_status cli_corpus_examine(cli_corpus *corpus, tstop_error *err) {
    tstop_csv_rows rows;
    tstop_status status = cli_lines_open(&rows, corpus->path, corpus->format.csv.encoding, err);
    if (status == TSTOP_OK && !corpus->form) status = choose_form(corpus, &rows, err);
    tstop_csv_rows_release(&rows);
    if (status == TSTOP_OK && corpus->form == CLI_FORM_TABLE)
        status = cli_sentences_settle_quotes(corpus, err);
    return name_file(corpus, status, err);
}

static tstop_status read_lines(tstop_csv_rows *rows, const cli_corpus *corpus, cli_passage_fn *take,
                               void *state, tstop_error *err) {
    if (corpus->text || corpus->pair || corpus->label)
        return tstop_fail(err, TSTOP_INVALID, "plain lines have no columns. Give --format table");
    rows->delimiter = '\n';
    for (;;) {
        TSTOP_TRY(cli_lines_next(rows, corpus, err));
        if (rows->count == 0) return TSTOP_OK;
        TSTOP_TRY(take(state, &(cli_passage){.text = rows->cells[0], .line = rows->place.line}, err));
    }
}

tstop_status cli_corpus_read(const cli_corpus *corpus, cli_passage_fn *take, void *state, tstop_error *err) {
    if (corpus->form == CLI_FORM_TABLE)
        return name_file(corpus, cli_sentences_read(corpus, take, state, err), err);
    tstop_csv_rows rows;
    tstop_status status = cli_lines_open(&rows, corpus->path, corpus->format.csv.encoding, err);
    if (status == TSTOP_OK)
        status =
            (corpus->form == CLI_FORM_CONLL ? cli_conll_read : read_lines)(&rows, corpus, take, state, err);
    tstop_csv_rows_release(&rows);
    return name_file(corpus, status, err);
}
