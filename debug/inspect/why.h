/* An explanation on a page, and the element that `why` is asked about. */
#ifndef DEBUG_INSPECT_WHY_H
#define DEBUG_INSPECT_WHY_H

#include "debug/inspect/page.h"
#include "debug/inspect/selection.h"

/* Writes whole lines from what tstop_explanation_write gave. The tensors and elements of `view`, unless that
 * is NULL, become links. */
void tstop_explanation_print(tstop_page *page, const char *text, const tstop_view *view);

/* Where in its tensor the selection's first NaN lies, or else its first Inf. Fails if it has neither. */
TSTOP_MUST_USE tstop_status tstop_selection_find_bad(const tstop_view *view, const tstop_selection *selection,
                                                     size_t *position, tstop_error *err);

#endif
