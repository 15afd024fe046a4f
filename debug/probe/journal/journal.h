/* The record of what people and policies have changed in the job. Each entry goes to the job's log, to the
 * course, to a file in the model_dir if there is one, and to the server as a message that is kept until it is
 * stored. A zeroed journal is empty and ready. For the job's thread.
 *
 * journal.c writes entries, and history.c carries them from one start of the job to the next. */
#ifndef DEBUG_PROBE_JOURNAL_JOURNAL_H
#define DEBUG_PROBE_JOURNAL_JOURNAL_H

#include <trainstop/summary.h>

#include "debug/probe/journal/course.h"
#include "debug/probe/journal/file.h"
#include "debug/probe/link/link.h"

/* Where a replay is to end. */
typedef struct {
    bool is_known;
    int64_t step;
    tstop_digest weights;
} tstop_journal_goal;

typedef struct {
    uint64_t count;
    bool has_stop;
    tstop_course course;
    tstop_journal_file file;
    Tstop__JournalEntry **entries; /* all but the parts of values, oldest first, in `arena` */
    size_t entry_count, entry_capacity;
    tstop_arena arena;

    const tstop_runner *runner; /* that the course steers, or NULL */
    /* A job that nobody changes writes no journal, so its "start" waits here for the first entry. */
    Tstop__JournalEntry *start;
    int64_t step;    /* at which the last training ended */
    size_t left_out; /* how many of the course's records the trainer has been given */

    /* From a rewind's entry until the runner has gone back, a change belongs to the step that it goes to. */
    bool is_rewinding;
    int64_t rewind_target;

    bool is_replay; /* of another job's journal, so that no policy may act */
    tstop_journal_goal goal;
    tstop_error verdict; /* on the replay, once it has ended */
} tstop_journal;

/* --- journal.c */

/* Each pointer but `action` may be NULL. The text is UTF-8. */
typedef struct {
    const char *action, *who;
    int64_t step;
    const char *tensor, *expression;
    const tstop_summary *before, *after;
    const tstop_tensor *value; /* of an injection */
} tstop_job_change;

void tstop_journal_add(tstop_journal *journal, tstop_link *link, const tstop_job_change *change);
/* A job can be told to stop in several ways at once, and only the first is recorded. */
void tstop_journal_add_stop(tstop_journal *journal, tstop_link *link, const char *who, int64_t step);
/* Records a change that has been checked and completed, but not yet applied to `runner`. `value` is that of
 * an ASSIGN. It fails only for lack of memory: a disk that is full costs a warning. */
TSTOP_MUST_USE tstop_status tstop_journal_add_change(tstop_journal *journal, tstop_link *link,
                                                     const tstop_runner *runner, const Tstop__Change *change,
                                                     const tstop_tensor *value, tstop_error *err);
/* Spends one of the rule's retries. tstop_course_retries counts them. */
void tstop_journal_add_retry(tstop_journal *journal, tstop_link *link, const char *rule, int64_t step);
/* The guard skips a bad step by itself. That may go on for hours, so only the first is recorded. */
void tstop_journal_add_bad_step(tstop_journal *journal, tstop_link *link, int64_t step);
/* Last in before_commit: records which injections the run is about to commit with, unless the course knows.
 */
void tstop_journal_add_commit(tstop_journal *journal, tstop_link *link, const tstop_run *run);
void tstop_journal_release(tstop_journal *journal);

/* Adds a whole entry everywhere but to the log, and does not wait for the disk. */
TSTOP_MUST_USE tstop_status tstop_journal_keep(tstop_journal *journal, tstop_link *link, const json_t *line,
                                               bool is_inherited, tstop_error *err);
/* Stamps a new entry and keeps it, after the "start" if that still waits. */
TSTOP_MUST_USE tstop_status tstop_journal_write(tstop_journal *journal, tstop_link *link,
                                                Tstop__JournalEntry *entry, tstop_error *err);

/* --- history.c */

/* When an estimator begins to train: reads the journal in its model_dir, or else the one to `replay`, which
 * may be NULL. It does nothing for other runners. */
TSTOP_MUST_USE tstop_status tstop_journal_begin(tstop_journal *journal, tstop_link *link,
                                                tstop_runner *runner, const char *replay, tstop_error *err);
/* Between steps: puts the hyperparameters, assignments and left-out records of the runner's step in force,
 * and ends a replay that has reached its goal. */
TSTOP_MUST_USE tstop_status tstop_journal_steer(tstop_journal *journal, tstop_runner *runner,
                                                tstop_error *err);
void tstop_journal_end(tstop_journal *journal, tstop_link *link, const tstop_runner *runner);

/* --- start.c */

/* The "start" of the training that `runner` is about to do, in `arena`. */
TSTOP_MUST_USE tstop_status tstop_journal_describe_start(const tstop_runner *runner, tstop_arena *arena,
                                                         Tstop__JournalEntry **out, tstop_error *err);

#endif
