/* A file of text, read one passage at a time: a row of a table, a line, or a sentence of a CoNLL file. */
#ifndef CLI_CONVERT_CORPUS_H
#define CLI_CONVERT_CORPUS_H

#include "engine/input/csv/table.h"

/* In the order of the flags' words. */
typedef enum { CLI_FORM_UNKNOWN, CLI_FORM_TABLE, CLI_FORM_CONLL, CLI_FORM_LINES } cli_corpus_form;
typedef enum { CLI_QUOTES_UNKNOWN, CLI_QUOTES_ENCLOSE, CLI_QUOTES_TEXT } cli_quotes;

typedef struct {
    const char *path;
    cli_corpus_form form;
    cli_quotes quotes;
    const char *text, *pair, *label; /* columns, or NULL for the usual ones */
    bool is_unlabelled;
    tstop_format_options format;
} cli_corpus;

/* A sentence, a pair or a word. Its strings are borrowed for the call. */
typedef struct {
    const char *text;
    const char *pair, *label; /* or NULL */
    int64_t line;
    bool starts_sentence; /* of a word */
} cli_passage;

typedef tstop_status cli_passage_fn(void *state, const cli_passage *passage, tstop_error *err);

/* Settles `form` and `quotes` from the file, where they are unknown. */
TSTOP_MUST_USE tstop_status cli_corpus_examine(cli_corpus *corpus, tstop_error *err);
/* Calls `take` for each passage. An error names the file and the line. */
TSTOP_MUST_USE tstop_status cli_corpus_read(const cli_corpus *corpus, cli_passage_fn *take, void *state,
                                            tstop_error *err);

/* ---- The forms, for corpus.c. Those that take rows find them at the start of the file. */

/* Opens a file as lines that are split at tabs. The caller releases `*rows`, even after a failure. */
TSTOP_MUST_USE tstop_status cli_lines_open(tstop_csv_rows *rows, const char *path, const char *encoding,
                                           tstop_error *err);
/* tstop_csv_rows_next, which also warns of a guessed encoding, and names the line of a failure. */
TSTOP_MUST_USE tstop_status cli_lines_next(tstop_csv_rows *rows, const cli_corpus *corpus, tstop_error *err);

TSTOP_MUST_USE tstop_status cli_conll_recognise(tstop_csv_rows *rows, const cli_corpus *corpus, bool *out,
                                                tstop_error *err);
TSTOP_MUST_USE tstop_status cli_conll_read(tstop_csv_rows *rows, const cli_corpus *corpus,
                                           cli_passage_fn *take, void *state, tstop_error *err);

/* Whether the latest row has a cell such as "text" or "sentence1". */
bool cli_sentences_is_header(const tstop_csv_rows *rows);
TSTOP_MUST_USE tstop_status cli_sentences_settle_quotes(cli_corpus *corpus, tstop_error *err);
TSTOP_MUST_USE tstop_status cli_sentences_read(const cli_corpus *corpus, cli_passage_fn *take, void *state,
                                               tstop_error *err);

#endif
