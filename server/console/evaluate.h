/* Expressions at the console's stop. Only a few are evaluated at once in the whole process, which bounds the
 * memory that they hold. The others wait their turn. */
#ifndef SERVER_CONSOLE_EVALUATE_H
#define SERVER_CONSOLE_EVALUATE_H

#include "debug/inspect/evaluation.h"
#include "server/console/command.h"

/* `evaluation->value` lives only during the call. tstop_eval_as_array(&evaluation->eval, ...) makes it a
 * tensor. */
typedef tstop_status tstop_value_user(tstop_console *console, tstop_evaluation *evaluation, const void *state,
                                      tstop_error *err);

/* Evaluates `text`, and hands its value to `use`. */
TSTOP_MUST_USE tstop_status tstop_console_evaluate(tstop_console *console, const char *text,
                                                   tstop_value_user *use, const void *state,
                                                   tstop_error *err);

/* Writes any value on the page, and sets the data to the API's Value. */
TSTOP_MUST_USE tstop_status tstop_show_value(tstop_console *console, tstop_eval *eval,
                                             const tstop_eval_value *value, bool all, tstop_error *err);

#endif
