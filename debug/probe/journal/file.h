/* A journal on the disk: one JSON object to a line. Its one writer holds the model_dir's lock. */
#ifndef DEBUG_PROBE_JOURNAL_FILE_H
#define DEBUG_PROBE_JOURNAL_FILE_H

#include <jansson.h>
#include <stdint.h>

#include "base/text.h"

/* A zeroed one has no folder, and takes lines without keeping them. */
typedef struct {
    tstop_text folder, path;
    uint64_t length;      /* of its whole lines. Anything after them is torn */
    tstop_text unwritten; /* lines that wait for the next flush */
    bool has_warned;
} tstop_journal_file;

TSTOP_MUST_USE tstop_status tstop_journal_file_init(tstop_journal_file *file, const char *folder,
                                                    tstop_error *err);
void tstop_journal_file_release(tstop_journal_file *file);

void tstop_journal_file_add(tstop_journal_file *file, const json_t *line);
/* Returns once the lines are on the disk. If they cannot be written it warns, and the next flush tries again.
 */
void tstop_journal_file_flush(tstop_journal_file *file);

typedef tstop_status tstop_journal_reader(void *state, const json_t *line, tstop_error *err);
/* Gives `take` each line. A last one that was cut short is passed over with a warning. `*whole` is the length
 * of the others, with a line break after each. */
TSTOP_MUST_USE tstop_status tstop_journal_file_read(const char *path, tstop_journal_reader *take, void *state,
                                                    uint64_t *whole, tstop_error *err);

#endif
