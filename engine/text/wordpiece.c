/* Encodes in one pass: characters are cleaned and gathered into a word, and each word is cut into the longest
 * pieces that the vocabulary has. */
#include "engine/text/wordpiece.h"

#include <string.h>
#include <unicode/utf8.h>

#include "base/checked.h"
#include "base/utf8.h"
#include "engine/text/characters.h"

/* A word of more characters is [UNK]. */
enum { LONGEST_WORD = 100, PREFIX_LENGTH = sizeof "##" - 1 };

typedef struct {
    const tstop_wordpiece *wordpiece;
    tstop_token_ids *ids;
    int32_t word[LONGEST_WORD];
    size_t length;  /* counts on past the end of `word` */
    size_t settled; /* the characters before this are in their canonical order */
} encoder;

static tstop_status append_id(tstop_token_ids *ids, int64_t id, tstop_error *err) {
    TSTOP_TRY(tstop_reserve(ids->items, ids->capacity, ids->count + 1, err));
    ids->items[ids->count++] = id;
    return TSTOP_OK;
}

/* The bytes of the longest piece at the start of `rest`, or 0. It writes "##" over the bytes before it. */
static size_t longest_piece(const tstop_wordpiece *w, char *rest, size_t length, bool continues, size_t *id) {
    char *key = continues ? rest - PREFIX_LENGTH : rest;
    if (continues) key[0] = key[1] = '#';
    for (length = tstop_size_min(length, w->longest); length > 0; length--) {
        char next = rest[length];
        if (tstop_utf8_continues(next)) continue;
        rest[length] = '\0';
        bool is_found = tstop_names_get(&w->ids, key, id);
        rest[length] = next;
        if (is_found) break;
    }
    return length;
}

static tstop_status end_word(encoder *e, tstop_error *err) {
    size_t characters = e->length, length = 0, first = e->ids->count;
    int64_t unknown = e->wordpiece->special[TSTOP_TOKEN_UNK];
    e->length = e->settled = 0;
    if (characters > LONGEST_WORD) return append_id(e->ids, unknown, err);

    char room[PREFIX_LENGTH + LONGEST_WORD * U8_MAX_LENGTH + 1], *word = room + PREFIX_LENGTH;
    for (size_t i = 0; i < characters; i++) length += tstop_utf8_encode((uint32_t)e->word[i], word + length);
    word[length] = '\0';
    for (size_t at = 0, id = 0; at < length;) {
        size_t used = longest_piece(e->wordpiece, word + at, length - at, at > 0, &id);
        if (used == 0) {
            e->ids->count = first;
            return append_id(e->ids, unknown, err);
        }
        TSTOP_TRY(append_id(e->ids, (int64_t)id, err));
        at += used;
    }
    return TSTOP_OK;
}

/* It goes before the unsettled characters of a higher rank. */
static void insert(encoder *e, int32_t character, int rank) {
    size_t at = e->length++;
    if (at >= LONGEST_WORD) return;
    for (; rank > 0 && at > e->settled && tstop_character_rank(e->word[at - 1]) > rank; at--)
        e->word[at] = e->word[at - 1];
    e->word[at] = character;
}

static tstop_status take_part(encoder *e, int32_t character, tstop_error *err) {
    const tstop_wordpiece *w = e->wordpiece;
    tstop_character_kind kind = tstop_character_kind_of(character);
    int rank = w->strips_accents ? tstop_character_rank(character) : 0;
    if (rank == 0) e->settled = e->length;
    if (kind == TSTOP_CHARACTER_ACCENT && w->strips_accents) return TSTOP_OK;

    if (kind == TSTOP_CHARACTER_PUNCTUATION) TSTOP_TRY(end_word(e, err));
    int32_t cased[2] = {character};
    size_t count = w->lowers_case ? tstop_character_lower(character, cased) : 1;
    for (size_t i = 0; i < count; i++) insert(e, cased[i], rank);
    return kind == TSTOP_CHARACTER_PUNCTUATION ? end_word(e, err) : TSTOP_OK;
}

static tstop_status take_character(encoder *e, int32_t character, tstop_error *err) {
    tstop_character_kind kind = tstop_character_kind_of(character);
    if (kind == TSTOP_CHARACTER_INVISIBLE) return TSTOP_OK;
    if (kind == TSTOP_CHARACTER_SPACE) return end_word(e, err);

    bool stands_alone = kind == TSTOP_CHARACTER_IDEOGRAPH && e->wordpiece->splits_ideographs;
    if (stands_alone) TSTOP_TRY(end_word(e, err));
    int32_t parts[TSTOP_LONGEST_DECOMPOSITION] = {character};
    size_t count = e->wordpiece->strips_accents ? tstop_character_decompose(character, parts) : 1;
    for (size_t i = 0; i < count; i++) TSTOP_TRY(take_part(e, parts[i], err));
    return stands_alone ? end_word(e, err) : TSTOP_OK;
}

/* The id of the special token that `text` starts with, or -1. */
static int64_t special_at(const tstop_wordpiece *w, const char *text) {
    for (size_t i = 0; *text == '[' && i < TSTOP_SPECIAL_TOKENS; i++) {
        const char *name = tstop_wordpiece_piece(w, w->special[i]);
        if (name && strncmp(text, name, strlen(name)) == 0) return w->special[i];
    }
    return -1;
}

tstop_status tstop_wordpiece_encode(const tstop_wordpiece *wordpiece, const char *text, tstop_token_ids *ids,
                                    tstop_error *err) {
    encoder e = {.wordpiece = wordpiece, .ids = ids};
    while (*text) {
        int64_t special = special_at(wordpiece, text);
        if (special >= 0) {
            TSTOP_TRY(end_word(&e, err));
            TSTOP_TRY(append_id(ids, special, err));
            text += strlen(wordpiece->pieces[special]);
            continue;
        }
        int32_t used = 0, character;
        /* NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): it is in the macro, which is ICU's */
        U8_NEXT_OR_FFFD((const uint8_t *)text, used, -1, character);
        TSTOP_TRY(take_character(&e, character, err));
        text += used;
    }
    return end_word(&e, err);
}
