/* Values that fit in a line of text, written as Python writes them. */
#ifndef DEBUG_INSPECT_LITERAL_H
#define DEBUG_INSPECT_LITERAL_H

#include "debug/inspect/page.h"
#include "engine/eval/eval.h"

/* Writes whole lines. Every array in `value` has been read, and has no axes. */
void tstop_print_literal(tstop_page *page, const tstop_eval_value *value);

#endif
