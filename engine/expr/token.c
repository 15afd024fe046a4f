#include "engine/expr/token.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

#define DIGITS "0123456789"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

/* Longer ones first, so that the first match is the longest. */
static const char *const punctuation[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-",
                                          "*",  "/",  "%",  "@",  "&",  "|",  "^",  "~",  "<", ">",
                                          "=",  "(",  ")",  "[",  "]",  ",",  ":",  "."};
static const char *const reserved_words[] = {"and", "or", "not", "in", "is", "if", "else"};

static bool is_one_of(char character, const char *set) {
    return character != '\0' && strchr(set, character) != NULL;
}

static bool spells(const char *text, const tstop_token *token, const char *word) {
    return strlen(word) == token->end - token->start && strncmp(text + token->start, word, strlen(word)) == 0;
}

static tstop_status read_word(const char *text, tstop_arena *arena, tstop_token *token, tstop_error *err) {
    token->end = token->start + strspn(text + token->start, WORD_CHARACTERS);
    for (size_t i = 0; i < TSTOP_COUNT(reserved_words); i++) {
        if (!spells(text, token, reserved_words[i])) continue;
        token->kind = TSTOP_TOKEN_SYMBOL;
        token->symbol = reserved_words[i];
        return TSTOP_OK;
    }
    if (spells(text, token, "None")) {
        token->leaf.kind = TSTOP_EXPR_NONE;
    } else if (spells(text, token, "True") || spells(text, token, "False")) {
        token->leaf.kind = TSTOP_EXPR_BOOL;
        token->leaf.integer = spells(text, token, "True");
    } else {
        token->leaf.kind = TSTOP_EXPR_NAME;
        token->leaf.text = tstop_arena_strndup(arena, text + token->start, token->end - token->start);
        if (!token->leaf.text) return tstop_fail_no_memory(err);
    }
    return TSTOP_OK;
}

/* Returns the end of the digits at `at`, which single underscores may separate. */
static size_t skip_digits(const char *text, size_t at, const char *digits) {
    while (is_one_of(text[at], digits)) at += text[at + 1] == '_' && is_one_of(text[at + 2], digits) ? 2 : 1;
    return at;
}

/* Returns the end of the number at `at`. `*base` is 0 for a float. */
static size_t skip_number(const char *text, size_t at, int *base) {
    static const struct {
        const char *letters, *digits;
        int base;
    } prefixes[] = {{"xX", DIGITS "abcdefABCDEF", 16}, {"oO", "01234567", 8}, {"bB", "01", 2}};
    for (size_t i = 0; i < TSTOP_COUNT(prefixes) && text[at] == '0'; i++) {
        if (!is_one_of(text[at + 1], prefixes[i].letters) || !is_one_of(text[at + 2], prefixes[i].digits))
            continue;
        *base = prefixes[i].base;
        return skip_digits(text, at + 2, prefixes[i].digits);
    }
    size_t whole_end = skip_digits(text, at, DIGITS), end = whole_end;
    if (text[end] == '.') end = skip_digits(text, end + 1, DIGITS);
    if (is_one_of(text[end], "eE")) {
        size_t exponent = end + (is_one_of(text[end + 1], "+-") ? 2 : 1);
        if (is_one_of(text[exponent], DIGITS)) end = skip_digits(text, exponent, DIGITS);
    }
    *base = end == whole_end ? 10 : 0;
    return end;
}

