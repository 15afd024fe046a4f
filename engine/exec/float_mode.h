/* The floating-point mode of every kernel: round to nearest, no traps, and denormals as zero, which a
 * decaying Adam moment would otherwise make many times slower. The mode is the thread's, so it is set around
 * each tile: all threads agree, and hooks and callers keep their own. */
#ifndef ENGINE_EXEC_FLOAT_MODE_H
#define ENGINE_EXEC_FLOAT_MODE_H

#include <stdint.h>

/* tstop_float_mode_swap sets the thread's mode, and returns the one that it had. */
#if defined(__x86_64__)

#include <xmmintrin.h>

enum { TSTOP_KERNEL_FLOAT_MODE = 0x8000 /* flush to zero */ | 0x0040 /* denormals are zero */ | 0x1F80 };

static inline uint64_t tstop_float_mode_swap(uint64_t mode) {
    uint64_t before = _mm_getcsr();
    _mm_setcsr((unsigned)mode);
    return before;
}

#elif defined(__aarch64__)

enum { TSTOP_KERNEL_FLOAT_MODE = 1 << 24 /* flush to zero */ };

static inline uint64_t tstop_float_mode_swap(uint64_t mode) {
    uint64_t before;
    __asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, %1" : "=&r"(before) : "r"(mode) : "memory");
    return before;
}

#else /* denormals stay, in every thread alike */

enum { TSTOP_KERNEL_FLOAT_MODE = 0 };

static inline uint64_t tstop_float_mode_swap(uint64_t mode) {
    return mode;
}

#endif
#endif
