/* Tagged words, one a line, with an empty line after each sentence: CoNLL-2003, CoNLL-U and their kin. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "convert/corpus.h"

enum { MOST_FIELDS = 64, LOOKED_AT = 500, CONLLU_FIELDS = 10, CONLLU_FORM = 1, CONLLU_UPOS = 3 };

typedef struct {
    tstop_csv_rows *rows;
    const cli_corpus *corpus;
    /* The latest line. */
    const char *fields[MOST_FIELDS];
    size_t count;
    bool follows_gap;
    tstop_text split;
    /* The first line of a word. */
    size_t width;
    int64_t first_line;
    bool is_conllu;
} reader;

static tstop_status add_field(reader *r, const char *field, tstop_error *err) {
    if (r->count == MOST_FIELDS && *r->fields[0] == '#') return TSTOP_OK;
    if (r->count == MOST_FIELDS)
        return tstop_fail(err, TSTOP_LIMIT, "line %" PRId64 ": a line of CoNLL may have at most %d columns",
                          r->rows->place.line, MOST_FIELDS);
    r->fields[r->count++] = field;
    return TSTOP_OK;
}

/* Splits at tabs, or at spaces if the line has none. `count` is 0 at the end of the file. */
static tstop_status next_line(reader *r, tstop_error *err) {
    int64_t expected = r->rows->next.line;
    TSTOP_TRY(cli_lines_next(r->rows, r->corpus, err));
    r->follows_gap = r->rows->place.line > expected;
    r->count = 0;
    for (size_t i = 0; i < r->rows->count; i++)
        if (*r->rows->cells[i]) TSTOP_TRY(add_field(r, r->rows->cells[i], err));
    if (r->count != 1) return TSTOP_OK;

    tstop_text_truncate(&r->split, 0);
    tstop_text_append(&r->split, r->fields[0]);
    TSTOP_TRY(tstop_text_status(&r->split, err));
    r->count = 0;
    char *rest;
    for (char *field = strtok_r(r->split.bytes, " ", &rest); field; field = strtok_r(NULL, " ", &rest))
        TSTOP_TRY(add_field(r, field, err));
    return TSTOP_OK;
}

static bool starts_document(const reader *r) {
    return strcmp(r->fields[0], "-DOCSTART-") == 0;
}

/* "#" is also a word, so a comment is a line that could not be one, or that reads "# key = value". */
static bool is_comment(const reader *r) {
    return *r->fields[0] == '#' && (r->count != r->width || (r->count > 2 && strcmp(r->fields[2], "=") == 0));
}

/* Leaves the reader at that line. */
static tstop_status find_first_word(reader *r, tstop_error *err) {
    do TSTOP_TRY(next_line(r, err));
    while (r->count > 0 && (*r->fields[0] == '#' || starts_document(r)));
    r->width = r->count;
    r->first_line = r->rows->place.line;
    r->is_conllu = r->count == CONLLU_FIELDS && strspn(r->fields[0], "0123456789-.") == strlen(r->fields[0]);
    return TSTOP_OK;
}

/* Sentences differ in their number of words, while the lines of CoNLL agree, and come in groups. */
static tstop_status recognise(reader *r, bool *out, tstop_error *err) {
    TSTOP_TRY(find_first_word(r, err));
    size_t gaps = 0, agreeing = 0, lines = 0;
    for (; lines < LOOKED_AT && r->count > 0; lines++) {
        bool has_sentence = r->count > 1 && (strchr(r->fields[0], ' ') || strchr(r->fields[1], ' '));
        agreeing += (r->count == r->width && !has_sentence) || is_comment(r) || starts_document(r);
        TSTOP_TRY(next_line(r, err));
        gaps += r->follows_gap;
    }
    *out = r->is_conllu || (gaps > 0 && 10 * agreeing >= 9 * lines);
    return TSTOP_OK;
}

tstop_status cli_conll_recognise(tstop_csv_rows *rows, const cli_corpus *corpus, bool *out,
                                 tstop_error *err) {
    reader r = {.rows = rows, .corpus = corpus};
    *out = false;
    tstop_status status = recognise(&r, out, err);
    tstop_text_release(&r.split);
    return status == TSTOP_LIMIT ? TSTOP_OK : status;
}

static tstop_status choose_column(const reader *r, const char *flag, const char *typed, size_t *column,
                                  tstop_error *err) {
    if (!typed) return TSTOP_OK;
    char *end;
    *column = strtoul(typed, &end, 10) - 1;
    if (!*end && *column < r->width) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "for this CoNLL file, --%s takes a number from 1 to %zu, not \"%s\"", flag, r->width,
                      typed);
}

static tstop_status read_words(reader *r, cli_passage_fn *take, void *state, tstop_error *err) {
    if (r->corpus->pair) return tstop_fail(err, TSTOP_INVALID, "CoNLL has no pairs. Leave out --pair");
    tstop_csv_place start = r->rows->next;
    TSTOP_TRY(find_first_word(r, err));
    if (r->width == 0) return TSTOP_OK;
    size_t word = r->is_conllu ? CONLLU_FORM : 0, label = r->is_conllu ? CONLLU_UPOS : r->width - 1;
    TSTOP_TRY(choose_column(r, "text", r->corpus->text, &word, err));
    TSTOP_TRY(choose_column(r, "label", r->corpus->label, &label, err));
    bool has_labels = label != word && !r->corpus->is_unlabelled, is_between = true;

    TSTOP_TRY(tstop_csv_rows_seek(r->rows, start, err));
    for (;;) {
        TSTOP_TRY(next_line(r, err));
        if (r->count == 0) return TSTOP_OK;
        int64_t line = r->rows->place.line;
        is_between |= r->follows_gap || starts_document(r);
        if (starts_document(r) || (is_between && is_comment(r))) continue;
        if (r->count != r->width)
            return tstop_fail(err, TSTOP_CORRUPT,
                              "line %" PRId64 ": the line of \"%s\" has %zu column%s, but line %" PRId64
                              " has %zu. Give each word all of them, between tabs if a word holds a space",
                              line, tstop_csv_show(r->fields[0]).text, r->count, r->count == 1 ? "" : "s",
                              r->first_line, r->width);
        /* "1-2" spans words that follow, and "1.1" is one that the text leaves unsaid. */
        if (r->is_conllu && strpbrk(r->fields[0], "-.")) continue;
        cli_passage passage = {.text = r->fields[word],
                               .label = has_labels ? r->fields[label] : NULL,
                               .line = line,
                               .starts_sentence = is_between};
        TSTOP_TRY(tstop_context(err, take(state, &passage, err), "line %" PRId64, line));
        is_between = false;
    }
}

tstop_status cli_conll_read(tstop_csv_rows *rows, const cli_corpus *corpus, cli_passage_fn *take, void *state,
                            tstop_error *err) {
    reader r = {.rows = rows, .corpus = corpus};
    tstop_status status = read_words(&r, take, state, err);
    tstop_text_release(&r.split);
    return status;
}
