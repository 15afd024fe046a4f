#include "engine/exec/notes.h"

#include <string.h>

#include "engine/exec/run.h"

const tstop_note *tstop_notes_find(const tstop_notes *notes, const char *name) {
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i].name, name) == 0) return &notes->items[i];
    return NULL;
}

tstop_status tstop_notes_put(tstop_notes *notes, const char *name, const double *values, size_t count,
                             tstop_error *err) {
    const tstop_note *found = tstop_notes_find(notes, name);
    size_t position = found ? (size_t)(found - notes->items) : notes->count, length = strlen(name);
    if (position == TSTOP_MAX_NOTES || length > TSTOP_MAX_NOTE_NAME || count > TSTOP_MAX_NOTE_VALUES)
        return tstop_fail(err, TSTOP_LIMIT,
                          "cannot keep the note \"%s\": there may be %d, each with a name of %d bytes and "
                          "%d numbers",
                          name, TSTOP_MAX_NOTES, TSTOP_MAX_NOTE_NAME, TSTOP_MAX_NOTE_VALUES);
    tstop_note *note = &notes->items[position];
    memcpy(note->name, name, length + 1);
    for (size_t i = 0; i < count; i++) note->values[i] = values[i];
    note->count = count;
    if (!found) notes->count++;
    return TSTOP_OK;
}

const tstop_notes *tstop_runner_notes(const tstop_runner *runner) {
    return &runner->notes;
}

void tstop_runner_set_notes(tstop_runner *runner, const tstop_notes *notes) {
    runner->notes = *notes;
}

tstop_status tstop_runner_keep_note(tstop_runner *runner, const char *name, const double *values,
                                    size_t count, tstop_error *err) {
    return tstop_notes_put(&runner->notes, name, values, count, err);
}

const double *tstop_runner_note(const tstop_runner *runner, const char *name, size_t count) {
    const tstop_note *note = tstop_notes_find(&runner->notes, name);
    return note && note->count == count ? note->values : NULL;
}
