#include "engine/random.h"

#include <math.h>
#include <stdbool.h>

#include "engine/vector/functions.h"
#include "engine/vector/isa.h"

static const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;

/* SplitMix64's finaliser, a bijection. */
TSTOP_INLINE uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}

uint64_t tstop_random_key(uint64_t seed, int64_t step, const char *name) {
    uint64_t key = tstop_random_bits(mix(seed + golden_ratio), (uint64_t)step);
    for (const char *c = name; *c; c++) key = tstop_random_bits(key, (unsigned char)*c);
    return key;
}

/* Mixing the position first keeps two keys' streams from being shifted copies of each other. */
TSTOP_INLINE uint64_t bits_at(uint64_t key, uint64_t position) {
    return mix(key + mix((position + 1) * golden_ratio));
}

TSTOP_INLINE double uniform_at(uint64_t key, uint64_t position) {
    return (double)(int64_t)(bits_at(key, position) >> 11) * 0x1p-53;
}

uint64_t tstop_random_bits(uint64_t key, uint64_t position) {
    return bits_at(key, position);
}

double tstop_random_uniform(uint64_t key, uint64_t position) {
    return uniform_at(key, position);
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

static bool is_within_truncation(double value) {
    return fabs(value) <= 2;
}

static double truncated_normal_from(uint64_t stream, uint64_t attempt) {
    for (;; attempt++) {
        double value = normal_attempt(stream, attempt);
        if (is_within_truncation(value)) return value;
    }
}

double tstop_random_truncated_normal(uint64_t key, uint64_t position) {
    return truncated_normal_from(bits_at(key, position), 0);
}

TSTOP_VECTORIZED(uniforms, (uint64_t key, uint64_t first, size_t count, double *out),
                 (key, first, count, out)) {
    TSTOP_EACH(i, count) out[i] = uniform_at(key, first + i);
}

void tstop_random_uniforms(uint64_t key, uint64_t first, size_t count, double *out) {
    uniforms(key, first, count, out);
}

/* The first attempt of each position. */
TSTOP_VECTORIZED(normals, (uint64_t key, uint64_t first, size_t count, double *out),
                 (key, first, count, out)) {
    double angles[TSTOP_RANDOM_BLOCK];
    TSTOP_EACH(i, count) {
        uint64_t stream = bits_at(key, first + i);
        out[i] = 1 - uniform_at(stream, 0);
        angles[i] = 2 * M_PI * uniform_at(stream, 1);
    }
    tstop_log_f64(out, out, count);
    tstop_cos_f64(angles, angles, count);
    TSTOP_EACH(i, count) out[i] = sqrt(-2 * out[i]) * angles[i];
}

void tstop_random_normals(uint64_t key, uint64_t first, size_t count, double *out) {
    normals(key, first, count, out);
}

void tstop_random_truncated_normals(uint64_t key, uint64_t first, size_t count, double *out) {
    normals(key, first, count, out);
    for (size_t i = 0; i < count; i++)
        if (!is_within_truncation(out[i])) out[i] = truncated_normal_from(bits_at(key, first + i), 1);
}
