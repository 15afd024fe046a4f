#include "convert/records.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/log.h"

/* What a record holds for each position. */
enum { IDS, MASK, SEGMENTS, LABELS, LINES, LISTS };

typedef struct {
    const cli_corpus *corpus;
    const cli_record_layout *layout;
    cli_record_counts *counts;
    int64_t *lists[LISTS];
    size_t used;
    size_t sentence_pieces; /* of a tagged sentence, in all of its records */
    tstop_token_ids pieces;
} builder;

static void put(builder *b, int64_t id, int64_t segment) {
    size_t at = b->used++;
    b->lists[IDS][at] = id;
    b->lists[MASK][at] = 1;
    b->lists[SEGMENTS][at] = segment;
    b->lists[LABELS][at] = CLI_NO_LABEL;
    b->lists[LINES][at] = 0;
}

static void put_special(builder *b, tstop_special_token token, int64_t segment) {
    put(b, tstop_wordpiece_special(b->layout->wordpiece, token), segment);
}

static void put_pieces(builder *b, size_t first, size_t count, int64_t segment) {
    int64_t unknown = tstop_wordpiece_special(b->layout->wordpiece, TSTOP_TOKEN_UNK);
    for (size_t i = first; i < first + count; i++) {
        put(b, b->pieces.items[i], segment);
        b->counts->unknown += b->pieces.items[i] == unknown;
    }
    b->counts->pieces += count;
}

/* `labelled` is how many labels a record has: one, or one for each position. */
static tstop_status emit(builder *b, size_t labelled, tstop_error *err) {
    static const int64_t yes = 1;
    size_t length = b->layout->length, used = b->used;
    while (b->used < length) {
        put_special(b, TSTOP_TOKEN_PAD, 0);
        b->lists[MASK][b->used - 1] = 0;
    }
    const cli_feature features[] = {
        {"input_ids", b->lists[IDS], length},        {"input_mask", b->lists[MASK], length},
        {"segment_ids", b->lists[SEGMENTS], length}, {"is_real_example", &yes, 1},
        {"source_line", b->lists[LINES], labelled},  {"label_ids", b->lists[LABELS], labelled},
    };
    cli_record record = {features, TSTOP_COUNT(features) - !b->counts->has_labels, used};
    b->used = 0;
    b->counts->records++;
    return b->layout->take(b->layout->state, &record, err);
}

static tstop_status label_position(builder *b, size_t at, const cli_passage *passage, tstop_error *err) {
    b->lists[LINES][at] = passage->line;
    b->counts->has_labels = passage->label != NULL;
    if (!passage->label) return TSTOP_OK;
    return cli_labels_id(b->layout->labels, passage->label, &b->lists[LABELS][at], err);
}

static void count_length(builder *b, size_t tokens) {
    b->counts->too_long += tokens > b->layout->length;
    if (tokens > b->counts->longest) b->counts->longest = tokens;
}

static tstop_status take_text(void *state, const cli_passage *passage, tstop_error *err) {
    builder *b = state;
    b->pieces.count = 0;
    TSTOP_TRY(tstop_wordpiece_encode(b->layout->wordpiece, passage->text, &b->pieces, err));
    size_t pair_start = b->pieces.count, marks = passage->pair ? 3 : 2;
    if (passage->pair)
        TSTOP_TRY(tstop_wordpiece_encode(b->layout->wordpiece, passage->pair, &b->pieces, err));
    if (b->pieces.count == 0)
        tstop_warn_once(b->corpus->path, "some records have no text, the first on line %" PRId64,
                        passage->line);
    b->counts->has_pairs = passage->pair != NULL;
    count_length(b, b->pieces.count + marks);

    size_t first = pair_start, second = b->pieces.count - pair_start;
    while (first + second + marks > b->layout->length) --*(first > second ? &first : &second);
    put_special(b, TSTOP_TOKEN_CLS, 0);
    put_pieces(b, 0, first, 0);
    put_special(b, TSTOP_TOKEN_SEP, 0);
    put_pieces(b, pair_start, second, 1);
    if (passage->pair) put_special(b, TSTOP_TOKEN_SEP, 1);
    TSTOP_TRY(label_position(b, 0, passage, err));
    return emit(b, 1, err);
}

static tstop_status emit_words(builder *b, tstop_error *err) {
    if (b->used == 0) return TSTOP_OK;
    put_special(b, TSTOP_TOKEN_SEP, 0);
    return emit(b, b->layout->length, err);
}

static tstop_status end_sentence(builder *b, tstop_error *err) {
    count_length(b, b->sentence_pieces + 2);
    b->sentence_pieces = 0;
    return emit_words(b, err);
}

/* A sentence that is too long goes on in another record, so that no word loses its label. */
static tstop_status take_word(void *state, const cli_passage *word, tstop_error *err) {
    builder *b = state;
    if (word->starts_sentence) TSTOP_TRY(end_sentence(b, err));
    b->pieces.count = 0;
    TSTOP_TRY(tstop_wordpiece_encode(b->layout->wordpiece, word->text, &b->pieces, err));
    if (b->pieces.count == 0) {
        tstop_warn_once(b->corpus->path,
                        "words of invisible characters alone are left out, the first on line %" PRId64,
                        word->line);
        return TSTOP_OK;
    }
    b->sentence_pieces += b->pieces.count;
    size_t count = tstop_size_min(b->pieces.count, b->layout->length - 2);
    if (b->used + count + 1 > b->layout->length) TSTOP_TRY(emit_words(b, err));
    if (b->used == 0) put_special(b, TSTOP_TOKEN_CLS, 0);
    put_pieces(b, 0, count, 0);
    return label_position(b, b->used - count, word, err);
}

tstop_status cli_records_make(const cli_corpus *corpus, const cli_record_layout *layout,
                              cli_record_counts *counts, tstop_error *err) {
    *counts = (cli_record_counts){0};
    builder b = {.corpus = corpus, .layout = layout, .counts = counts};
    int64_t *values = calloc(layout->length, LISTS * sizeof *values);
    if (!values) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < LISTS; i++) b.lists[i] = values + i * layout->length;
    bool is_tagged = corpus->form == CLI_FORM_CONLL;
    tstop_status status = cli_corpus_read(corpus, is_tagged ? take_word : take_text, &b, err);
    if (status == TSTOP_OK && is_tagged) status = end_sentence(&b, err);
    if (status == TSTOP_OK && counts->records == 0)
        status = tstop_fail(err, TSTOP_INVALID, "%s holds no text", corpus->path);
    free(b.pieces.items);
    free(values);
    return status;
}
