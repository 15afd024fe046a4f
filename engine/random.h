/* Counter-based random numbers: each is a pure function of a key and a position, so any thread can draw any
 * of them, in any order, again and again. Stored seeds depend on these exact functions. */
#ifndef ENGINE_RANDOM_H
#define ENGINE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* The key of the stream that `name` draws from at `step`. */
uint64_t tstop_random_key(uint64_t seed, int64_t step, const char *name);
uint64_t tstop_random_bits(uint64_t key, uint64_t position);
/* In [0, 1). */
double tstop_random_uniform(uint64_t key, uint64_t position);
/* In [0, limit), for a limit above 0. */
uint64_t tstop_random_below(uint64_t key, uint64_t position, uint64_t limit);
double tstop_random_normal(uint64_t key, uint64_t position);
/* Normal, within two deviations of zero. */
double tstop_random_truncated_normal(uint64_t key, uint64_t position);

enum { TSTOP_RANDOM_BLOCK = 256 };

/* The same for up to a block of positions from `first`, several times faster. Normal numbers go through
 * vector/functions.h, so their last bits can differ from those above. */
typedef void tstop_random_block(uint64_t key, uint64_t first, size_t count, double *out);
tstop_random_block tstop_random_uniforms, tstop_random_normals, tstop_random_truncated_normals;

#endif
