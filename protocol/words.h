/* How a console line falls into words, and how any text becomes one word. The rules are tfdbg's: words split
 * at spaces, except inside [...], quotes or backticks, and the quotes around a word are dropped. A backslash
 * is an ordinary character, so regular expressions need no escapes. Quoted parts that touch make one word. */
#ifndef PROTOCOL_WORDS_H
#define PROTOCOL_WORDS_H

#include "base/arena.h"
#include "base/text.h"

enum { TSTOP_MAX_LINE = 16384 }; /* in bytes */

typedef struct {
    const char *text;
    const char *start, *end; /* of the word as it was typed, in the line */
    bool is_quoted;          /* it began with a quote, so it is never a flag */
    bool redirects; /* it begins with a > that stood outside all quotes and brackets, and was not >= */
} tstop_word;

typedef struct {
    tstop_word *items;
    size_t count;
} tstop_words;

/* The words live in `arena`. */
TSTOP_MUST_USE tstop_status tstop_words_split(const char *line, tstop_arena *arena, tstop_words *out,
                                              tstop_error *err);
/* Appends `text` so that splitting gives it back as one word that is not a flag. */
void tstop_words_quote(tstop_text *line, const char *text);
/* Appends a space, the flag and its quoted value, unless `value` is NULL. */
void tstop_words_add_flag(tstop_text *line, const char *flag, const char *value);

#endif
