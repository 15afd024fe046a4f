#include "debug/probe/rewind/snapshots.h"

#include <math.h>

#include "base/clock.h"
#include "base/log.h"

/* A copy slows the step after it too, whose data it has pushed out of the cache, so this aims well under 1%.
 */
static const double share_of_time = 0.004;
/* A replay this short is not felt. */
static const double least_seconds_apart = 0.25;

void tstop_snapshots_init(tstop_snapshots *snapshots, const tstop_trainer *trainer, uint64_t budget) {
    uint64_t fitting = budget / tstop_trainer_copy_bytes(trainer);
    *snapshots = (tstop_snapshots){.capacity = fitting < TSTOP_MAX_SNAPSHOTS ? fitting : TSTOP_MAX_SNAPSHOTS,
                                   .offered_step = -1};
}

void tstop_snapshots_release(tstop_snapshots *snapshots) {
    tstop_snapshots_cut(snapshots, -1);
}

size_t tstop_snapshots_choose_victim(const int64_t *steps, size_t count, int64_t now) {
    size_t victim = 0;
    double least = INFINITY;
    for (size_t i = count >= 3 ? 1 : 0; i < count; i++) {
        int64_t before = i > 0 ? steps[i - 1] : 0, after = i + 1 < count ? steps[i + 1] : now;
        double loss = (double)(after - before) / (double)(now - steps[i]);
        if (loss >= least) continue;
        least = loss;
        victim = i;
    }
    return victim;
}

/* Returns its memory. */
static tstop_trainer_copy *evict(tstop_snapshots *snapshots, int64_t now) {
    size_t victim = tstop_snapshots_choose_victim(snapshots->steps, snapshots->count, now);
    tstop_trainer_copy *copy = snapshots->copies[victim];
    snapshots->count--;
    for (size_t i = victim; i < snapshots->count; i++) {
        snapshots->copies[i] = snapshots->copies[i + 1];
        snapshots->steps[i] = snapshots->steps[i + 1];
    }
    return copy;
}

void tstop_snapshots_offer(tstop_snapshots *snapshots, const tstop_trainer *trainer, int64_t step) {
    if (snapshots->capacity == 0 || step <= snapshots->offered_step) return;
    snapshots->offered_step = step;
    double start = tstop_clock_now();
    if (start < snapshots->next_time) return;
    tstop_trainer_copy *copy = snapshots->count == snapshots->capacity ? evict(snapshots, step) : NULL;
    tstop_error err;
    if (tstop_trainer_save(trainer, &copy, &err) != TSTOP_OK) {
        snapshots->capacity = snapshots->count;
        tstop_warn("there is memory for only %zu snapshots, so a rewind may take longer", snapshots->count);
        return;
    }
    snapshots->copies[snapshots->count] = copy;
    snapshots->steps[snapshots->count++] = step;
    snapshots->next_time = start + fmax((tstop_clock_now() - start) / share_of_time, least_seconds_apart);
}

const tstop_trainer_copy *tstop_snapshots_cut(tstop_snapshots *snapshots, int64_t step) {
    while (snapshots->count > 0 && snapshots->steps[snapshots->count - 1] > step)
        tstop_trainer_copy_free(snapshots->copies[--snapshots->count]);
    snapshots->offered_step = step;
    return snapshots->count > 0 ? snapshots->copies[snapshots->count - 1] : NULL;
}
