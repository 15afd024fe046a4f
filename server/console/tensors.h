/* Tensors in a reply, for the commands that list or print them. */
#ifndef SERVER_CONSOLE_TENSORS_H
#define SERVER_CONSOLE_TENSORS_H

#include "debug/inspect/excerpt.h"
#include "debug/inspect/listing.h"
#include "server/console/command.h"

/* Writes what list_tensors would, and gives the listing. `passes` says of each of the stop's tensors whether
 * it passed `args->tensor_filter`, and is NULL if there is none. Only its first `max_rows` are written. */
TSTOP_MUST_USE tstop_status tstop_show_tensors(tstop_console *console, const tstop_list_tensors_args *args,
                                               const bool *passes, size_t max_rows, tstop_listing *out,
                                               tstop_error *err);
/* Completes the reply with the selection's values. `command` is the one that its links repeat. */
TSTOP_MUST_USE tstop_status tstop_show_values(tstop_console *console, const char *command,
                                              const tstop_selection *selection, bool all, bool with_summary,
                                              tstop_error *err);

/* Each is a new reference, or NULL when memory runs out. */
json_t *tstop_describe_listing(const tstop_listing *listing);   /* a list of TensorInfo */
json_t *tstop_describe_tensor(const tstop_view_tensor *tensor); /* a TensorInfo */
json_t *tstop_describe_shape(const tstop_shape *shape);
json_t *tstop_describe_element(const tstop_tensor *tensor, size_t position);
/* Adds "values" to `*data`, as tstop_json_put does, if they are few or `all` is set. */
void tstop_describe_values(json_t **data, const tstop_excerpt *excerpt, bool all);

#endif
