#include "engine/input/vocabulary.h"

#include <string.h>

#include "base/checked.h"
#include "base/nearest.h"

enum { SHOWN_BYTES = 80 };

static void lower(char *word) {
    for (; *word; word++)
        if (*word >= 'A' && *word <= 'Z') *word = (char)(*word - 'A' + 'a');
}

tstop_status tstop_vocabulary_init(tstop_vocabulary *vocabulary, tstop_strings words, tstop_unknown unknown,
                                   tstop_arena *arena, tstop_error *err) {
    *vocabulary = (tstop_vocabulary){.words = words, .unknown = unknown};
    for (size_t i = 0; i < words.count; i++) {
        if (!words.items[i]) return tstop_fail(err, TSTOP_INVALID, "word %zu of its vocabulary is NULL", i);
        if (tstop_names_get(&vocabulary->exact, words.items[i], NULL))
            return tstop_fail(err, TSTOP_INVALID, "its vocabulary has \"%s\" twice. Remove one",
                              words.items[i]);
        TSTOP_TRY(tstop_names_put(&vocabulary->exact, words.items[i], i, err));
        char *lowered = tstop_arena_strdup(arena, words.items[i]);
        if (!lowered) return tstop_fail_no_memory(err);
        lower(lowered);
        if (!tstop_names_get(&vocabulary->in_lower_case, lowered, NULL))
            TSTOP_TRY(tstop_names_put(&vocabulary->in_lower_case, lowered, i, err));
    }
    return TSTOP_OK;
}

void tstop_vocabulary_release(tstop_vocabulary *vocabulary) {
    tstop_names_release(&vocabulary->exact);
    tstop_names_release(&vocabulary->in_lower_case);
}

int32_t tstop_vocabulary_unknown_id(const tstop_vocabulary *vocabulary) {
    return vocabulary->unknown == TSTOP_UNKNOWN_IS_EXTRA ? (int32_t)vocabulary->words.count : -1;
}

static tstop_status refuse(const tstop_vocabulary *vocabulary, tstop_byte_string word, tstop_text *scratch,
                           tstop_error *err) {
    tstop_text_truncate(scratch, 0);
    tstop_text_append_printable(scratch, word.bytes, tstop_size_min(word.length, SHOWN_BYTES));
    tstop_nearest nearest = {.typed = tstop_text_string(scratch)};
    for (size_t i = 0; i < vocabulary->words.count; i++)
        tstop_nearest_offer(&nearest, vocabulary->words.items[i]);
    tstop_error_set(err, TSTOP_RANGE,
                    "\"%s%s\" is not in its vocabulary. Add it, or set unknown to \"extra\"", nearest.typed,
                    word.length > SHOWN_BYTES ? "..." : "");
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_vocabulary_id(const tstop_vocabulary *vocabulary, tstop_byte_string word,
                                 tstop_text *scratch, int32_t *id, tstop_error *err) {
    tstop_text_truncate(scratch, 0);
    tstop_text_append_bytes(scratch, word.bytes, word.length);
    TSTOP_TRY(tstop_text_status(scratch, err));
    size_t index = 0;
    bool is_plain = strlen(scratch->bytes) == word.length;
    bool is_known = is_plain && tstop_names_get(&vocabulary->exact, scratch->bytes, &index);
    if (is_plain && !is_known) {
        lower(scratch->bytes);
        is_known = tstop_names_get(&vocabulary->in_lower_case, scratch->bytes, &index);
    }
    *id = is_known ? (int32_t)index : tstop_vocabulary_unknown_id(vocabulary);
    return is_known || vocabulary->unknown != TSTOP_UNKNOWN_FAILS ? TSTOP_OK
                                                                  : refuse(vocabulary, word, scratch, err);
}
