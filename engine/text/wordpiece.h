/* What loading a tokenizer hands to encoding. */
#ifndef ENGINE_TEXT_WORDPIECE_H
#define ENGINE_TEXT_WORDPIECE_H

#include <trainstop/wordpiece.h>

#include "base/names.h"
#include "base/text.h"

struct tstop_wordpiece {
    tstop_text file; /* holds the pieces, with a NUL after each */
    const char **pieces;
    size_t count, capacity;
    size_t longest; /* piece, in bytes */
    tstop_names ids;
    int64_t special[TSTOP_SPECIAL_TOKENS];
    bool lowers_case, strips_accents, splits_ideographs;
};

#endif
