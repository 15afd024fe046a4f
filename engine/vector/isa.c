#include "engine/vector/isa.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { UNCHOSEN = -1 };

static atomic_int chosen = UNCHOSEN;

static tstop_isa widest(void) {
#if defined(__x86_64__)
    /* These also ask whether the operating system saves the wide registers. */
    __builtin_cpu_init();
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (avx2) return avx512 ? TSTOP_ISA_AVX512 : TSTOP_ISA_AVX2;
#endif
    return TSTOP_ISA_PLAIN;
}

void tstop_isa_limit(tstop_isa limit) {
    tstop_isa available = widest();
    atomic_store_explicit(&chosen, (int)(available < limit ? available : limit), memory_order_relaxed);
}

tstop_isa tstop_isa_current(void) {
    if (atomic_load_explicit(&chosen, memory_order_relaxed) == UNCHOSEN) tstop_isa_limit(TSTOP_ISA_AVX512);
    return (tstop_isa)atomic_load_explicit(&chosen, memory_order_relaxed);
}
