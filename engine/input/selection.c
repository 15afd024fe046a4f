#include "engine/input/selection.h"

#include <math.h>

#include "engine/random.h"

/* Saved models were evaluated on the records that this key picks. */
static const uint64_t holdout_key = 0x686F6C646F7574U;

/* One record is drawn from each stretch of 1 / share, so the share is right even of a small or a sorted file.
 */
static bool is_held_out(double share, int64_t number) {
    double stretch = floor((double)number * share);
    /* Rounding may have put it one off. */
    if (ceil(stretch / share) > (double)number) stretch--;
    if (ceil((stretch + 1) / share) <= (double)number) stretch++;
    double start = ceil(stretch / share), length = ceil((stretch + 1) / share) - start;
    return (double)number == start + floor(length * tstop_random_uniform(holdout_key, (uint64_t)stretch));
}

bool tstop_record_is_served(const tstop_batching *batching, int64_t number) {
    if (batching->shard_count > 1 && number % batching->shard_count != batching->shard_index) return false;
    return batching->holdout == 0 || is_held_out(batching->holdout, number) == batching->serves_holdout;
}

int64_t tstop_records_served(const tstop_batching *batching, int64_t total) {
    if (batching->shard_count <= 1 && batching->holdout == 0) return total;
    int64_t count = 0;
    for (int64_t i = 0; i < total; i++) count += tstop_record_is_served(batching, i);
    return count;
}
