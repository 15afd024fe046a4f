#include "engine/random.h"

#include <math.h>

static const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;

/* SplitMix64's finaliser, a bijection. */
static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}

uint64_t tstop_random_key(uint64_t seed, int64_t step, const char *name) {
    uint64_t key = tstop_random_bits(mix(seed + golden_ratio), (uint64_t)step);
    for (const char *c = name; *c; c++) key = tstop_random_bits(key, (unsigned char)*c);
    return key;
}

uint64_t tstop_random_bits(uint64_t key, uint64_t position) {
    /* Mixing the position first keeps two keys' streams from being shifted copies of each other. */
    return mix(key + mix((position + 1) * golden_ratio));
}

double tstop_random_uniform(uint64_t key, uint64_t position) {
    return (double)(tstop_random_bits(key, position) >> 11) * 0x1p-53;
}

uint64_t tstop_random_below(uint64_t key, uint64_t position, uint64_t limit) {
    return tstop_random_bits(key, position) % limit; /* biased by at most limit / 2^64 */
}

/* Box and Muller's method. Each position has a stream of its own, so that it can try again. */
static double normal_attempt(uint64_t stream, uint64_t attempt) {
    double radius = sqrt(-2 * log(1 - tstop_random_uniform(stream, 2 * attempt)));
    return radius * cos(2 * M_PI * tstop_random_uniform(stream, 2 * attempt + 1));
}

double tstop_random_normal(uint64_t key, uint64_t position) {
    return normal_attempt(tstop_random_bits(key, position), 0);
}

double tstop_random_truncated_normal(uint64_t key, uint64_t position) {
    uint64_t stream = tstop_random_bits(key, position);
    for (uint64_t attempt = 0;; attempt++) {
        double value = normal_attempt(stream, attempt);
        if (fabs(value) <= 2) return value;
    }
}
