/* Makes the value of an expression fit to stand in for a tensor. */
#ifndef DEBUG_INSPECT_REPLACEMENT_H
#define DEBUG_INSPECT_REPLACEMENT_H

#include "engine/eval/eval.h"

/* Gives an array of the type's dtype, whose shape broadcasts to the type's. A float may be rounded, but any
 * other change of an element is refused. `name` is the tensor's, for messages. The evaluation owns the
 * result. */
TSTOP_MUST_USE tstop_status tstop_replacement_make(tstop_eval *eval, const tstop_eval_value *value,
                                                   const char *name, const tstop_type *type,
                                                   tstop_tensor *out);

#endif
