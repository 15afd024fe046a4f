/* The classes that labels name. A label's id is its place in the list. */
#ifndef CLI_CONVERT_LABELS_H
#define CLI_CONVERT_LABELS_H

#include "convert/corpus.h"

/* A zeroed one is empty and ready. */
typedef struct {
    const char **names;
    size_t count, capacity;
    tstop_names exact, folded;
    const char *path; /* that it was read from, or NULL */
    tstop_text key;
    tstop_arena arena;
} cli_labels;

/* From one label a line, or from the "id2label" of a model's config.json. Borrows `path`. */
TSTOP_MUST_USE tstop_status cli_labels_read(cli_labels *labels, const char *path, tstop_error *err);
/* Those that a corpus uses: "O" first, then whole numbers by size, then words by their letters. */
TSTOP_MUST_USE tstop_status cli_labels_gather(cli_labels *labels, const cli_corpus *corpus, tstop_error *err);
TSTOP_MUST_USE tstop_status cli_labels_write(const cli_labels *labels, const char *path, tstop_error *err);
void cli_labels_release(cli_labels *labels);

/* Of the label as it is written, or else of one that differs only in case, in its Unicode form, or as 1.0
 * does from 1. */
TSTOP_MUST_USE tstop_status cli_labels_id(cli_labels *labels, const char *label, int64_t *id,
                                          tstop_error *err);

#endif
