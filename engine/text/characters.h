/* What a character is to BERT's tokenizer. Any thread may ask.
 *
 * Hugging Face's tokenizer has the tables of Unicode 8 and 9, and takes later characters for letters. These
 * do the same, so that ids do not change with the release of ICU. */
#ifndef ENGINE_TEXT_CHARACTERS_H
#define ENGINE_TEXT_CHARACTERS_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    TSTOP_CHARACTER_LETTER, /* or anything else that is part of a word */
    TSTOP_CHARACTER_SPACE,
    TSTOP_CHARACTER_INVISIBLE, /* controls, formatting, private use and U+FFFD */
    TSTOP_CHARACTER_ACCENT,
    TSTOP_CHARACTER_PUNCTUATION,
    TSTOP_CHARACTER_IDEOGRAPH,
} tstop_character_kind;

enum { TSTOP_LONGEST_DECOMPOSITION = 4 };

tstop_character_kind tstop_character_kind_of(int32_t character);
/* Writes its canonical decomposition, or the character itself, and returns the count. */
size_t tstop_character_decompose(int32_t character, int32_t out[static TSTOP_LONGEST_DECOMPOSITION]);
/* Its canonical combining class: a run of characters for which this is not 0 is sorted by it. */
int tstop_character_rank(int32_t character);
/* Writes its lower case, whatever stands beside it, and returns the count. */
size_t tstop_character_lower(int32_t character, int32_t out[static 2]);

#endif
