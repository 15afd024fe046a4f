#include <trainstop/gather.h>

#include "gradient_cases.h"

static tstop_value indices(tstop_shape shape, const double *values, size_t count) {
    return feed(TSTOP_I32, shape, values, count);
}

CASE(repeated_rows, tstop_gather(g, a, indices(TSTOP_SHAPE(2, 2), VALUES(1, 0, -1, 1)), 0))
CASE(one_of_the_middle, tstop_gather(g, a, indices(TSTOP_SCALAR, VALUES(2)), 1))
CASE(columns, tstop_gather(g, a, indices(TSTOP_SHAPE(3), VALUES(3, 0, 3)), -1))
CASE(tokens_of_each_row, tstop_gather_elements(g, a, indices(TSTOP_SHAPE(2, 2, 1), VALUES(2, 2, 0, -2)), 1))
CASE(from_one_shared_row, tstop_gather_elements(g, a, indices(TSTOP_SHAPE(2, 2), VALUES(3, 0, 3, 1)), 1))

static const gradient_case cases[] = {
    OF_STACK(repeated_rows),
    OF_STACK(one_of_the_middle),
    OF_STACK(columns),
    OF_STACK(tokens_of_each_row),
    {.build = from_one_shared_row, .a = {2, {1, 4}}},
};
GRADIENT_FAMILY(gather, cases);
