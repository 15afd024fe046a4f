/* And, Or and Not. */
#include "engine/ops/elementwise.h"

TSTOP_BINARY(and_bool, uint8_t, (a != 0) & (b != 0))
const tstop_op tstop_op_and = {TSTOP_ELEMENTWISE("And", 2), .map = {[TSTOP_BOOL] = and_bool}};
TSTOP_BINARY_BUILDER(and)

TSTOP_BINARY(or_bool, uint8_t, (a | b) != 0)
const tstop_op tstop_op_or = {TSTOP_ELEMENTWISE("Or", 2), .map = {[TSTOP_BOOL] = or_bool}};
TSTOP_BINARY_BUILDER(or)

TSTOP_UNARY(not_bool, uint8_t, x == 0)
const tstop_op tstop_op_not = {TSTOP_ELEMENTWISE("Not", 1), .map = {[TSTOP_BOOL] = not_bool}};
TSTOP_UNARY_BUILDER(not)
