/* <trainstop/wordpiece.h>: BERT's tokenizer, with the ids that Hugging Face's gives.
 *
 *     tstop_token_ids ids = {0};
 *     status = tstop_wordpiece_open("bert-base-uncased", TSTOP_CASE_OF_MODEL, &wordpiece, &err);
 *     if (status == TSTOP_OK) status = tstop_wordpiece_encode(wordpiece, "Crème brûlée", &ids, &err);
 *     ...
 *     free(ids.items);
 *     tstop_wordpiece_free(wordpiece);
 *
 * Any number of threads may encode with one tokenizer. */
#ifndef TRAINSTOP_WORDPIECE_H
#define TRAINSTOP_WORDPIECE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <trainstop/error.h>

typedef struct tstop_wordpiece tstop_wordpiece;

typedef enum {
    /* As the tokenizer_config.json beside the vocabulary says; without one, cased if it has capitals. */
    TSTOP_CASE_OF_MODEL,
    TSTOP_CASED,
    TSTOP_UNCASED, /* text is put in lower case, and loses its accents */
} tstop_casing;

typedef enum {
    TSTOP_TOKEN_UNK,
    TSTOP_TOKEN_CLS,
    TSTOP_TOKEN_SEP,
    TSTOP_TOKEN_PAD,
    TSTOP_TOKEN_MASK,
    TSTOP_SPECIAL_TOKENS,
} tstop_special_token;

/* A zeroed list is empty and ready. The caller frees `items`. */
typedef struct {
    int64_t *items;
    size_t count, capacity;
} tstop_token_ids;

/* `path` is a vocab.txt, with one piece a line, or the folder that holds it. The caller frees `*out`, which
 * is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_wordpiece_open(const char *path, tstop_casing casing, tstop_wordpiece **out,
                                                 tstop_error *err);
void tstop_wordpiece_free(tstop_wordpiece *wordpiece); /* Accepts NULL. */

/* Appends the ids of UTF-8 text, with no [CLS] or [SEP] around them. Invalid bytes are left out. */
TSTOP_MUST_USE tstop_status tstop_wordpiece_encode(const tstop_wordpiece *wordpiece, const char *text,
                                                   tstop_token_ids *ids, tstop_error *err);

bool tstop_wordpiece_is_cased(const tstop_wordpiece *wordpiece);
/* -1 if the vocabulary lacks it, as only [MASK] may. */
int64_t tstop_wordpiece_special(const tstop_wordpiece *wordpiece, tstop_special_token token);
/* NULL if there is no such id. It lives as long as the tokenizer. */
const char *tstop_wordpiece_piece(const tstop_wordpiece *wordpiece, int64_t id);

#endif
