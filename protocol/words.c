#include "protocol/words.h"

#include <string.h>

static const char spaces[] = " \t\r\n";
static const char needs_no_quotes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_/:.-";

typedef struct {
    const char *line, *at;
    char *out;
    size_t open_parentheses;
} splitter;

static bool is_quote(char character) {
    return character == '"' || character == '\'';
}

static tstop_status never_closed(const splitter *split, tstop_error *err) {
    return tstop_fail(err, TSTOP_INVALID, "the %c at column %td is never closed", *split->at,
                      split->at - split->line + 1);
}

static const char *closing_bracket(const char *opening) {
    size_t depth = 0;
    for (const char *at = opening; *at; at++) {
        if (*at == '[') depth++;
        if (*at == ']' && --depth == 0) return at;
    }
    return NULL;
}

static void copy(splitter *split, const char *from, const char *end) {
    memcpy(split->out, from, (size_t)(end - from));
    split->out += end - from;
}

static tstop_status take_quoted_parts(splitter *split, tstop_error *err) {
    while (is_quote(*split->at)) {
        const char *closing = strchr(split->at + 1, *split->at);
        if (!closing) return never_closed(split, err);
        copy(split, split->at + 1, closing);
        split->at = closing + 1;
    }
    return TSTOP_OK;
}

static bool at_redirection(const splitter *split) {
    return split->at[0] == '>' && split->at[1] != '=' && split->open_parentheses == 0;
}

/* Quotes inside a word hold it together too, but stay in it. */
static tstop_status take_rest(splitter *split, tstop_error *err) {
    while (*split->at && !strchr(spaces, *split->at) && !at_redirection(split)) {
        const char *last = split->at;
        if (*last == '(') split->open_parentheses++;
        if (*last == ')' && split->open_parentheses > 0) split->open_parentheses--;
        if (*last == '[')
            last = closing_bracket(last);
        else if (is_quote(*last) || *last == '`')
            last = strchr(last + 1, *last);
        if (!last) return never_closed(split, err);
        copy(split, split->at, last + 1);
        split->at = last + 1;
    }
    return TSTOP_OK;
}

/* How much of a word comes before the place where quotes are dropped: --flag="a value", >"a file". */
static size_t lead_length(const char *word) {
    size_t length = *word == '-' ? strspn(word, needs_no_quotes) : 0;
    length = length > 0 && word[length] == '=' ? length + 1 : 0;
    return length + strspn(word + length, ">");
}

static tstop_status take_word(splitter *split, tstop_word *word, tstop_error *err) {
    *word = (tstop_word){.text = split->out,
                         .start = split->at,
                         .is_quoted = is_quote(*split->at),
                         .redirects = at_redirection(split)};
    const char *lead_end = split->at + lead_length(split->at);
    copy(split, split->at, lead_end);
    split->at = lead_end;
    TSTOP_TRY(take_quoted_parts(split, err));
    TSTOP_TRY(take_rest(split, err));
    word->end = split->at;
    *split->out++ = '\0';
    return TSTOP_OK;
}

tstop_status tstop_words_split(const char *line, tstop_arena *arena, tstop_words *out, tstop_error *err) {
    size_t length = strnlen(line, TSTOP_MAX_LINE + 1);
    if (length > TSTOP_MAX_LINE)
        return tstop_fail(err, TSTOP_LIMIT, "the line is too long: it may hold %d bytes", TSTOP_MAX_LINE);
    *out = (tstop_words){.items = tstop_arena_new(arena, tstop_word, length + 1)};
    splitter split = {.line = line, .at = line, .out = tstop_arena_new(arena, char, 2 * length + 1)};
    if (!out->items || !split.out) return tstop_fail_no_memory(err);
    while (*(split.at += strspn(split.at, spaces)))
        TSTOP_TRY(take_word(&split, &out->items[out->count++], err));
    return TSTOP_OK;
}

void tstop_words_quote(tstop_text *line, const char *text) {
    if (text[0] && text[0] != '-' && !text[strspn(text, needs_no_quotes)]) {
        tstop_text_append(line, text);
        return;
    }
    do {
        const char *quote = *text == '"' ? "'" : "\"";
        size_t length = strcspn(text, quote);
        tstop_text_append(line, quote);
        tstop_text_append_bytes(line, text, length);
        tstop_text_append(line, quote);
        text += length;
    } while (*text);
}

void tstop_words_add_flag(tstop_text *line, const char *flag, const char *value) {
    if (!value) return;
    tstop_text_format(line, " %s ", flag);
    tstop_words_quote(line, value);
}
