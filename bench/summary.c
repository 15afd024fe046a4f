/* Times the summary of 64M floats against one plain read of them, in turns. */
#include <stdio.h>
#include <stdlib.h>

#include <trainstop/summary.h>

#include "base/clock.h"
#include "engine/random.h"
#include "engine/vector/isa.h"
#include "median.h"

enum { COUNT = 64 << 20, ROUNDS = 21 };

/* The cheapest loop that touches every byte, with the same instructions at hand as the summary has. */
TSTOP_VECTORIZED(read_words, (const uint32_t *words, size_t count, volatile uint32_t *out),
                 (words, count, out)) {
    uint32_t all = 0;
    TSTOP_EACH_REDUCING(i, count, reduction(| : all)) all |= words[i];
    *out = all;
}

int main(void) {
    tstop_error err;
    tstop_tensor tensor;
    if (tstop_tensor_alloc(&(tstop_type){TSTOP_F32, TSTOP_SHAPE(COUNT)}, &tensor, &err) != TSTOP_OK) {
        (void)fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    for (size_t i = 0; i < COUNT; i++) ((float *)tensor.data)[i] = (float)(tstop_random_uniform(1, i) - 0.5);

    double reads[ROUNDS], summaries[ROUNDS], ratios[ROUNDS];
    volatile uint32_t sink;
    for (size_t round = 0; round < ROUNDS; round++) {
        double start = tstop_clock_now();
        read_words(tensor.data, COUNT, &sink);
        double middle = tstop_clock_now();
        sink = (uint32_t)tstop_summarize(&tensor).negative;
        reads[round] = middle - start;
        summaries[round] = tstop_clock_now() - middle;
        ratios[round] = summaries[round] / reads[round];
    }
    tstop_tensor_release(&tensor);
    return printf("64M floats, one thread, medians of %d rounds: a read %.1f ms, a summary %.1f ms, ratio "
                  "%.2f\n\n",
                  ROUNDS, 1e3 * median(reads, ROUNDS), 1e3 * median(summaries, ROUNDS),
                  median(ratios, ROUNDS)) < 0;
}
