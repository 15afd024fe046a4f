/* Tensors and their summaries, for people. */
#ifndef DEBUG_INSPECT_PRINT_H
#define DEBUG_INSPECT_PRINT_H

#include "debug/inspect/excerpt.h"
#include "debug/inspect/page.h"

/* Writes whole lines: NumPy's repr, for a line width of 120, with NaN and Inf styled. */
void tstop_print_array(tstop_page *page, const tstop_excerpt *excerpt);
/* Writes whole lines: the counts that are not zero, then the statistics of the finite elements. */
void tstop_print_summary(tstop_page *page, const tstop_summary *summary, tstop_dtype dtype);
/* Adds "3 NaN, 1 -Inf" to the line, or nothing if all is finite. */
void tstop_print_nonfinite(tstop_page *page, const tstop_summary *summary);

#endif
