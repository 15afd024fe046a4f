/* Lays passages out as BERT's records. */
#ifndef CLI_CONVERT_RECORDS_H
#define CLI_CONVERT_RECORDS_H

#include <trainstop/wordpiece.h>

#include "convert/labels.h"

/* The label of a position that starts no word. PyTorch's losses ignore the same one. */
enum { CLI_NO_LABEL = -100 };

typedef struct {
    const char *name;
    const int64_t *values;
    size_t count;
} cli_feature;

/* The first feature is input_ids, of which `used` are not padding. */
typedef struct {
    const cli_feature *features;
    size_t count, used;
} cli_record;

typedef tstop_status cli_record_fn(void *state, const cli_record *record, tstop_error *err);

typedef struct {
    const tstop_wordpiece *wordpiece;
    cli_labels *labels;
    size_t length; /* of each record, at least 3 */
    cli_record_fn *take;
    void *state;
} cli_record_layout;

typedef struct {
    uint64_t records, pieces, unknown;
    uint64_t too_long; /* texts that were cut, or tagged sentences that were split */
    uint64_t longest;  /* in tokens, before that */
    bool has_pairs, has_labels;
} cli_record_counts;

TSTOP_MUST_USE tstop_status cli_records_make(const cli_corpus *corpus, const cli_record_layout *layout,
                                             cli_record_counts *counts, tstop_error *err);

#endif
