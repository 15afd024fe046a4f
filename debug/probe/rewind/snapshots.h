/* Copies of a job's state in memory. They are spaced by what they cost, and thin out with age. */
#ifndef DEBUG_PROBE_REWIND_SNAPSHOTS_H
#define DEBUG_PROBE_REWIND_SNAPSHOTS_H

#include "engine/trainer.h"

enum { TSTOP_MAX_SNAPSHOTS = 16 };

typedef struct {
    tstop_trainer_copy *copies[TSTOP_MAX_SNAPSHOTS];
    int64_t steps[TSTOP_MAX_SNAPSHOTS]; /* theirs, rising */
    size_t count, capacity;
    int64_t offered_step;
    double next_time;
} tstop_snapshots;

/* The copies will take at most `budget` bytes. */
void tstop_snapshots_init(tstop_snapshots *snapshots, const tstop_trainer *trainer, uint64_t budget);
void tstop_snapshots_release(tstop_snapshots *snapshots);

/* Takes one if it is due, and if the job has only just come to `step`, so that nobody has changed it there.
 */
void tstop_snapshots_offer(tstop_snapshots *snapshots, const tstop_trainer *trainer, int64_t step);
/* Frees those after `step`, and returns the latest that is left, or NULL. */
const tstop_trainer_copy *tstop_snapshots_cut(tstop_snapshots *snapshots, int64_t step);

/* Which of `count` rising steps is to make way for `now`: the one that leaves the least gap for its age. The
 * first stays, if there are three or more. */
size_t tstop_snapshots_choose_victim(const int64_t *steps, size_t count, int64_t now);

#endif
