#include "engine/text/characters.h"

#include <stdbool.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "base/checked.h"

enum { UNICODE_OF_CATEGORIES = 8, UNICODE_OF_DECOMPOSITIONS = 9, FIRST_BEYOND_ASCII = 0x80 };

static bool is_later_than(int32_t character, int version) {
    UVersionInfo age;
    u_charAge(character, age);
    return age[0] > version;
}

static bool is_ideograph(int32_t character) {
    /* Extension E starts at 2B820, but at 2B920 in Hugging Face's list. */
    static const int32_t ranges[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < TSTOP_COUNT(ranges) && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1]) return true;
    return false;
}

static tstop_character_kind kind_in_ascii(int32_t c) {
    if (c == ' ' || c == '\t' || c == '\n' || c == '\r') return TSTOP_CHARACTER_SPACE;
    if (c < ' ' || c > '~') return TSTOP_CHARACTER_INVISIBLE;
    bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    return is_letter ? TSTOP_CHARACTER_LETTER : TSTOP_CHARACTER_PUNCTUATION;
}

tstop_character_kind tstop_character_kind_of(int32_t character) {
    if (character < FIRST_BEYOND_ASCII) return kind_in_ascii(character);
    if (is_ideograph(character)) return TSTOP_CHARACTER_IDEOGRAPH;
    switch (character) {
    case 0xFFFD: return TSTOP_CHARACTER_INVISIBLE;
    /* These have changed their category since. */
    case 0x166D:
    case 0x111C9: return TSTOP_CHARACTER_PUNCTUATION;
    case 0x1734:
    case 0x1171E: return TSTOP_CHARACTER_ACCENT;
    case 0x1885:
    case 0x1886:
    case 0xA9BD: return TSTOP_CHARACTER_LETTER;
    default: break;
    }
    if (is_later_than(character, UNICODE_OF_CATEGORIES)) return TSTOP_CHARACTER_LETTER;
    uint32_t category = U_GET_GC_MASK(character);
    if (category & (U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK)) return TSTOP_CHARACTER_INVISIBLE;
    if (category & U_GC_Z_MASK) return TSTOP_CHARACTER_SPACE;
    if (category & U_GC_MN_MASK) return TSTOP_CHARACTER_ACCENT;
    return category & U_GC_P_MASK ? TSTOP_CHARACTER_PUNCTUATION : TSTOP_CHARACTER_LETTER;
}

size_t tstop_character_decompose(int32_t character, int32_t out[static TSTOP_LONGEST_DECOMPOSITION]) {
    out[0] = character;
    if (character < FIRST_BEYOND_ASCII || is_later_than(character, UNICODE_OF_DECOMPOSITIONS)) return 1;
    UChar units[2 * TSTOP_LONGEST_DECOMPOSITION];
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *nfd = unorm2_getNFDInstance(&status);
    int32_t length = unorm2_getDecomposition(nfd, character, units, TSTOP_COUNT(units), &status);
    if (U_FAILURE(status) || length <= 0) return 1;
    int32_t count = 0;
    (void)u_strToUTF32(out, TSTOP_LONGEST_DECOMPOSITION, &count, units, length, &status);
    return U_SUCCESS(status) ? (size_t)count : 1;
}

int tstop_character_rank(int32_t character) {
    if (character < FIRST_BEYOND_ASCII || is_later_than(character, UNICODE_OF_DECOMPOSITIONS)) return 0;
    return u_getCombiningClass(character);
}

size_t tstop_character_lower(int32_t character, int32_t out[static 2]) {
    enum { CAPITAL_I_WITH_DOT = 0x130, DOT_ABOVE = 0x307 };
    out[0] = u_tolower(character);
    out[1] = DOT_ABOVE;
    return character == CAPITAL_I_WITH_DOT ? 2 : 1;
}
