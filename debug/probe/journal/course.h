/* The course: what a journal's entries come to, for each step of the current branch. It is a function of the
 * entries alone, so a live job, a restarted one and a replay all hold the same. A zeroed one is empty and
 * ready.
 *
 * A setting, a skip or a left-out record holds from the step at which it was made. A rewind to step T moves
 * those made after T back to T. It drops the assignments after T, and the injections from T on.
 *
 * A bad step never commits, so one that is met again on the way to a later step was skipped the first time,
 * even if the course does not list it. */
#ifndef DEBUG_PROBE_JOURNAL_COURSE_H
#define DEBUG_PROBE_JOURNAL_COURSE_H

#include <trainstop/runner.h>

#include "base/arena.h"
#include "protocol/wire.h"

typedef struct {
    int64_t since;
    double value;
} tstop_course_point;

/* The values of one hyperparameter, in the order of their steps. */
typedef struct {
    const char *name;
    double first; /* before any point */
    double given; /* by the program, at its latest start; NaN if it had no such hyperparameter */
    tstop_course_point *points;
    size_t count, capacity;
} tstop_course_track;

typedef struct {
    int64_t since, first, last;
} tstop_course_skip;

typedef struct {
    int64_t since;
    const char *file;       /* "" for values in memory */
    int64_t record, number; /* as in RecordName */
} tstop_course_record;

typedef struct {
    enum { TSTOP_COURSE_ASSIGNED, TSTOP_COURSE_TRIED, TSTOP_COURSE_INJECTED } kind;
    uint64_t number; /* of its entry */
    int64_t step;
    const char *name;
    tstop_tensor tensor;
} tstop_course_value;

typedef struct {
    const char *rule;
    uint64_t count;
} tstop_course_retry;

typedef struct {
    tstop_course_track *tracks;
    tstop_course_skip *skips;
    tstop_course_record *records; /* in the order of `since` */
    tstop_course_value *values;
    tstop_course_retry *retries;
    size_t track_count, skip_count, record_count, value_count, retry_count;
    size_t track_capacity, skip_capacity, record_capacity, value_capacity, retry_capacity;
    bool skips_bad_steps; /* the guard did, by itself */

    const char *model;       /* of the latest start, or NULL */
    int64_t model_since;     /* above 0 if the steps before it were of another model */
    const char *end_weights; /* their digest, or NULL unless the latest start has ended */
    int64_t end_step;

    tstop_type arriving_type; /* of the value for the next entry */
    tstop_text arriving;
    tstop_arena arena; /* of the strings */
} tstop_course;

/* Takes the next entry, which may come from outside. */
TSTOP_MUST_USE tstop_status tstop_course_take(tstop_course *course, const Tstop__JournalEntry *entry,
                                              tstop_error *err);
void tstop_course_release(tstop_course *course);

double tstop_course_track_at(const tstop_course_track *track, int64_t step);
bool tstop_course_skips(const tstop_course *course, int64_t step);
/* How many of `records`, from the first, are left out at that step. */
size_t tstop_course_left_out(const tstop_course *course, int64_t step);
/* The rule's "retry" entries, on all branches. */
uint64_t tstop_course_retries(const tstop_course *course, const char *rule);

/* --- steer.c */

/* Before the runner's step is computed, between runs or in before_run: gives it that step's hyperparameters
 * and assignments. Doing so twice does no harm. What the graph has no place for is warned of once. */
void tstop_course_prepare(const tstop_course *course, tstop_runner *runner);
/* In before_commit of a training run: makes the injections with which that step once committed. */
TSTOP_MUST_USE tstop_status tstop_course_inject(const tstop_course *course, tstop_run *run, tstop_error *err);
/* At the end of before_commit: lists in `commit`, from `arena`, the entries whose values the run holds.
 * `*is_news` is false if they are just those that the course would inject. */
TSTOP_MUST_USE tstop_status tstop_course_list_injections(const tstop_course *course, const tstop_run *run,
                                                         tstop_arena *arena, Tstop__JournalEntry *commit,
                                                         bool *is_news, tstop_error *err);

#endif
