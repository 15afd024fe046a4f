/* The named numbers that a runner keeps beside its variables: see tstop_runner_keep_note. A zeroed set is
 * empty, and one is copied by assignment. */
#ifndef ENGINE_EXEC_NOTES_H
#define ENGINE_EXEC_NOTES_H

#include <trainstop/runner.h>

typedef struct {
    char name[TSTOP_MAX_NOTE_NAME + 1];
    double values[TSTOP_MAX_NOTE_VALUES];
    size_t count;
} tstop_note;

typedef struct {
    tstop_note items[TSTOP_MAX_NOTES];
    size_t count;
} tstop_notes;

/* NULL if there is none of that name. */
const tstop_note *tstop_notes_find(const tstop_notes *notes, const char *name);
TSTOP_MUST_USE tstop_status tstop_notes_put(tstop_notes *notes, const char *name, const double *values,
                                            size_t count, tstop_error *err);

const tstop_notes *tstop_runner_notes(const tstop_runner *runner);
void tstop_runner_set_notes(tstop_runner *runner, const tstop_notes *notes);

#endif