static tstop_status convert_float(const char *digits, tstop_expr *leaf, tstop_error *err) {
    /* The program around us may have chosen a locale whose decimal mark is a comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return tstop_fail_no_memory(err);
    leaf->kind = TSTOP_EXPR_FLOAT;
    leaf->real = strtod_l(digits, NULL, plain);
    freelocale(plain);
    return TSTOP_OK;
}

static tstop_status convert_integer(const char *digits, int base, tstop_expr *leaf, tstop_error *err) {
    errno = 0;
    leaf->kind = TSTOP_EXPR_INTEGER;
    leaf->integer = strtoll(base == 10 ? digits : digits + 2, NULL, base);
    if (errno == ERANGE)
        return tstop_fail(err, TSTOP_RANGE, "this integer does not fit in 64 bits. Write it as a float");
    if (base == 10 && digits[0] == '0' && leaf->integer != 0)
        return tstop_fail(err, TSTOP_INVALID, "an integer cannot start with 0. Leave the zeros out");
    return TSTOP_OK;
}

static tstop_status read_number(const char *text, tstop_arena *arena, tstop_token *token, tstop_error *err) {
    int base;
    token->end = skip_number(text, token->start, &base);
    if (is_one_of(text[token->end], WORD_CHARACTERS)) {
        token->start = token->end;
        return tstop_fail(err, TSTOP_INVALID, "a number cannot hold \"%c\". Is an operator missing?",
                          text[token->end]);
    }
    char *digits = tstop_arena_new(arena, char, token->end - token->start + 1);
    if (!digits) return tstop_fail_no_memory(err);
    for (size_t from = token->start, to = 0; from < token->end; from++)
        if (text[from] != '_') digits[to++] = text[from];
    return base ? convert_integer(digits, base, &token->leaf, err) : convert_float(digits, &token->leaf, err);
}

/* As in Python, a backslash before any other character stays, so that '\d+' is a usable pattern. */
static void resolve_escapes(char *string) {
    static const char written[] = "\\'\"nrt", meant[] = "\\'\"\n\r\t";
    char *to = string;
    for (const char *from = string; *from; from++) {
        if (*from == '\\' && is_one_of(from[1], written))
            *to++ = meant[strchr(written, *++from) - written];
        else
            *to++ = *from;
    }
    *to = '\0';
}

/* Reads a string, a raw string or a tensor's name, whose opening mark is at `open`. */
static tstop_status read_quoted(const char *text, size_t open, tstop_arena *arena, tstop_token *token,
                                tstop_error *err) {
    bool is_tensor = text[open] == '`', is_raw = open > token->start;
    size_t close = open + 1;
    while (text[close] && text[close] != text[open])
        close += !is_tensor && text[close] == '\\' && text[close + 1] ? 2 : 1;
    if (!text[close]) return tstop_fail(err, TSTOP_INVALID, "this %c is never closed", text[open]);
    if (is_tensor && close == open + 1)
        return tstop_fail(err, TSTOP_INVALID, "backticks must hold a tensor's name, such as `Softmax:0`");
    char *inside = tstop_arena_strndup(arena, text + open + 1, close - open - 1);
    if (!inside) return tstop_fail_no_memory(err);
    if (!is_tensor && !is_raw) resolve_escapes(inside);
    token->leaf.kind = is_tensor ? TSTOP_EXPR_TENSOR : TSTOP_EXPR_STRING;
    token->leaf.text = inside;
    token->end = close + 1;
    return TSTOP_OK;
}

static tstop_status read_punctuation(const char *text, tstop_token *token, tstop_error *err) {
    const char *rest = text + token->start;
    for (size_t i = 0; i < TSTOP_COUNT(punctuation); i++) {
        size_t length = strlen(punctuation[i]);
        if (strncmp(rest, punctuation[i], length) != 0) continue;
        token->kind = TSTOP_TOKEN_SYMBOL;
        token->symbol = punctuation[i];
        token->end = token->start + length;
        return TSTOP_OK;
    }
    if (*rest > ' ' && *rest <= '~')
        return tstop_fail(err, TSTOP_INVALID, "\"%c\" has no meaning in an expression", *rest);
    return tstop_fail(
        err, TSTOP_INVALID,
        "outside quotes, an expression holds only printable ASCII. If this was pasted, type its "
        "quotes, dashes and spaces again");
}

tstop_status tstop_token_read(const char *text, size_t offset, tstop_arena *arena, tstop_token *out,
                              tstop_error *err) {
    size_t start = offset + strspn(text + offset, " \t\r\n");
    const char *rest = text + start;
    *out = (tstop_token){
        .kind = TSTOP_TOKEN_LEAF, .start = start, .end = start, .leaf = {.offset = start, .depth = 1}};
    if (!*rest) {
        out->kind = TSTOP_TOKEN_END;
        return TSTOP_OK;
    }
    if (strncmp(rest, "...", 3) == 0) {
        out->leaf.kind = TSTOP_EXPR_ELLIPSIS;
        out->end = start + 3;
        return TSTOP_OK;
    }
    if (is_one_of(rest[rest[0] == '.'], DIGITS)) return read_number(text, arena, out, err);
    if (is_one_of(rest[0], "'\"`")) return read_quoted(text, start, arena, out, err);
    if (is_one_of(rest[0], "rR") && is_one_of(rest[1], "'\""))
        return read_quoted(text, start + 1, arena, out, err);
    if (is_one_of(rest[0], WORD_CHARACTERS)) return read_word(text, arena, out, err);
    return read_punctuation(text, out, err);
}
