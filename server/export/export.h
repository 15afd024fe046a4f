/* `-w PATH` and `> PATH`: a command's result as a file that its client then fetches.
 *
 * Call these from a handler, once the console's data is set. `requested` is the path as it was typed. Only
 * its base name is used here, in the export folder; writing to the path itself is the client's business. Each
 * adds a line to the page, and to the data "path", "url" and "export" (the API's Export). If the data has a
 * file already, the second becomes "text_export". They block, and a failure leaves no file. */
#ifndef SERVER_EXPORT_EXPORT_H
#define SERVER_EXPORT_EXPORT_H

#include "debug/dump/writer.h"
#include "debug/inspect/selection.h"
#include "server/console/command.h"

/* Fails as the calls below would if `requested` names no file. For use before a command has any effect. */
TSTOP_MUST_USE tstop_status tstop_export_check(const char *requested, tstop_error *err);

/* Whether -a still holds beside `requested`, which may be NULL: what is too large to print is only saved. */
bool tstop_export_prints_all(bool all, const char *requested, const tstop_shape *shape);

/* As .npy, read from the console's view a piece at a time. */
TSTOP_MUST_USE tstop_status tstop_export_selection(tstop_console *console, const tstop_selection *selection,
                                                   const char *requested, tstop_error *err);
/* As .npy. */
TSTOP_MUST_USE tstop_status tstop_export_tensor(tstop_console *console, const tstop_tensor *tensor,
                                                const char *requested, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_export_text(tstop_console *console, const tstop_text *text,
                                              const char *requested, tstop_error *err);
/* The console's stop, as a bundle. */
TSTOP_MUST_USE tstop_status tstop_export_bundle(tstop_console *console, const tstop_bundle_contents *bundle,
                                                const char *requested, tstop_error *err);
/* The text that is on the console's page so far. */
TSTOP_MUST_USE tstop_status tstop_export_page(tstop_console *console, const char *requested,
                                              tstop_error *err);

#endif
