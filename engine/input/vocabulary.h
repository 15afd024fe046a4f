/* From words to ids. Any number of threads may look words up. */
#ifndef ENGINE_INPUT_VOCABULARY_H
#define ENGINE_INPUT_VOCABULARY_H

#include "base/names.h"
#include "engine/input/source.h"

typedef struct {
    tstop_strings words; /* borrowed */
    tstop_names exact, in_lower_case;
    tstop_unknown unknown;
} tstop_vocabulary;

/* The caller releases it, even after a failure. */
TSTOP_MUST_USE tstop_status tstop_vocabulary_init(tstop_vocabulary *vocabulary, tstop_strings words,
                                                  tstop_unknown unknown, tstop_arena *arena,
                                                  tstop_error *err);
void tstop_vocabulary_release(tstop_vocabulary *vocabulary);

/* Of the word as it is written, or else of the first that differs only in ASCII case. */
TSTOP_MUST_USE tstop_status tstop_vocabulary_id(const tstop_vocabulary *vocabulary, tstop_byte_string word,
                                                tstop_text *scratch, int32_t *id, tstop_error *err);
/* The id of a word that it lacks, where that is no error. */
int32_t tstop_vocabulary_unknown_id(const tstop_vocabulary *vocabulary);

#endif
