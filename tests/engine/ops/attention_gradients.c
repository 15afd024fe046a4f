#include <trainstop/attention.h>

#include "gradient_cases.h"

static tstop_value padding(void) {
    return feed(TSTOP_I64, TSTOP_SHAPE(2, 3), VALUES(1, 1, 0, 1, 0, 1));
}

CASE(to_itself, tstop_attention(g, a, a, a, .heads = 1))
CASE(masked, tstop_attention(g, a, b, checked_input(TSTOP_SHAPE(2, 3, 6)), .heads = 2, .mask = padding(),
                             .causal = true))
/* Only a gradient holds the transposed AttentionMix. */
CASE(gradient_by_keys, gradient_of(g, tstop_attention(g, a, b, b, .heads = 2), b))

static const gradient_case cases[] = {
    OF_STACK(to_itself),
    {.build = masked, .a = {3, {2, 5, 4}}, .b = STACK, .low = -2},
    {.build = gradient_by_keys, .a = {3, {2, 5, 4}}, .b = STACK, .low = -2},
};
GRADIENT_FAMILY(attention, cases);
