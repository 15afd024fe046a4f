/* How a kernel fails on a bad value in the data, such as an id or a label. */
#ifndef ENGINE_OPS_BAD_VALUE_H
#define ENGINE_OPS_BAD_VALUE_H

#include "engine/op.h"

/* Fails with TSTOP_RANGE: "was given the NOUN 12 at labels:0[3, 7], but TEXT", of the element at a row-major
 * position of an input. If that input has the batch's open dimension, `err` also gets the row, from which the
 * estimator names the file and the record.
 *
 *     return tstop_fail_bad_value(call, 1, i, "label", err, "the logits have %zu classes. Add some",
 * classes); */
TSTOP_PRINTF(6, 7)
tstop_status tstop_fail_bad_value(const tstop_call *call, size_t input, size_t position, const char *noun,
                                  tstop_error *err, const char *format, ...);

#endif
